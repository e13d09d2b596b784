-- The match server: loading players, roster changes, and admission during an outage.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, LOBBY_PLACE_ID = Fixture.MATCH_PLACE_ID, Fixture.LOBBY_PLACE_ID
local withCustomQueue = Fixture.withCustomQueue

local function failRequest()
	return nil, "NetFail"
end

-- Matches two players in `queue`, and leaves the second one's teleport pending. Returns the match
-- server, the second player, and a function that completes their teleport.
local function hostMatchWithSlowPlayer(universe, fixture, lobby, queue)
	local player, slowPlayer = fixture.addSearchingPlayers(lobby, queue, 2)
	local slowCall
	function universe.getTeleportResult(teleportedPlayer, call)
		if teleportedPlayer == slowPlayer then
			slowCall = call
			return "NoResult"
		end
		return nil
	end
	local matchServer = fixture.waitForMatch(player)
	fixture.waitForCount(matchServer.admittedEvents, 1)
	return matchServer,
		slowPlayer,
		function()
			slowCall.completeTeleport(slowPlayer)
			return select(2, fixture.waitForArrival(slowPlayer, MATCH_PLACE_ID))
		end
end

return function(test)
	test("a match starts only after every player has loaded", function(universe, fixture)
		universe.isLoadingManual = true
		local matchServer, match = fixture.waitForMatch((fixture.addSearchingPlayers(fixture.startLobby(), "duel", 2)))
		local admittedEvents = fixture.waitForCount(matchServer.admittedEvents, 2)
		admittedEvents[1][1].setPresence("Connected")
		universe.task.wait()
		fixture.syncWithBackend(matchServer)
		expect(match.state, "Gathering")
		admittedEvents[2][1].setPresence("FuturePresence") -- An unknown item counts as loaded.
		fixture.waitForState(match, "Started")
	end)

	test(
		"a player who leaves is absent until they rejoin, and loses the seat after keep_seats",
		withCustomQueue('teams = 2, team_size = 1, keep_seats = "6s"'),
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local matchServer, match = fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "custom", 2)))
			local player = matchServer.getPlayers()[1]
			local userId = player.UserId
			matchServer.removePlayer(player)
			expect(fixture.waitForCount(matchServer.leftEvents, 1), { { player } })
			expect({ match.absent, matchServer.startedEvents[1][2] }, { { [userId] = "Left" }, {} })

			lobby.Muster.rejoin(lobby.addPlayer(userId), match.id)
			local rejoinedPlayer = fixture.waitForCount(matchServer.admittedEvents, 3)[3][1]
			expect({ match.absent, matchServer.seatLostEvents }, { {}, {} })

			matchServer.removePlayer(rejoinedPlayer)
			expect(fixture.waitForCount(matchServer.seatLostEvents, 1), { { userId, "Left" } })
			expect(
				{ #matchServer.rosterChangedEvents, match.absent, match.seats[userId] },
				{ 1, { [userId] = "Left" } }
			)
			expect(universe.locatePlayer(player), nil)
		end
	)

	test("a player who searches from a match server loses the seat", function(_, fixture)
		local matchServer, match =
			fixture.waitForMatchStart((fixture.addSearchingPlayers(fixture.startLobby(), "duel", 2)))
		local player, otherPlayer = table.unpack(matchServer.getPlayers())
		matchServer.Muster.search("trio", { player })
		expect(fixture.waitForCount(matchServer.seatLostEvents, 1), { { player.UserId, "MovedOn" } })
		expect({ match:getPlayers(), matchServer.leftEvents }, { { otherPlayer }, {} })
	end)

	local WITH_SHORT_OVERDUE_TIME = withCustomQueue('teams = 2, team_size = 1, overdue_after = "1s"')
	test(
		"a replaced player who arrives becomes Late, and is told why",
		WITH_SHORT_OVERDUE_TIME,
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local matchServer, slowPlayer, completeTeleport =
				hostMatchWithSlowPlayer(universe, fixture, lobby, "custom")
			local _, match = fixture.waitForMatchStart(fixture.addSearchingPlayers(lobby, "custom", 1))
			expect(fixture.waitForCount(matchServer.seatLostEvents, 1), { { slowPlayer.UserId, "Replaced" } })

			local changeCount = #matchServer.rosterChangedEvents
			completeTeleport()
			local _, returnedPlayer = fixture.waitForArrival(slowPlayer, LOBBY_PLACE_ID)
			fixture.waitForCount(matchServer.rosterChangedEvents, changeCount + 1)
			expect(match.absent, { [slowPlayer.UserId] = "Late" })
			expect({ #matchServer.seatLostEvents, matchServer.leftEvents }, { 1, {} })
			fixture.waitForAttribute(returnedPlayer, "MusterState", "Searching")
			expect(returnedPlayer:GetAttribute("MusterReason"), "Replaced")
		end
	)

	test("during an outage a match server admits by its roster", { backend = "dedicated" }, function(universe, fixture)
		local matchServer, _, completeTeleport =
			hostMatchWithSlowPlayer(universe, fixture, fixture.startLobby(), "duel")
		universe.killBackend()
		local player = completeTeleport()
		universe.advanceTime(70)
		expect({ matchServer.admittedEvents[2][1], universe.kickMessages }, { player, {} })

		universe.startBackend()
		universe.advanceTime(12)
		fixture.waitForState(matchServer.match, "Started")
		expect({ #matchServer.admittedEvents, #matchServer.match:getPlayers(), matchServer.leftEvents }, { 2, 2, {} })
		fixture.ignoreOutageWarnings()
	end)

	test(
		"a running match that the store loses continues to its end",
		{ backend = "dedicated" },
		function(universe, fixture)
			local matchServer, match =
				fixture.waitForMatchStart(fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1))
			local player, isStartInSnapshot, hasReceivedEnd = matchServer.getPlayers()[1], false, false
			function matchServer.interceptRequest(request)
				isStartInSnapshot = isStartInSnapshot or string.find(request.body, "start_match") ~= nil
				local status, body = universe.sendRequest(request)
				hasReceivedEnd = hasReceivedEnd or string.find(body, "abandoned") ~= nil
				return status, body
			end
			universe.killBackend()
			universe.deleteStoredMatches()
			universe.startBackend()
			universe.advanceTime(12)
			universe.waitUntil(function()
				return hasReceivedEnd
			end)
			fixture.syncWithBackend(matchServer)
			expect({ isStartInSnapshot, match.state }, { true, "Started" })

			match:finish()
			fixture.waitForArrival(player, LOBBY_PLACE_ID)
			fixture.ignoreOutageWarnings()
		end
	)

	test("during an outage a match server with no roster kicks after 15 minutes", function(universe, fixture)
		local options = { privateServerId = "a-reserved-server", interceptRequest = failRequest }
		local player = universe.startServer(MATCH_PLACE_ID, options).addPlayer()
		universe.advanceTime(15 * 60 - 30)
		expect(universe.kickMessages, {})
		universe.advanceTime(31)
		expect(universe.kickMessages, { [player.UserId] = "This match cannot be reached. Please join again." })
		fixture.ignoreOutageWarnings()
	end)

	test(
		"a player admitted during an outage is sent back if their seat was reassigned",
		WITH_SHORT_OVERDUE_TIME,
		function(universe, fixture)
			-- The outage begins with the response that carries the new roster.
			local isDisconnected, hasDisconnected = false, false
			fixture.onServerStart(function(server)
				function server.interceptRequest(request)
					local isMatchServer = server.placeId == MATCH_PLACE_ID
					if isMatchServer and isDisconnected then
						return failRequest()
					end
					local status, body = universe.sendRequest(request)
					if not hasDisconnected and string.find(body, '"reason":"replaced"') then
						isDisconnected, hasDisconnected = true, true
					end
					if isMatchServer and isDisconnected then
						return failRequest()
					end
					return status, body
				end
			end)
			local lobby = fixture.startLobby()
			local matchServer, slowPlayer, completeTeleport =
				hostMatchWithSlowPlayer(universe, fixture, lobby, "custom")
			local replacement = fixture.addSearchingPlayers(lobby, "custom", 1)
			universe.waitUntil(function()
				return isDisconnected
			end)
			local player = completeTeleport()
			expect(fixture.waitForCount(matchServer.admittedEvents, 2)[2][1], player)

			isDisconnected = false
			local _, returnedPlayer = fixture.waitForArrival(slowPlayer, LOBBY_PLACE_ID)
			local _, match = fixture.waitForMatchStart(replacement)
			expect({ matchServer.leftEvents, matchServer.seatLostEvents[1][1] }, { { { player } }, player.UserId })
			expect({ #match:getPlayers(), match.absent }, { 2, { [player.UserId] = "Late" } })
			fixture.waitForAttribute(returnedPlayer, "MusterReason", "Replaced")
			fixture.ignoreOutageWarnings()
		end
	)

	test("a match has its tickets' version, and a server of another version warns once", function(universe, fixture)
		universe.settings.version = "2"
		local oldSettings = table.clone(universe.settings)
		oldSettings.version = "1"
		local _, currentMatch = fixture.waitForMatchStart(fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1))
		expect({ currentMatch.version, universe.warnings }, { "2", {} })

		local a, b = fixture.addSearchingPlayers(fixture.startLobby({ settings = oldSettings }), "duel", 2)
		local matchServer, match = fixture.waitForMatchStart(a)
		match:releaseSeat(b.UserId)
		fixture.waitForCount(matchServer.rosterChangedEvents, 1)
		expect(match.version, "1")
		universe.expectWarningOrError('formed for version "1", but this server has version "2"')
	end)

	test("a hosting reserved server with no match warns once, and names access_codes", function(universe, fixture)
		local server = universe.startServer(MATCH_PLACE_ID, { privateServerId = "an-unknown-id" })
		for _, player in { server.addPlayer(), server.addPlayer() } do
			local _, returnedPlayer = fixture.waitForArrival(player, LOBBY_PLACE_ID)
			fixture.waitForAttribute(returnedPlayer, "MusterReason", "NoSeat")
		end
		universe.expectWarningOrError("access_codes")
	end)
end
