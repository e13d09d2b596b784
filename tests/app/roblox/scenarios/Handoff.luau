-- The flow from a search to one match server: the release checklist of the match handoff guide
-- (linked from docs/roblox.md), and failures reported from live games.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, LOBBY_PLACE_ID = Fixture.MATCH_PLACE_ID, Fixture.LOBBY_PLACE_ID
local WITH_ACCESS_CODES = { config = { ["handoff.access_codes"] = "true" } }

return function(test)
	test(
		"players who search on different servers arrive on the same server, and return home",
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local a, b = lobby.addPlayer(), fixture.addSearchingPlayers(fixture.startLobby(), "duel", 1)
			local search = lobby.Muster.search("duel", { a })
			local states = Fixture.recordSignal(search.StateChanged)
			expect({ a:GetAttribute("MusterState"), a:GetAttribute("MusterQueue") }, { "Searching", "duel" })

			local matchServer, match = fixture.waitForMatchStart(a)
			expect(universe.locatePlayer(b).game.JobId, matchServer.game.JobId)
			expect(states, { { "Matched" } })
			expect({ search.matchId, a:GetAttribute("MusterMatchId") }, { match.id, match.id })
			expect(
				{ match.queue, #matchServer.admittedEvents, matchServer.startedEvents },
				{ "duel", 2, { { matchServer.getPlayers(), {} } } }
			)

			match:finish()
			fixture.waitForArrival(a, LOBBY_PLACE_ID)
			fixture.waitForArrival(b, LOBBY_PLACE_ID)
			expect(matchServer.endedEvents, { { "Finished" } })
		end
	)

	test("every claim of one match gets the first access code", WITH_ACCESS_CODES, function(universe, fixture)
		local lobbies = { fixture.startLobby(), fixture.startLobby(), fixture.startLobby() }
		local a, b, latePlayer = lobbies[1].addPlayer(), lobbies[2].addPlayer(), lobbies[3].addPlayer()
		local teams = { { a.UserId, b.UserId }, { latePlayer.UserId } }
		local handoff = lobbies[1].Muster.handOff("external-match", MATCH_PLACE_ID, teams)
		lobbies[2].Muster.handOff("external-match", MATCH_PLACE_ID, teams)
		assert(lobbies[1].Muster.handOff("external-match", MATCH_PLACE_ID, teams) == handoff)
		fixture.waitForMatch(a)
		fixture.waitForMatch(b)
		lobbies[3].Muster.handOff("external-match", MATCH_PLACE_ID, teams)

		local matchServer, match = fixture.waitForMatchStart(latePlayer)
		expect(
			{ match.id, match.teams, #matchServer.getPlayers(), #universe.teleportCalls },
			{ "external-match", teams, 3, 3 }
		)
		assert(universe.teleportCalls[1].destination.ReservedServerAccessCode)
		expect(universe.teleportCalls[2].destination, universe.teleportCalls[1].destination)
		expect(universe.teleportCalls[3].destination, universe.teleportCalls[1].destination)
	end)

	test("a party is still teleported when a member leaves before the teleport", function(universe, fixture)
		local lobby = fixture.startLobby()
		local a, b, leavingPlayer = lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer()
		lobby.Muster.search("trio", { a, b, leavingPlayer }).StateChanged:Once(function()
			lobby.removePlayer(leavingPlayer)
		end)
		expect(fixture.waitForMatch(a), (fixture.waitForMatch(b)))
		expect({ #universe.teleportCalls, universe.teleportCalls[1].players }, { 1, { a, b } })
	end)

	test("players are requeued when reserving a server fails", WITH_ACCESS_CODES, function(universe, fixture)
		local attemptCount = 0
		function universe.onReserve()
			attemptCount += 1
			assert(attemptCount > 2, "HTTP 500") -- Only 2 attempts are configured, so the first match fails.
		end
		fixture.waitForMatchStart(fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1))
		expect(attemptCount, 3)
	end)

	test("a player is requeued when every teleport call throws", function(universe, fixture)
		function universe.onTeleportCall()
			assert(#universe.teleportCalls > 3, "\255 is not UTF-8")
		end
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		local states = Fixture.recordSignal(lobby.Muster.search("solo", { player }).StateChanged)
		fixture.waitForMatchStart(player)
		expect(states, { { "Matched" }, { "Searching", "TeleportFailed" }, { "Matched" } })
		expect(#universe.teleportCalls, 4)
	end)

	test("a waiting search is canceled when its player leaves", function(_, fixture)
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		local search = lobby.Muster.search("duel", { player })
		fixture.syncWithBackend(lobby)
		lobby.removePlayer(player)
		expect(fixture.waitForState(search, "Canceled").reason, "PlayerLeft")
	end)

	test("the rest of a party keeps searching when a member leaves", function(universe, fixture)
		local lobby = fixture.startLobby()
		local remainingPlayer, leavingPlayer = lobby.addPlayer(), lobby.addPlayer()
		local search = lobby.Muster.search("trio", { { player = remainingPlayer, skill = 7 }, leavingPlayer })
		local states = Fixture.recordSignal(search.StateChanged)
		lobby.removePlayer(leavingPlayer)
		universe.waitUntil(function()
			return #search.players == 1
		end)
		fixture.addSearchingPlayers(lobby, "trio", 2)
		local _, match = fixture.waitForMatchStart(remainingPlayer)
		expect({ states, match.seats[remainingPlayer.UserId].skill }, { { { "Matched" } }, 7 })
	end)

	test("a player who is not on the roster is sent back, or kicked if that fails", function(universe, fixture)
		local matchServer = fixture.waitForMatchStart(fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1))
		fixture.waitForArrival(matchServer.addPlayer(), LOBBY_PLACE_ID)

		fixture.queueTeleportResults("Failure")
		local unseatedPlayer = matchServer.addPlayer()
		universe.waitUntil(function()
			return universe.kickMessages[unseatedPlayer.UserId]
		end)
		expect(#matchServer.admittedEvents, 1)
	end)

	test("a match place's public server sends everyone to the lobby", function(universe, fixture)
		local server = universe.startServer(MATCH_PLACE_ID)
		fixture.waitForArrival(server.addPlayer(), LOBBY_PLACE_ID)
		expect(server.match, nil)
	end)

	test("a duplicate search is rejected, and a new search is accepted after a cancel", function(_, fixture)
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		local firstSearch = lobby.Muster.search("duel", { player, player })
		local secondSearch = lobby.Muster.search("duel", { player })
		expect({ secondSearch.StateChanged:Wait() }, { "Failed", "AlreadySearching" })
		expect(player:GetAttribute("MusterState"), "Searching")
		assert(lobby.Muster.getSearch(player) == firstSearch)

		firstSearch:cancel()
		expect(player:GetAttribute("MusterState"), "Canceling")
		lobby.Muster.search("solo", { player })
		fixture.waitForMatchStart(player)
		expect({ firstSearch.state, firstSearch.reason }, { "Canceled", "Requested" })
		expect(player:GetAttribute("MusterState"), "Matched")
	end)

	test("a cancel that loses the race with a match prevents a requeue", function(_, fixture)
		fixture.queueTeleportResults("Unauthorized")
		local lobby = fixture.startLobby()
		local search = lobby.Muster.search("solo", { lobby.addPlayer() })
		search.StateChanged:Wait()
		search:cancel()
		expect({ search.StateChanged:Wait() }, { "Canceled", "Requested" })
	end)

	test("IsTeleporting causes neither a second teleport nor a requeue", function(universe, fixture)
		fixture.queueTeleportResults("IsTeleporting")
		local lobby = fixture.startLobby()
		local player = fixture.addSearchingPlayers(lobby, "solo", 1)
		local call = fixture.waitForCount(universe.teleportCalls, 1)[1]
		lobby.game.TeleportService.TeleportInitFailed:Wait()
		fixture.syncWithBackend(lobby)
		universe.task.wait(0.2) -- Longer than the retry delay.
		fixture.syncWithBackend(lobby)
		expect({ #universe.teleportCalls, player:GetAttribute("MusterState") }, { 1, "Matched" })
		call.completeTeleport(player)
		fixture.waitForMatchStart(player)
	end)

	test("a late Unauthorized fails one party member without a retry", function(universe, fixture)
		local lobby = fixture.startLobby()
		local a, b = lobby.addPlayer(), lobby.addPlayer()
		function universe.getTeleportResult(player)
			return if player == b then "NoResult" else nil
		end
		local stayedEvents = Fixture.recordSignal(lobby.Muster.PlayerStayed)
		local handoff = lobby.Muster.createMatch(MATCH_PLACE_ID, { { a, b } })
		fixture.waitForMatch(a)
		universe.teleportCalls[1].completeTeleport(b, "Unauthorized")
		expect({ handoff.PlayerFailed:Wait() }, { b, "TeleportFailed" })
		expect(stayedEvents, { { b, "Unauthorized", { purpose = "Match", placeId = MATCH_PLACE_ID } } })
		expect({ #universe.teleportCalls, b:GetAttribute("MusterState"), handoff.players }, { 1, "Failed", { a } })
	end)

	local LARGE_MATCH_CONFIG = {
		["queues.large"] = "{ place_id = 200, teams = 1, team_size = 30, min_to_start = 20 }",
		["handoff.arrival_deadline"] = '"6s"',
	}
	test(
		"a match waits for late players, and reports the absent ones",
		{ config = LARGE_MATCH_CONFIG },
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local players = { fixture.addSearchingPlayers(lobby, "large", 30) }
			local callsByPlayer = {}
			function universe.getTeleportResult(player, call)
				callsByPlayer[player] = call
				return if table.find(players, player) > 26 then "NoResult" else nil
			end
			local matchServer, match = fixture.waitForMatch(players[1])
			fixture.waitForCount(matchServer.admittedEvents, 26)
			expect(match.state, "Gathering")
			callsByPlayer[players[27]].completeTeleport(players[27])
			callsByPlayer[players[28]].completeTeleport(players[28])

			assert(match:waitForStart())
			expect(#match:getPlayers(), 28)
			expect(match.absent, { [players[29].UserId] = "NoShow", [players[30].UserId] = "NoShow" })
		end
	)

	local WITH_SHORT_ARRIVAL_DEADLINE = { config = { ["handoff.arrival_deadline"] = '"4s"' } }
	test("a match with too few arrivals is aborted", WITH_SHORT_ARRIVAL_DEADLINE, function(_, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby = fixture.startLobby()
		local absentPlayer, player = lobby.addPlayer(), lobby.addPlayer()
		lobby.Muster.createMatch(MATCH_PLACE_ID, { { absentPlayer }, { player } })
		local matchServer, match = fixture.waitForMatch(player)
		expect(match:waitForStart(), false)
		expect({ matchServer.endedEvents, match.absent }, { { { "Aborted" } }, { [absentPlayer.UserId] = "NoShow" } })
		fixture.waitForArrival(player, LOBBY_PLACE_ID)
	end)

	local WITH_LOW_REQUEUE_LIMIT = { config = { ["handoff.max_requeues"] = "2" } }
	test(
		"repeated teleport failures end the search with TooManyRequeues",
		WITH_LOW_REQUEUE_LIMIT,
		function(universe, fixture)
			function universe.getTeleportResult()
				return "GameNotFound"
			end
			local lobby = fixture.startLobby()
			local player = fixture.addSearchingPlayers(lobby, "solo", 1)
			fixture.waitForState(lobby.Muster.getSearch(player), "Failed")
			expect({ player:GetAttribute("MusterReason"), #universe.teleportCalls }, { "TooManyRequeues", 3 })
		end
	)

	test("a search from a new lobby supersedes the ticket on a crashed lobby", function(universe, fixture)
		local crashedLobby, newLobby = fixture.startLobby(), fixture.startLobby()
		local stalePlayer = fixture.addSearchingPlayers(crashedLobby, "duel", 1)
		fixture.syncWithBackend(crashedLobby)
		crashedLobby.crash()
		universe.task.wait(1) -- The later visit wins, so the join times must differ.
		local player = newLobby.addPlayer(stalePlayer.UserId)
		newLobby.Muster.search("duel", { player })
		fixture.syncWithBackend(newLobby)
		fixture.addSearchingPlayers(newLobby, "duel", 1)
		expect(#select(2, fixture.waitForMatchStart(player)):getPlayers(), 2)
	end)

	test("abandoned polls do not block a match", function(universe, fixture)
		local lobby = universe.startServer(LOBBY_PLACE_ID)
		local abandonedCount = 0
		function lobby.interceptRequest(request)
			if request.path == "/v1/poll" and abandonedCount < 4 then
				abandonedCount += 1
				universe.task.spawn(universe.sendRequest, request)
				return nil, "NetFail"
			end
			return universe.sendRequest(request)
		end
		fixture.waitForMatchStart(fixture.addSearchingPlayers(lobby, "solo", 1))
		expect(abandonedCount, 4)
		fixture.ignoreOutageWarnings()
	end)
end
