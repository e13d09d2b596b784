-- The Search and Match APIs.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, LOBBY_PLACE_ID = Fixture.MATCH_PLACE_ID, Fixture.LOBBY_PLACE_ID
local withCustomQueue = Fixture.withCustomQueue

return function(test)
	test("the match server receives each player's roster entry", function(_, fixture)
		local lobby = fixture.startLobby()
		local a, b = lobby.addPlayer(), lobby.addPlayer()
		local data = {
			loadout = { "axe", 'é"\n' },
			luck = 0.1 + 0.2,
			id = 2 ^ 53,
			none = {},
			["7"] = false,
		}
		local teams = { { { player = a, skill = 12.5, role = "tank", party = "red", data = data } }, { b } }
		lobby.Muster.createMatch(MATCH_PLACE_ID, teams, { data = data })

		local _, match = fixture.waitForMatchStart(a)
		expect({ match.data, match.teams, match.queue }, { data, { { a.UserId }, { b.UserId } } })
		expect(match.seats, {
			[a.UserId] = {
				userId = a.UserId,
				team = 1,
				skill = 12.5,
				role = "tank",
				party = "red",
				attributes = {},
				data = data,
			},
			[b.UserId] = { userId = b.UserId, team = 2, skill = 0, attributes = {}, data = {} },
		})
	end)

	test("a party that plays again from a match server still returns to its VIP server", function(universe, fixture)
		local vipServer = fixture.startLobby({ privateServerId = "a-vip-server", ownerId = 1 })
		local a, b = vipServer.addPlayer(), vipServer.addPlayer()
		vipServer.Muster.search("trio", { a, b })
		fixture.addSearchingPlayers(fixture.startLobby(), "trio", 1)
		local firstServer, match = fixture.waitForMatchStart(a)
		match:finish({ sendHome = false })
		local party = match:getParty(select(2, universe.locatePlayer(a)))
		expect(#party, 2)

		local function waitForNextMatchServer(previousServer)
			universe.waitUntil(function()
				local server = universe.locatePlayer(a)
				return server and server ~= previousServer and server.match and server.match.state == "Started"
			end)
			return (universe.locatePlayer(a))
		end
		firstServer.Muster.search("trio", party)
		fixture.addSearchingPlayers(fixture.startLobby(), "trio", 1)
		local secondServer = waitForNextMatchServer(firstServer)
		secondServer.match:finish({ sendHome = false })
		secondServer.Muster.createMatch(
			MATCH_PLACE_ID,
			{ secondServer.match:getParty(select(2, universe.locatePlayer(a))) }
		)
		local thirdServer = waitForNextMatchServer(secondServer)

		thirdServer.match:finish()
		expect(
			{ fixture.waitForArrival(a, LOBBY_PLACE_ID), (fixture.waitForArrival(b, LOBBY_PLACE_ID)) },
			{ vipServer, vipServer }
		)
		expect(#universe.teleportCalls[#universe.teleportCalls].players, 2)
	end)

	local WITH_ROLES_AND_ATTRIBUTES =
		withCustomQueue('teams = 1, team_size = 2, roles = { healer = 1, tank = 1 }, attributes.map.rule = "common"')
	test("roles, attributes and avoid lists decide who plays together", WITH_ROLES_AND_ATTRIBUTES, function(_, fixture)
		local lobby = fixture.startLobby()
		local function addSearchingPlayer(role, map, avoid)
			local player = lobby.addPlayer()
			lobby.Muster.search("custom", { { player = player, roles = { role }, avoid = avoid } }, { map = map })
			return player
		end
		local avoided = addSearchingPlayer("healer", "Docks")
		local tank = addSearchingPlayer("tank", { "Docks", "Mine" }, { avoided.UserId })
		addSearchingPlayer("tank", "Mine")
		addSearchingPlayer("healer", "Moon")
		local healer = addSearchingPlayer("healer", { "Mine", "Sea" })

		local _, match = fixture.waitForMatchStart(tank)
		local seat = match.seats[healer.UserId]
		expect({ match.picks, seat.role, seat.attributes }, { { map = "Mine" }, "healer", { map = { "Mine", "Sea" } } })
	end)

	test("players match only within a version and a matchmaking type", function(universe, fixture)
		local settings = table.clone(universe.settings)
		settings.version = "2"
		local otherLobbies =
			{ fixture.startLobby({ settings = settings }), fixture.startLobby({ matchmakingType = "XboxOnly" }) }
		local waitingPlayers = {}
		for index, other in otherLobbies do
			waitingPlayers[index] = fixture.addSearchingPlayers(other, "duel", 1)
			fixture.syncWithBackend(other)
		end
		local a, b = fixture.addSearchingPlayers(fixture.startLobby(), "duel", 2)
		expect(fixture.waitForMatchStart(a), (fixture.waitForMatchStart(b)))
		expect(
			{ waitingPlayers[1]:GetAttribute("MusterState"), waitingPlayers[2]:GetAttribute("MusterState") },
			{ "Searching", "Searching" }
		)
	end)

	test("a waiting search reports its wait reason and estimated wait", function(_, fixture)
		local lobby = fixture.startLobby()
		fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "duel", 2)))
		local player = lobby.addPlayer()
		local search = lobby.Muster.search("duel", { player })
		search.StatusChanged:Wait()
		expect({ search.heldBy, type(search.estimatedWait) }, { "Players", "number" })
		assert(string.find(search.status, "more player"), search.status)
		expect(player:GetAttribute("MusterStatus"), search.status)
		expect(player:GetAttribute("MusterEstimatedWait"), search.estimatedWait)
	end)

	test("an unknown MatchmakingType matches only with itself", function(_, fixture)
		local defaultLobby = fixture.startLobby()
		local waitingPlayer = fixture.addSearchingPlayers(defaultLobby, "duel", 1)
		fixture.syncWithBackend(defaultLobby)
		local a, b = fixture.addSearchingPlayers(fixture.startLobby({ matchmakingType = "FutureConsole" }), "duel", 2)
		local matchServer, match = fixture.waitForMatchStart(a)
		expect(fixture.waitForMatchStart(b), matchServer)
		expect({ waitingPlayer:GetAttribute("MusterState"), match.version }, { "Searching" })
	end)

	test("a refused party names the member who caused the refusal", function(_, fixture)
		local lobby = fixture.startLobby()
		local player, searchingPlayer = lobby.addPlayer(), fixture.addSearchingPlayers(lobby, "duel", 1)
		local teleportingPlayer = lobby.addPlayer()
		fixture.queueTeleportResults("NoResult")
		lobby.Muster.newTracker():send(Fixture.PORTAL_PLACE_ID, { teleportingPlayer })

		-- The connector refuses the first party, and the backend the second.
		for reason, member in { AlreadySearching = searchingPlayer, AlreadyTeleporting = teleportingPlayer } do
			local search = fixture.waitForState(lobby.Muster.search("trio", { player, member }), "Failed")
			expect({ search.reason, search.causedBy }, { reason, member.UserId })
			expect(player:GetAttribute("MusterCausedBy"), member.UserId)
		end
		lobby.Muster.search("trio", { player })
		expect(player:GetAttribute("MusterCausedBy"), nil)
	end)

	local LONG_QUEUE_NAME = string.rep("q", 60)
	local WITH_LONG_QUEUE_NAME =
		{ config = { [`queues.{LONG_QUEUE_NAME}`] = "{ place_id = 200, teams = 2, team_size = 1 }" } }
	test("string attributes are truncated to 50 bytes of valid UTF-8", WITH_LONG_QUEUE_NAME, function(universe, fixture)
		local longText, truncatedText = string.rep("€", 20), string.rep("€", 16)
		local lobby = universe.startServer(LOBBY_PLACE_ID)
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			return status, (string.gsub(body, '"text":"[^"]*"', `"text":"{longText}"`))
		end
		local a, b = lobby.addPlayer(), lobby.addPlayer()
		local search = lobby.Muster.search(LONG_QUEUE_NAME, { a })
		search.StatusChanged:Wait()
		expect({ search.status, a:GetAttribute("MusterStatus") }, { longText, truncatedText })
		expect(a:GetAttribute("MusterQueue"), string.rep("q", 50))

		lobby.Muster.handOff(longText, MATCH_PLACE_ID, { { b } })
		expect({ b:GetAttribute("MusterMatchId"), select(2, fixture.waitForMatch(b)).id }, { truncatedText, longText })
	end)

	test("a search expires", withCustomQueue('teams = 2, team_size = 1, ticket_ttl = "1s"'), function(_, fixture)
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		fixture.waitForState(lobby.Muster.search("custom", { player }), "Expired")
		expect({ player:GetAttribute("MusterState"), lobby.Muster.getSearch(player) }, { "Expired" })
	end)

	local WITH_READY_CHECK = withCustomQueue('teams = 2, team_size = 1, ready_check = "30s"')
	test(
		"a player who accepts a ready check stays queued when another declines",
		WITH_READY_CHECK,
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local acceptingPlayer, decliningPlayer = fixture.addSearchingPlayers(lobby, "custom", 2)
			local search, declinedSearch =
				lobby.Muster.getSearch(acceptingPlayer), lobby.Muster.getSearch(decliningPlayer)
			local states = Fixture.recordSignal(search.StateChanged)
			fixture.waitForState(search, "ReadyCheck"):answerReadyCheck(acceptingPlayer, true)
			assert(math.abs(acceptingPlayer:GetAttribute("MusterReadyBy") - universe.now() - 30) < 5)
			fixture.waitForState(declinedSearch, "ReadyCheck"):answerReadyCheck(decliningPlayer, false)
			fixture.waitForState(search, "Searching")
			universe.waitUntil(function()
				return declinedSearch.reason == "Declined"
			end)

			local other = fixture.addSearchingPlayers(lobby, "custom", 1)
			fixture.waitForState(lobby.Muster.getSearch(other), "ReadyCheck"):answerReadyCheck(other, true)
			fixture.waitForState(search, "ReadyCheck"):answerReadyCheck(acceptingPlayer, true)
			fixture.waitForMatchStart(acceptingPlayer)
			expect(states, { { "ReadyCheck" }, { "Searching" }, { "ReadyCheck" }, { "Matched" } })
		end
	)

	test("a player who disconnects can find and rejoin their match", function(universe, fixture)
		local lobby = fixture.startLobby()
		local matchServer, match = fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "duel", 2)))
		local disconnectedPlayer = matchServer.getPlayers()[1]
		matchServer.removePlayer(disconnectedPlayer)
		local reconnectedPlayer = lobby.addPlayer(disconnectedPlayer.UserId)
		expect({ lobby.Muster.findMatchAsync(lobby.addPlayer()) }, {})
		expect(lobby.Muster.findMatchAsync(reconnectedPlayer), match.id)
		lobby.Muster.rejoin(reconnectedPlayer, match.id)
		expect(
			fixture.waitForCount(matchServer.admittedEvents, 3)[3][1],
			(select(2, universe.locatePlayer(reconnectedPlayer)))
		)

		local unseatedRejoin = lobby.Muster.rejoin(lobby.addPlayer(), match.id)
		expect(fixture.waitForState(unseatedRejoin, "Failed").reason, "NoSeat")
	end)

	test("a stale Player object does not refer to the same user's next visit", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player, departedPlayer = lobby.addPlayer(), lobby.addPlayer()
		lobby.removePlayer(departedPlayer)
		local reconnectedPlayer = lobby.addPlayer(departedPlayer.UserId)
		universe.task.wait()
		lobby.Muster.createMatch(MATCH_PLACE_ID, { { player, departedPlayer } })
		local _, match = fixture.waitForMatchStart(player)
		expect({ match.teams, lobby.getPlayers() }, { { { player.UserId } }, { reconnectedPlayer } })
	end)

	test("the game can start a match without waiting", function(_, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby = fixture.startLobby()
		local absentPlayer, player = lobby.addPlayer(), lobby.addPlayer()
		lobby.Muster.createMatch(MATCH_PLACE_ID, { { absentPlayer }, { player } })
		local matchServer, match = fixture.waitForMatch(player)
		fixture.waitForCount(matchServer.admittedEvents, 1)
		match:start()
		expect({ match.Started:Wait() }, { matchServer.getPlayers(), { [absentPlayer.UserId] = "NoShow" } })
	end)

	test("a released seat is filled while seats are open, and not once they are locked", function(universe, fixture)
		local lobby = fixture.startLobby()
		local remainingPlayer, releasedPlayer = fixture.addSearchingPlayers(lobby, "duel", 2)
		local matchServer, match = fixture.waitForMatchStart(remainingPlayer)
		match:openSeats()
		match:releaseSeat(releasedPlayer.UserId)
		fixture.waitForArrival(releasedPlayer, LOBBY_PLACE_ID)
		local backfillPlayer = fixture.addSearchingPlayers(lobby, "duel", 1)
		local admittedEvent = fixture.waitForCount(matchServer.admittedEvents, 3)[3]
		expect(
			{ admittedEvent[1].UserId, admittedEvent[2], #matchServer.rosterChangedEvents },
			{ backfillPlayer.UserId, match.seats[backfillPlayer.UserId], 2 }
		)

		match:lockSeats()
		match:sendHome(admittedEvent[1])
		fixture.waitForArrival(backfillPlayer, LOBBY_PLACE_ID)
		local a, b = fixture.addSearchingPlayers(lobby, "duel", 2)
		assert(fixture.waitForMatchStart(a) ~= matchServer and universe.locatePlayer(b) ~= matchServer)
	end)

	test("players who joined before the connector started are admitted", function(universe, fixture)
		local runMatchScript = universe.placeScripts[MATCH_PLACE_ID]
		universe.placeScripts[MATCH_PLACE_ID] = function(server)
			server.task.delay(0.1, function()
				server.Muster = server.requireMuster()
				universe.waitUntil(server.Muster.isConnected)
				runMatchScript(server)
			end)
		end
		expect(
			#fixture.waitForMatchStart((fixture.addSearchingPlayers(fixture.startLobby(), "duel", 2))).admittedEvents,
			2
		)
	end)

	test("a PlayerAdded handler can search, and a PlayerRemoving handler cannot", function(_, fixture)
		local lobby = fixture.startLobby()
		local lastSearch
		local function startSearch(player)
			lastSearch = lobby.Muster.search("solo", { player })
		end
		lobby.game.Players.PlayerAdded:Connect(startSearch)
		lobby.game.Players.PlayerRemoving:Connect(startSearch)
		fixture.waitForMatchStart(lobby.addPlayer())
		fixture.waitForState(lastSearch, "Failed")
	end)
end
