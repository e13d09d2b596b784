-- Players who come back to a lobby from a match, and their automatic search.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, LOBBY_PLACE_ID = Fixture.MATCH_PLACE_ID, Fixture.LOBBY_PLACE_ID
local WITH_SHORT_ARRIVAL_DEADLINE = { config = { ["handoff.arrival_deadline"] = '"4s"' } }

local function getStateAndReason(player)
	return { player:GetAttribute("MusterState"), player:GetAttribute("MusterReason") }
end

-- Matches `party` in `queue` with a player who never arrives. Returns the party's Players once all
-- of them are back in `lobby`.
local function returnFromAbortedMatch(universe, fixture, lobby, queue, party, attributes)
	local absentPlayer = lobby.addPlayer()
	function universe.getTeleportResult(player)
		return if player == absentPlayer then "NoResult" else nil
	end
	lobby.Muster.search(queue, { absentPlayer }, attributes)
	local players = lobby.Muster.search(queue, party, attributes).players
	fixture.waitForMatch(players[1])
	local returnedPlayers = {}
	for index, player in players do
		returnedPlayers[index] = select(2, fixture.waitForArrival(player, LOBBY_PLACE_ID))
	end
	return table.unpack(returnedPlayers)
end

return function(test)
	test("a lobby reports the return from a finished match, and starts no search", function(universe, fixture)
		local lobby = fixture.startLobby()
		local returnedEvents = Fixture.recordSignal(lobby.Muster.PlayerReturned)
		local player = fixture.addSearchingPlayers(lobby, "solo", 1)
		select(2, fixture.waitForMatchStart(player)):finish()
		local _, returnedPlayer = fixture.waitForArrival(player, LOBBY_PLACE_ID)
		fixture.syncWithBackend(lobby)
		expect(returnedEvents, { { returnedPlayer, "Finished" } })
		expect(getStateAndReason(returnedPlayer), { "Returned", "Finished" })
		expect(universe.teleportCalls[2].destination, { ForcePublicServer = true })
	end)

	local WITH_THREE_SEATS =
		Fixture.withCustomQueue('teams = 1, team_size = 3, min_to_start = 3, attributes.map.rule = "common"')
	WITH_THREE_SEATS.config["handoff.arrival_deadline"] = '"5s"'
	test(
		"after an aborted match a party searches again, with its parameters",
		WITH_THREE_SEATS,
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local returnedEvents = Fixture.recordSignal(lobby.Muster.PlayerReturned)
			local party = { { player = lobby.addPlayer(), skill = 7, data = { hat = "red" } }, lobby.addPlayer() }
			local a, b = returnFromAbortedMatch(universe, fixture, lobby, "custom", party, { map = "Mine" })
			fixture.waitForAttribute(a, "MusterState", "Searching")
			local search = lobby.Muster.getSearch(a)
			expect({ search.queue, #search.players, lobby.Muster.getSearch(b) == search }, { "custom", 2, true })
			search.StatusChanged:Wait()
			expect({ search.reason, getStateAndReason(b) }, { "Aborted", { "Searching", "Aborted" } })
			expect({ #returnedEvents, returnedEvents[1][2], returnedEvents[2][2] }, { 2, "Aborted", "Aborted" })

			lobby.Muster.search("custom", { lobby.addPlayer() }, { map = { "Docks", "Mine" } })
			local _, match = fixture.waitForMatchStart(a)
			local seat = match.seats[a.UserId]
			expect({ seat.skill, seat.data, match.picks }, { 7, { hat = "red" }, { map = "Mine" } })
		end
	)

	test("searchAgain = false disables the automatic search", WITH_SHORT_ARRIVAL_DEADLINE, function(universe, fixture)
		universe.settings.searchAgain = false
		local lobby, hasResumeCommand = fixture.startLobby(), false
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			hasResumeCommand = hasResumeCommand or string.find(body, "resume_search") ~= nil
			return status, body
		end
		local player = returnFromAbortedMatch(universe, fixture, lobby, "duel", { lobby.addPlayer() })
		universe.waitUntil(function()
			return hasResumeCommand
		end)
		fixture.syncWithBackend(lobby)
		expect({ getStateAndReason(player), lobby.Muster.getSearch(player) }, { { "Returned", "Aborted" } })
	end)

	test("the game's search supersedes an automatic search", WITH_SHORT_ARRIVAL_DEADLINE, function(universe, fixture)
		local lobby = fixture.startLobby()
		local player = returnFromAbortedMatch(universe, fixture, lobby, "duel", { lobby.addPlayer() })
		fixture.waitForAttribute(player, "MusterState", "Searching")
		local automaticSearch = lobby.Muster.getSearch(player)
		lobby.Muster.search("solo", { player })
		expect({ select(2, fixture.waitForMatchStart(player)).queue, automaticSearch.state }, { "solo", "Canceled" })
	end)

	test("a search on arrival prevents the automatic search", WITH_SHORT_ARRIVAL_DEADLINE, function(universe, fixture)
		local lobby, search = fixture.startLobby(), nil
		lobby.Muster.PlayerReturned:Connect(function(player)
			search = lobby.Muster.search("trio", { player })
		end)
		local player = returnFromAbortedMatch(universe, fixture, lobby, "duel", { lobby.addPlayer() })
		fixture.waitForAttribute(player, "MusterQueue", "trio")
		search.StatusChanged:Wait()
		expect({ lobby.Muster.getSearch(player) == search, getStateAndReason(player) }, { true, { "Searching" } })
	end)

	test("teleport data can display a known reason, but starts no search", function(_, fixture)
		local lobby = fixture.startLobby()
		local returnedEvents = Fixture.recordSignal(lobby.Muster.PlayerReturned)
		for _, teleportData in { "text", { __MusterReturn = "Free coins" }, { __MusterReturn = {} } } do
			lobby.addPlayer(nil, teleportData)
		end
		local player = lobby.addPlayer(nil, { __MusterReturn = "aborted" })
		fixture.syncWithBackend(lobby)
		expect({ returnedEvents, getStateAndReason(player) }, { { { player, "Aborted" } }, { "Returned", "Aborted" } })
	end)

	test("a player who is sent home from a running match during an outage is Released", function(universe, fixture)
		local player = fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1)
		local matchServer, match = fixture.waitForMatchStart(player)
		function matchServer.interceptRequest()
			return nil, "NetFail"
		end
		match:sendHome(match:getPlayers()[1])
		fixture.waitForArrival(player, LOBBY_PLACE_ID)
		expect(universe.teleportCalls[2].data.__MusterReturn, "released")
		fixture.ignoreOutageWarnings()
	end)

	test("a match that finished while its server was disconnected starts no search", function(universe, fixture)
		local lobby, hasResumeCommand = fixture.startLobby(), false
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			hasResumeCommand = hasResumeCommand or string.find(body, "resume_search") ~= nil
			return status, body
		end
		local returnedEvents = Fixture.recordSignal(lobby.Muster.PlayerReturned)
		local player = fixture.addSearchingPlayers(lobby, "solo", 1)
		local matchServer, match = fixture.waitForMatchStart(player)
		function matchServer.interceptRequest()
			return nil, "NetFail"
		end
		match:finish()
		local _, returnedPlayer = fixture.waitForArrival(player, LOBBY_PLACE_ID)
		expect(universe.teleportCalls[2].destination, { ForcePublicServer = true })

		universe.waitUntil(function()
			return hasResumeCommand
		end)
		fixture.syncWithBackend(lobby)
		expect(returnedEvents, { { returnedPlayer, "Finished" } })
		expect(getStateAndReason(returnedPlayer), { "Returned", "Finished" })
		fixture.ignoreOutageWarnings()
	end)

	local matchStarters = {
		["a queue's match"] = function(lobby, players)
			lobby.Muster.search("trio", players)
		end,
		["a game's own match"] = function(lobby, players)
			lobby.Muster.createMatch(MATCH_PLACE_ID, { players })
		end,
	}
	for description, startMatch in matchStarters do
		test(`after the server of {description} crashes, at most one rejoin is attempted`, function(universe, fixture)
			local lobby = fixture.startLobby()
			local players = { lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer() }
			startMatch(lobby, players)
			fixture.waitForMatchStart(players[1]).crash()

			local rejoinCount, pendingQueryCount = 0, 0
			lobby.game.Players.PlayerAdded:Connect(function(player)
				pendingQueryCount += 1
				local matchId = lobby.Muster.findMatchAsync(player)
				pendingQueryCount -= 1
				if matchId then
					rejoinCount += 1
					lobby.Muster.rejoin(player, matchId)
				end
			end)
			local returnedEvents = Fixture.recordSignal(lobby.Muster.PlayerReturned)
			for _, player in players do
				lobby.addPlayer(player.UserId)
			end
			universe.waitUntil(function()
				return #returnedEvents >= 3 and pendingQueryCount == 0
			end)
			assert(rejoinCount <= 1, `{rejoinCount} rejoins`)
			for _, returnedEvent in returnedEvents do
				expect(returnedEvent[2], "Interrupted")
			end
			fixture.discardWarnings("This reserved server has no match")
		end)
	end
end
