-- Runs the example scripts that `muster init` writes, with the config that it writes.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local LOBBY_PLACE_ID, EXAMPLE_PLACE_ID = Fixture.LOBBY_PLACE_ID, 1234567890
local WITH_STARTER_CONFIG = { backend = "starter" }

local function setPlaceScripts(universe, lobbyScripts, matchScripts)
	for placeId, scripts in { [LOBBY_PLACE_ID] = lobbyScripts, [EXAMPLE_PLACE_ID] = matchScripts } do
		universe.placeScripts[placeId] = function(server)
			server.addExamples(scripts)
			server.Muster = server.requireMuster()
		end
	end
end

local function waitForPrint(universe, server, line)
	universe.waitUntil(function()
		return table.find(server.printedLines, line)
	end)
end

-- The examples do not expose their Match objects, so this advances the clock until `condition`
-- holds.
local function advanceTimeUntil(universe, condition)
	for _ = 1, 1200 do
		if condition() then
			return
		end
		universe.advanceTime(0.25)
		universe.task.wait()
	end
	error("advanceTimeUntil timed out", 2)
end

local function isInPlace(universe, player, placeId)
	local server = universe.locatePlayer(player)
	return server and server.placeId == placeId
end

return function(test)
	test(
		"the first-match example works in a single place with the default settings",
		WITH_STARTER_CONFIG,
		function(universe, fixture)
			universe.settings = nil
			setPlaceScripts(universe, nil, { "first-match/Lobby.server", "first-match/Match.server" })
			local lobby = universe.startServer(EXAMPLE_PLACE_ID)
			local a, b = lobby.addPlayer(), lobby.addPlayer()
			lobby.addExamples({ "first-match/Status.client" })
			local prompt = lobby.game.Workspace.SpawnLocation.ProximityPrompt
			prompt.fire(b)
			universe.waitUntil(function()
				return string.find(lobby.printedLines[#lobby.printedLines] or "", "^Searching .*more player")
			end)
			prompt.fire(a)

			local matchServer, arrivedPlayer = fixture.waitForArrival(a, EXAMPLE_PLACE_ID)
			waitForPrint(universe, matchServer, "Fight!")
			expect({
				#matchServer.printedLines,
				matchServer.game.Workspace.SpawnLocation:FindFirstChild("ProximityPrompt"),
			}, { 3 })
			universe.advanceTime(15)
			expect(fixture.waitForArrival(arrivedPlayer, EXAMPLE_PLACE_ID), lobby)
		end
	)

	test("the first-match example works in Studio as documented", WITH_STARTER_CONFIG, function(universe)
		universe.settings = nil
		setPlaceScripts(universe, { "first-match/Lobby.server", "first-match/Match.server" })
		local studio = universe.startServer(LOBBY_PLACE_ID, { isStudio = true })
		local prompt = studio.game.Workspace.SpawnLocation.ProximityPrompt
		prompt.fire(studio.addPlayer())
		prompt.fire(studio.addPlayer())
		waitForPrint(universe, studio, "Fight!")
		waitForPrint(
			universe,
			studio,
			"[Muster] Studio: a live server would teleport Player1 to their match in place 1234567890."
		)
		universe.advanceTime(15)
		waitForPrint(universe, studio, "[Muster] Studio: a live server would teleport Player2 home to place 100.")
	end)

	test("an elevator teleports its remaining riders to their dungeon", WITH_STARTER_CONFIG, function(universe, fixture)
		setPlaceScripts(universe, {}, { "elevators/Dungeon.server" })
		local lobby = fixture.startLobby()
		local elevator = lobby.createInstance("Part")
		elevator.Name, elevator.Parent = "Elevator", lobby.game.Workspace
		elevator:SetAttribute("Dungeon", "Crypt")
		lobby.addExamples({ "elevators/Lobby.server" })
		local riders = { lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer() }
		for _, rider in riders do
			elevator.ProximityPrompt.fire(rider)
		end
		universe.advanceTime(5)
		lobby.removePlayer(riders[2])
		universe.advanceTime(5)

		waitForPrint(universe, fixture.waitForArrival(riders[1], EXAMPLE_PLACE_ID), "3 enter the Crypt")
		expect(lobby.getPlayers(), { riders[5] })
		universe.advanceTime(30)
		fixture.waitForArrival(riders[1], LOBBY_PLACE_ID)
	end)

	test("a ranked match releases each profile before each teleport", WITH_STARTER_CONFIG, function(universe, fixture)
		setPlaceScripts(
			universe,
			{ "ranked/Profiles", "ranked/Lobby.server" },
			{ "ranked/Profiles", "ranked/Match.server" }
		)
		local function getStoredProfile(player)
			return universe.dataStore[tostring(player.UserId)] or {}
		end
		local function waitForLockHolder(player, server)
			universe.waitUntil(function()
				return getStoredProfile(player).holder == server.game.JobId
			end)
		end
		function universe.onTeleportCall(call)
			for _, player in call.players do
				if getStoredProfile(player).holder then
					universe.recordFailure("a player was teleported with their profile locked")
				end
			end
		end

		local lobbies, players = { fixture.startLobby(), fixture.startLobby() }, {}
		for index = 1, 10 do
			local lobby = lobbies[index % 2 + 1]
			local player, remote = lobby.addPlayer(), lobby.game.ReplicatedStorage.Ranked
			players[index] = player
			player.AttributeChanged:Connect(function(name)
				if name == "MusterState" and player:GetAttribute(name) == "ReadyCheck" then
					remote.fire(player, "Accept")
				end
			end)
		end
		for _, player in players do
			waitForLockHolder(player, (universe.locatePlayer(player)))
		end
		for _, player in players do
			universe.locatePlayer(player).game.ReplicatedStorage.Ranked.fire(player, "Search")
		end
		local matchServer = fixture.waitForArrival(players[1], EXAMPLE_PLACE_ID)
		for _, player in players do
			waitForLockHolder(player, matchServer)
		end

		advanceTimeUntil(universe, function()
			return #matchServer.getPlayers() == 0
		end)
		local ratings = {}
		for _, player in players do
			waitForLockHolder(player, (fixture.waitForArrival(player, LOBBY_PLACE_ID)))
			ratings[getStoredProfile(player).rating] = (ratings[getStoredProfile(player).rating] or 0) + 1
		end
		expect(ratings, { [984] = 5, [1016] = 5 })
	end)

	test(
		"the ranked lobby rejoins a player who joined before its script ran",
		WITH_STARTER_CONFIG,
		function(universe, fixture)
			universe.placeScripts[EXAMPLE_PLACE_ID] = universe.placeScripts[Fixture.MATCH_PLACE_ID]
			local lobby = fixture.startLobby()
			local player = lobby.addPlayer()
			lobby.Muster.createMatch(EXAMPLE_PLACE_ID, { { player }, { lobby.addPlayer() } })
			local matchServer, arrivedPlayer = fixture.waitForArrival(player, EXAMPLE_PLACE_ID)
			universe.waitUntil(function()
				return matchServer.match and matchServer.match.state == "Started"
			end)
			matchServer.removePlayer(arrivedPlayer)

			local reconnectedPlayer = lobby.addPlayer(player.UserId)
			universe.task.wait()
			lobby.addExamples({ "ranked/Profiles", "ranked/Lobby.server" })
			expect(fixture.waitForArrival(reconnectedPlayer, EXAMPLE_PLACE_ID), matchServer)
		end
	)

	test(
		"each battle royale player can choose to play again or return home",
		WITH_STARTER_CONFIG,
		function(universe, fixture)
			setPlaceScripts(universe, { "battle-royale/Lobby.server" }, { "battle-royale/Match.server" })
			local lobby = fixture.startLobby()
			local function addSearchingPlayers(count)
				for _ = 1, count do
					lobby.game.Workspace.SpawnLocation.ProximityPrompt.fire(lobby.addPlayer())
				end
				return lobby.getPlayers()[1]
			end
			local matchServer = fixture.waitForArrival(addSearchingPlayers(4), EXAMPLE_PLACE_ID)
			universe.waitUntil(function()
				local lastPlayer = matchServer.getPlayers()[4]
				return lastPlayer and lastPlayer:GetAttribute("Eliminated") == false
			end)
			local requeuedPlayer, returningPlayer, idlePlayer, winner = table.unpack(matchServer.getPlayers())
			for _, loser in { requeuedPlayer, returningPlayer, idlePlayer } do
				loser:SetAttribute("Eliminated", true)
			end
			matchServer.game.ReplicatedStorage.Royale.fire(requeuedPlayer, "PlayAgain")
			matchServer.game.ReplicatedStorage.Royale.fire(returningPlayer, "Home")
			fixture.waitForArrival(returningPlayer, LOBBY_PLACE_ID)
			lobby.removePlayer(lobby.getPlayers()[1])
			addSearchingPlayers(3)
			assert(fixture.waitForArrival(requeuedPlayer, EXAMPLE_PLACE_ID) ~= matchServer)

			expect(matchServer.getPlayers(), { idlePlayer, winner })
			advanceTimeUntil(universe, function()
				return isInPlace(universe, idlePlayer, LOBBY_PLACE_ID) and isInPlace(universe, winner, LOBBY_PLACE_ID)
			end)
		end
	)
end
