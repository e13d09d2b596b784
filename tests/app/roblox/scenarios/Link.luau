-- The link to the backend under faults, and the warnings logged for a misconfiguration.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, PORTAL_PLACE_ID, LOBBY_PLACE_ID =
	Fixture.MATCH_PLACE_ID, Fixture.PORTAL_PLACE_ID, Fixture.LOBBY_PLACE_ID
local WITH_DEDICATED_BACKEND = { backend = "dedicated" }

return function(test)
	test(
		"a backend killed during a teleport resumes it after a restart",
		WITH_DEDICATED_BACKEND,
		function(universe, fixture)
			fixture.queueTeleportResults("NoResult", "NoResult")
			local lobby = fixture.startLobby()
			local a, b =
				fixture.addSearchingPlayers(lobby, "duel", 1),
				fixture.addSearchingPlayers(fixture.startLobby(), "duel", 1)
			local waitingPlayer = fixture.addSearchingPlayers(lobby, "trio", 1)
			local firstCall, secondCall = table.unpack(fixture.waitForCount(universe.teleportCalls, 2))
			universe.killBackend()
			firstCall.completeTeleport(firstCall.players[1])
			secondCall.completeTeleport(secondCall.players[1], "Failure")
			universe.startBackend()

			local matchServer = fixture.waitForMatchStart(a)
			expect(
				{ universe.locatePlayer(b), #universe.teleportCalls, #matchServer.admittedEvents },
				{ matchServer, 3, 2 }
			)
			expect(universe.teleportCalls[3].destination, firstCall.destination)
			fixture.addSearchingPlayers(lobby, "trio", 2)
			fixture.waitForMatchStart(waitingPlayer)
			fixture.ignoreOutageWarnings()
		end
	)

	test("after a backend restart no match signal fires twice", WITH_DEDICATED_BACKEND, function(universe, fixture)
		local a, b = fixture.addSearchingPlayers(fixture.startLobby(), "duel", 2)
		local matchServer, match = fixture.waitForMatchStart(a)
		universe.killBackend()
		match:sendHome(select(2, universe.locatePlayer(b)))
		universe.startBackend()

		fixture.waitForArrival(b, LOBBY_PLACE_ID)
		fixture.waitForCount(matchServer.rosterChangedEvents, 1)
		expect(
			{ #matchServer.admittedEvents, #matchServer.startedEvents, #matchServer.rosterChangedEvents, match.state },
			{ 2, 1, 1, "Started" }
		)
		expect({ match.seats[b.UserId], #match:getPlayers() }, { nil, 1 })
		fixture.ignoreOutageWarnings()
	end)

	test(
		"tracker sends and teleports home work during a five-minute outage",
		WITH_DEDICATED_BACKEND,
		function(universe, fixture)
			local vipServer = fixture.startLobby({ privateServerId = "a-vip-server", ownerId = 1 })
			local matchPlayer = fixture.addSearchingPlayers(vipServer, "solo", 1)
			local _, match = fixture.waitForMatchStart(matchPlayer)
			local lobby = fixture.startLobby()
			local waitingPlayer, portalPlayer, failingPlayer =
				fixture.addSearchingPlayers(lobby, "duel", 1), lobby.addPlayer(), lobby.addPlayer()
			local stayedEvents, portal = Fixture.recordSignal(lobby.Muster.PlayerStayed), lobby.Muster.newTracker()
			local failures, onFailure = fixture.newFailureRecorder()
			universe.killBackend()

			universe.advanceTime(60)
			expect(lobby.Muster.isConnected(), false)

			function universe.getTeleportResult(player)
				return if player == failingPlayer then "GameFull" else nil
			end
			expect({ portal:send(PORTAL_PLACE_ID, { portalPlayer, failingPlayer }, nil, onFailure) }, { true })
			fixture.waitForArrival(portalPlayer, PORTAL_PLACE_ID)
			expect(
				fixture.waitForCount(failures, 1),
				{ { failingPlayer, "TeleportFailed", "GameFull", "Teleport result: GameFull" } }
			)
			expect(
				{ #stayedEvents, portal:isPending(failingPlayer), lobby.Muster.findMatchAsync(failingPlayer) },
				{ 1, false }
			)
			match:finish()
			expect(fixture.waitForArrival(matchPlayer, LOBBY_PLACE_ID), vipServer)

			universe.advanceTime(240)
			expect({ waitingPlayer:GetAttribute("MusterState"), #universe.teleportCalls }, { "Searching", 3 })
			universe.startBackend()
			universe.advanceTime(12)
			fixture.addSearchingPlayers(lobby, "duel", 1)
			fixture.waitForMatchStart(waitingPlayer)
			expect({ #failures, lobby.printedLines }, { 1, { "[Muster] Connected to the backend." } })
			fixture.ignoreOutageWarnings()
		end
	)

	test("send returns each of its results during an outage", function(universe, fixture)
		fixture.queueTeleportResults("NoResult", "NoResult")
		local lobby = universe.startServer(LOBBY_PLACE_ID, { httpEnabled = false })
		local a, b, c, portal = lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer(), lobby.Muster.newTracker()
		local failures, onFailure = fixture.newFailureRecorder()
		universe.expectWarningOrError("HTTP requests are disabled")
		universe.advanceTime(6)
		expect({ portal:send(PORTAL_PLACE_ID, { a }) }, { true })
		expect({ portal:send(PORTAL_PLACE_ID, { a, b }) }, { true, "TeleportPending" })
		expect({ portal:send(PORTAL_PLACE_ID, { a, b }) }, { false, "TeleportPending" })
		expect(
			{ portal:send(PORTAL_PLACE_ID, { c }, nil, onFailure, lobby.getClock() - 1) },
			{ false, "TeleportTimedOut" }
		)
		expect({ fixture.waitForCount(failures, 1), #universe.teleportCalls }, { { { c, "TeleportTimedOut" } }, 2 })
	end)

	test(
		"a teleport started during an outage is still pending after it",
		WITH_DEDICATED_BACKEND,
		function(universe, fixture)
			fixture.queueTeleportResults("NoResult")
			local lobby = fixture.startLobby()
			local player, portal = lobby.addPlayer(), lobby.Muster.newTracker()
			local failures, onFailure = fixture.newFailureRecorder()
			universe.killBackend()
			expect({ portal:send(PORTAL_PLACE_ID, { player }, nil, onFailure) }, { true })
			expect({ portal:send(PORTAL_PLACE_ID, { player }) }, { false, "TeleportPending" })
			universe.startBackend()
			universe.advanceTime(12)
			universe.waitUntil(lobby.Muster.isConnected)

			expect({ portal:send(PORTAL_PLACE_ID, { player }) }, { false, "TeleportPending" })
			universe.teleportCalls[1].completeTeleport(player, "Failure")
			expect({ fixture.waitForCount(failures, 1)[1][2], #universe.teleportCalls }, { "TeleportFailed", 1 })
			fixture.ignoreOutageWarnings()
		end
	)

	test("a backend command that arrives after a fallback call teleports no player", function(universe, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby, wasLate = universe.startServer(LOBBY_PLACE_ID), false
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			if #universe.teleportCalls > 0 then
				return status, body
			elseif request.path == "/v1/events" then
				return nil, "NetFail"
			elseif string.find(body, "teleport_call") then
				wasLate = fixture.waitForCount(universe.teleportCalls, 1) ~= nil
			end
			return status, body
		end
		universe.waitUntil(lobby.Muster.isConnected)
		expect({ lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { lobby.addPlayer() }) }, { true })
		universe.waitUntil(lobby.Muster.isConnected)
		fixture.syncWithBackend(lobby)
		expect({ wasLate, #universe.teleportCalls }, { true, 1 })
		fixture.ignoreOutageWarnings()
	end)

	test("destroying the calling Script does not stop its search or send", function(universe, fixture)
		local lobby = fixture.startLobby()
		local searcher, portalPlayer = lobby.addPlayer(), lobby.addPlayer()
		universe.runAndDestroyScript(function()
			lobby.Muster.search("duel", { searcher })
			lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { portalPlayer })
		end)
		fixture.waitForArrival(portalPlayer, PORTAL_PLACE_ID)
		lobby.Muster.getSearch(searcher).StatusChanged:Wait()
		fixture.addSearchingPlayers(lobby, "duel", 1)
		fixture.waitForMatchStart(searcher)
	end)

	test("one dropped poll is not treated as an outage", function(universe, fixture)
		local lobby, pollCount = universe.startServer(LOBBY_PLACE_ID), 0
		function lobby.interceptRequest(request)
			pollCount += if request.path == "/v1/poll" then 1 else 0
			if pollCount == 1 then
				return nil, "NetFail"
			end
			return universe.sendRequest(request)
		end
		universe.waitUntil(function()
			return pollCount == 2
		end)
		universe.advanceTime(10)
		expect({ lobby.Muster.isConnected(), universe.warnings }, { true, {} })
		fixture.waitForMatchStart(fixture.addSearchingPlayers(lobby, "solo", 1))
	end)

	test(
		"a universe at its ticket limit rejects a search, and accepts a later retry",
		{ config = { ["limits.tickets"] = "1" } },
		function(_, fixture)
			local lobby = fixture.startLobby()
			local firstPlayer, secondPlayer = fixture.addSearchingPlayers(lobby, "duel", 1), lobby.addPlayer()
			fixture.syncWithBackend(lobby)
			expect(fixture.waitForState(lobby.Muster.search("solo", { secondPlayer }), "Failed").reason, "UniverseFull")
			expect(secondPlayer:GetAttribute("MusterReason"), "UniverseFull")

			local firstSearch = lobby.Muster.getSearch(firstPlayer)
			firstSearch:cancel()
			fixture.waitForState(firstSearch, "Canceled")
			lobby.Muster.search("solo", { secondPlayer })
			fixture.waitForMatchStart(secondPlayer)
		end
	)

	test(
		"a server over the universe's limit logs a warning, and its trackers still work",
		{ config = { ["limits.servers"] = "1" } },
		function(universe, fixture)
			fixture.startLobby()
			local extraServer = universe.startServer(LOBBY_PLACE_ID)
			universe.expectWarningOrError("returned HTTP 503")
			universe.advanceTime(6)
			expect({ extraServer.Muster.newTracker():send(999, { extraServer.addPlayer() }) }, { true })
			expect(extraServer.Muster.isConnected(), false)
		end
	)

	test("lost and duplicated requests and responses do not change the outcome", function(universe, fixture)
		local faultCount = 0
		local function injectNetworkFaults(server)
			local counts, lastBatch = {}, nil
			function server.interceptRequest(request)
				local count = (counts[request.path] or 0) + 1
				counts[request.path] = count
				if count % 3 == 0 and request.path == "/v1/poll" and lastBatch then
					faultCount += 1
					return 200, lastBatch
				end
				local status, body = universe.sendRequest(request)
				if request.path ~= "/v1/poll" then
					universe.sendRequest(request)
				elseif count % 3 == 2 then
					lastBatch = body
				end
				if count % 3 == 1 then
					faultCount += 1
					return nil, "NetFail"
				end
				return status, body
			end
		end
		fixture.onServerStart(injectNetworkFaults)

		local a, b =
			fixture.addSearchingPlayers(fixture.startLobby(), "duel", 1),
			fixture.addSearchingPlayers(fixture.startLobby(), "duel", 1)
		local matchServer, match = fixture.waitForMatchStart(a)
		match:finish()
		fixture.waitForArrival(a, LOBBY_PLACE_ID)
		fixture.waitForArrival(b, LOBBY_PLACE_ID)
		expect({
			#universe.teleportCalls,
			#matchServer.admittedEvents,
			#matchServer.startedEvents,
			#matchServer.endedEvents,
		}, { 4, 2, 1, 1 })
		assert(faultCount >= 10)
		fixture.ignoreOutageWarnings()
	end)

	test("a lost poll response does not block commands until the poll times out", function(universe, fixture)
		local droppedCount, placeScript = 0, universe.placeScripts[LOBBY_PLACE_ID]
		universe.placeScripts[LOBBY_PLACE_ID] = function(server)
			function server.interceptRequest(request)
				local status, body = universe.sendRequest(request)
				if droppedCount == 0 and string.find(body or "", "teleport_call") then
					droppedCount += 1
					coroutine.yield()
				end
				return status, body
			end
			placeScript(server)
		end
		local lobby = fixture.startLobby()
		local startedAt = lobby.getClock()
		fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "solo", 1)))
		assert(lobby.getClock() - startedAt < 15, "the lobby waited for its poll to time out")
		expect({ droppedCount, #universe.teleportCalls }, { 1, 1 })
	end)

	test("a match and the return home survive a new link after every teleport command", function(universe, fixture)
		local lostLinkCount = 0
		for placeId, placeScript in table.clone(universe.placeScripts) do
			universe.placeScripts[placeId] = function(server)
				local lastBatch = ""
				function server.interceptRequest(request)
					if request.path ~= "/v1/poll" then
						return universe.sendRequest(request)
					elseif string.find(lastBatch, "teleport_call") then
						lostLinkCount, lastBatch = lostLinkCount + 1, ""
						return 409, '{"error":{"code":"unknown_link","message":"gone"}}'
					end
					local status, body = universe.sendRequest(request)
					lastBatch = body
					return status, body
				end
				placeScript(server)
			end
		end

		fixture.queueTeleportResults("Failure", "Failure", "Failure")
		local lobby, prepareCount = fixture.startLobby(), 0
		local stayedEvents = Fixture.recordSignal(lobby.Muster.PlayerStayed)
		lobby.Muster.bindToTeleport(function()
			prepareCount += 1
		end)
		local player = fixture.addSearchingPlayers(lobby, "solo", 1)
		local matchServer, match = fixture.waitForMatchStart(player)
		match:finish()
		fixture.waitForArrival(player, LOBBY_PLACE_ID)
		expect({ #universe.teleportCalls, prepareCount, #stayedEvents, #matchServer.admittedEvents }, { 5, 2, 1, 1 })
		assert(lostLinkCount >= 4)
	end)

	local WITH_READY_CHECK = {
		config = { ["queues.ready"] = '{ place_id = 200, teams = 1, team_size = 1, ready_check = "30s" }' },
		backend = "dedicated",
	}
	test("a backend restart cancels a ready check and starts a new one", WITH_READY_CHECK, function(universe, fixture)
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		local search = fixture.waitForState(lobby.Muster.search("ready", { player }), "ReadyCheck")
		local states = Fixture.recordSignal(search.StateChanged)
		universe.killBackend()
		universe.startBackend()
		expect(fixture.waitForCount(states, 2), { { "Searching" }, { "ReadyCheck" } })
		search:answerReadyCheck(player, true)
		fixture.waitForMatchStart(player)
		fixture.ignoreOutageWarnings()
	end)

	test("an invalid search fails with its reason and does not affect other searches", function(universe, fixture)
		local lobby = universe.startServer(LOBBY_PLACE_ID)
		local player = lobby.addPlayer()
		local function expectRejection(search, reason, detail)
			expect({ search.StateChanged:Wait() }, { "Failed", reason })
			assert(string.find(search.detail, detail, 1, true), search.detail)
			universe.expectWarningOrError(detail)
		end
		local search = lobby.Muster.search

		-- The first request is sent in the link's snapshot, and the second as an event.
		for _ = 1, 2 do
			expectRejection(search("dual", { player }), "UnknownQueue", 'no queue "dual"')
			expect(player:GetAttribute("MusterReason"), "UnknownQueue")
		end
		expectRejection(search("duel", { player, lobby.addPlayer() }), "CannotMatch", "")
		expectRejection(search("duel", player), "InvalidRequest", "party must be a list")
		local invalidMembers = {
			["party[1].skill must be a number"] = { skill = 0 / 0 },
			["party[1].skil is not a known field"] = { skil = 1 },
			["party[1].avoid[1] must be a number"] = { avoid = { player } },
			["party[1].data must be at most 1024 bytes"] = { data = { x = string.rep("x", 1024) } },
		}
		for detail, member in invalidMembers do
			member.player = player
			expectRejection(search("duel", { member }), "InvalidRequest", detail)
		end
		expectRejection(search("duel", { player }, { map = { {} } }), "InvalidRequest", "attributes.map[1]")
		local duplicateHandoff = lobby.Muster.createMatch(MATCH_PLACE_ID, { { player }, { player } })
		expectRejection(duplicateHandoff, "InvalidRequest", "must not contain a player twice")
		search("solo", { player })
		fixture.waitForMatchStart(player)
	end)

	test("a request that the backend rejects does not fail the others in its batch", function(universe, fixture)
		-- The backend interprets this as Roblox's JSON encoding of infinity.
		local data = { x = { t = "numeric", v = "inf" } }
		for _, isLinked in { true, false } do
			local lobby = if isLinked then fixture.startLobby() else universe.startServer(LOBBY_PLACE_ID)
			local a, b = lobby.addPlayer(), lobby.addPlayer()
			local invalidSearch = lobby.Muster.search("solo", { { player = a, data = data } })
			lobby.Muster.search("solo", { b })
			fixture.waitForMatchStart(b)
			expect(
				{ invalidSearch.state, invalidSearch.reason, a:GetAttribute("MusterState") },
				{ "Failed", "InvalidRequest", "Failed" }
			)
			universe.expectWarningOrError("players[0].data.x must be a finite number")
		end
	end)

	local function makeFixedResponder(status, body)
		return function()
			return status, body
		end
	end

	local misconfigurations = {
		["disabled HTTP"] = { "Enable Allow HTTP Requests", { httpEnabled = false } },
		["a missing secret"] = { 'The API key is missing. Set the secret "muster_key"', { secrets = {} } },
		["a wrong key"] = { "rejected the API key", { secrets = { muster_key = "wrong" } } },
		["a wrong host"] = {
			"Cannot reach https://typo.example",
			{ settings = { url = "https://typo.example/" } },
		},
		["a wrong path"] = {
			"without /v1",
			{ settings = { url = "https://muster.example.com/v1" } },
		},
		["a server other than Muster"] = {
			"did not return a Muster response",
			{ interceptRequest = makeFixedResponder(200, "<html>") },
		},
		["a proxy with no backend"] = { "returned HTTP 502", { interceptRequest = makeFixedResponder(502, "") } },
	}
	for misconfiguration, case in misconfigurations do
		test(`{misconfiguration} logs one actionable warning`, function(universe)
			universe.startServer(LOBBY_PLACE_ID, case[2])
			universe.advanceTime(60)
			expect(#universe.warnings, 1)
			universe.expectWarningOrError(case[1])
		end)
	end

	test("a protocol mismatch logs one actionable warning", function(universe)
		universe.startServer(LOBBY_PLACE_ID).interceptRequest = function(request)
			request.body = string.gsub(request.body, '"protocol":1', '"protocol":0')
			return universe.sendRequest(request)
		end
		universe.advanceTime(60)
		expect(#universe.warnings, 1)
		universe.expectWarningOrError("muster init --update")
	end)

	test("invalid settings make require throw with the reason", function(universe)
		local url = "https://muster.example.com"
		local cases = {
			["url is missing."] = {},
			['url must be a URL such as "https://muster.example.com".'] = { url = "muster" },
			["lobbyPlaceID is not a known field."] = { url = url, lobbyPlaceID = 1 },
			["searchAgain must be a boolean."] = { url = url, searchAgain = "false" },
			["studioKey requires a studioUrl on localhost."] = { url = url, studioKey = "key" },
		}
		for reason, settings in cases do
			local _, errorMessage = pcall(universe.startServer, LOBBY_PLACE_ID, { settings = settings })
			expect(errorMessage, `[Muster] MusterSettings.{reason}`)
		end
	end)
end
