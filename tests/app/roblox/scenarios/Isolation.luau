-- An invalid event, an oversized request or a second connector must not block a server's link.

local Fixture = require("harness/Fixture")
local Json = require("fakes/Json")
local expect = require("harness/expect")

local LOBBY_PLACE_ID, PORTAL_PLACE_ID = Fixture.LOBBY_PLACE_ID, Fixture.PORTAL_PLACE_ID

-- Few seats allow the largest attributes. No two large searches have the same values.
local WAITING_QUEUE_RULES = 'teams = 1, team_size = 6, attributes.a0 = "equal"'
local UNKNOWN_LINK_BODY = '{"error":{"code":"unknown_link","message":"restarted"}}'

-- Routes the requests of `server` through a proxy that responds with 413 to a body of more than
-- `maxBodyBytes`. Returns its counters, and `dropLink`, which yields until a new link is open.
local function addProxy(universe, server, maxBodyBytes)
	local proxy, shouldDropLink = { linkCount = 0, errorCount = 0 }, false
	function server.interceptRequest(request)
		local status, body = 413, "<html>Request Entity Too Large</html>"
		if shouldDropLink and request.path ~= "/v1/link" then
			shouldDropLink = false
			return 409, UNKNOWN_LINK_BODY
		elseif #request.body <= (maxBodyBytes or math.huge) then
			status, body = universe.sendRequest(request)
		end
		if status ~= 200 then
			proxy.errorCount += 1
		elseif request.path == "/v1/link" then
			proxy.linkCount += 1
		end
		return status, body
	end
	function proxy.dropLink()
		local linkCount = proxy.linkCount
		shouldDropLink = true
		universe.waitUntil(function()
			return proxy.linkCount > linkCount and server.Muster.isConnected()
		end)
	end
	return proxy
end

-- Returns a search of about `kilobyteCount` KB, at most 128, in a queue where it keeps waiting.
local function submitLargeSearch(lobby, kilobyteCount)
	local player, attributes = lobby.addPlayer(), {}
	local prefix = string.sub(string.rep("x", 120) .. player.UserId, -120)
	for index = 0, kilobyteCount * 8 - 1 do
		local name = `a{index // 64}`
		attributes[name] = attributes[name] or {}
		table.insert(attributes[name], prefix .. index % 64)
	end
	return lobby.Muster.search("custom", { player }, attributes)
end

local function countByResult(searches)
	local counts = {}
	for _, search in searches do
		local result = search.reason or search.state
		counts[result] = (counts[result] or 0) + 1
	end
	return counts
end

return function(test)
	for _, connector in { "current", "previous" } do
		test(
			`searches for an unknown queue fail without a rejected request ({connector} connector)`,
			{ connector = connector },
			function(universe, fixture)
				local lobby, searches = fixture.startLobby(), {}
				local proxy = addProxy(universe, lobby)
				for index = 1, 20 do
					searches[index] = lobby.Muster.search("dual", { lobby.addPlayer() })
				end
				fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "duel", 2)))
				expect({ countByResult(searches), proxy.errorCount }, { { UnknownQueue = 20 }, 0 })
				fixture.discardWarnings('no queue "dual"')
			end
		)

		local options = Fixture.withCustomQueue(WAITING_QUEUE_RULES)
		options.connector = connector
		test(`the accepted searches fit in a snapshot ({connector} connector)`, options, function(universe, fixture)
			local lobby, searches = fixture.startLobby(), {}
			local proxy = addProxy(universe, lobby)
			for index = 1, 36 do
				searches[index] = submitLargeSearch(lobby, 128)
				if index % 4 == 0 then
					fixture.syncWithBackend(lobby)
				end
			end
			local reason = if connector == "current" then "TooManyRequests" else "Overloaded"
			fixture.waitForState(searches[36], "Failed")
			proxy.dropLink()
			fixture.waitForMatchStart(fixture.addSearchingPlayers(lobby, "solo", 1))
			expect({ countByResult(searches), proxy.errorCount }, { { Searching = 20, [reason] = 16 }, 0 })

			-- A search that ends frees its bytes.
			searches[1]:cancel()
			fixture.waitForState(searches[1], "Canceled")
			local nextSearch = submitLargeSearch(lobby, 128)
			fixture.syncWithBackend(lobby)
			expect(nextSearch.state, "Searching")
			fixture.discardWarnings("would exceed 2621440 bytes")
		end)

		test(
			`of two connectors with one server id, one keeps its link and one warns ({connector} connector)`,
			{ connector = connector },
			function(universe, fixture)
				local identity = { jobId = "one-id", clockEpoch = 0 }
				local first, second = fixture.startLobby(identity), universe.startServer(LOBBY_PLACE_ID, identity)
				universe.expectWarningOrError("another connector is linked with the same server.id")
				local linked, rejected = first, second
				if not first.Muster.isConnected() then
					linked, rejected = second, first
				end
				local linkedProxy, rejectedProxy = addProxy(universe, linked), addProxy(universe, rejected)
				universe.waitUntil(function()
					return rejectedProxy.errorCount >= 2
				end)
				fixture.waitForMatchStart((fixture.addSearchingPlayers(linked, "duel", 2)))
				expect({ linkedProxy.linkCount, linkedProxy.errorCount, rejectedProxy.linkCount }, { 0, 0, 0 })
				expect(rejected.Muster.isConnected(), false)
				fixture.discardWarnings("nother connector is linked")
			end
		)
	end

	test("a connector warns if another with its server id has a later clock", function(universe, fixture)
		local lobby = fixture.startLobby({ jobId = "one-id", clockEpoch = 5000 })
		local proxy = addProxy(universe, lobby)
		universe.startServer(LOBBY_PLACE_ID, { jobId = "one-id", clockEpoch = 0 })
		universe.expectWarningOrError("Another connector is linked with this server's id")
		fixture.waitForMatchStart(fixture.addSearchingPlayers(lobby, "solo", 1))
		expect(proxy.linkCount, 0)
		fixture.discardWarnings("nother connector is linked")
	end)

	test("events that do not decode cause no rejected request", function(universe, fixture)
		-- The backend interprets this as Roblox's JSON encoding of infinity.
		local data = { x = { t = "numeric", v = "inf" } }
		for _, isLinked in { true, false } do
			local lobby = if isLinked then fixture.startLobby() else universe.startServer(LOBBY_PLACE_ID)
			local proxy, searches = addProxy(universe, lobby), {}
			for index = 1, 20 do
				searches[index] = lobby.Muster.search("solo", { { player = lobby.addPlayer(), data = data } })
			end
			fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "duel", 2)))
			expect({ countByResult(searches), proxy.errorCount }, { { InvalidRequest = 20 }, 0 })
		end
		fixture.discardWarnings("players[0].data.x must be a finite number")
	end)

	local WITH_QUEUE = Fixture.withCustomQueue(WAITING_QUEUE_RULES)
	test("behind a proxy's size limit, only the largest searches fail", WITH_QUEUE, function(universe, fixture)
		local lobby, searches = fixture.startLobby(), {}
		local proxy = addProxy(universe, lobby, 50000)
		local waitingPlayer = fixture.addSearchingPlayers(lobby, "duel", 1)
		for index = 1, 8 do
			searches[index] = submitLargeSearch(lobby, 10)
		end
		fixture.syncWithBackend(lobby)
		expect({ countByResult(searches), proxy.linkCount }, { { Searching = 8 }, 0 })

		proxy.dropLink()
		expect(searches[1].state, "Searching")
		expect({ searches[8].state, searches[8].reason }, { "Failed", "TooManyRequests" })
		expect(fixture.waitForState(submitLargeSearch(lobby, 64), "Failed").reason, "TooManyRequests")
		fixture.addSearchingPlayers(lobby, "duel", 1)
		fixture.waitForMatchStart(waitingPlayer)
		universe.expectWarningOrError("accept bodies of 4 MiB")
		fixture.discardWarnings("accept bodies of 4 MiB")
		fixture.discardWarnings("does not fit in the HTTP request size limit")
	end)

	test("sends count toward the limit on open requests", WITH_QUEUE, function(universe, fixture)
		local lobby = universe.startServer(LOBBY_PLACE_ID)
		local players = {}
		for index = 1, 100 do
			players[index] = lobby.addPlayer()
		end
		local portal, result = lobby.Muster.newTracker(), nil
		for _ = 1, 2000 do
			lobby.task.spawn(function()
				result = { portal:send(PORTAL_PLACE_ID, players) }
			end)
			if result then
				break
			end
		end
		expect(result, { false, "TooManyRequests" })
		universe.expectWarningOrError("Tracker:send failed: this server's open requests would exceed")
		lobby.crash()
		fixture.ignoreOutageWarnings()
	end)

	test("a snapshot has a send's data once, however many players it moves", function(universe, fixture)
		function universe.getTeleportResult()
			return "NoResult"
		end
		local lobby, players = fixture.startLobby(), {}
		for index = 1, 20 do
			players[index] = lobby.addPlayer()
		end
		local proxy, options = addProxy(universe, lobby, 40000), lobby.createInstance("TeleportOptions")
		options:SetTeleportData({ text = string.rep("x", 16000) })
		lobby.Muster.newTracker():send(PORTAL_PLACE_ID, players, options)
		proxy.dropLink()
		expect(proxy.errorCount, 0)
	end)

	test("repeated failures with long messages do not grow a snapshot", function(universe, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby, snapshot = fixture.startLobby(), nil
		local proxy, player = addProxy(universe, lobby), lobby.addPlayer()
		local forwardRequest = lobby.interceptRequest
		function lobby.interceptRequest(request)
			snapshot = Json.decode(request.body).snapshot or snapshot
			return forwardRequest(request)
		end
		lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { player })
		for _ = 1, 50 do
			universe.teleportCalls[1].completeTeleport(player, "IsTeleporting", string.rep("x", 100000))
		end
		fixture.syncWithBackend(lobby)
		proxy.dropLink()
		local messageSizes = {}
		for _, event in snapshot.events do
			if event.type == "teleport_init_failed" then
				table.insert(messageSizes, #event.message)
			end
		end
		expect({ messageSizes, proxy.errorCount }, { { 256 }, 0 })
	end)

	test("a snapshot has the failure that ended a call, not a later one", function(universe, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby, results = fixture.startLobby(), {}
		local proxy, player = addProxy(universe, lobby), lobby.addPlayer()
		local forwardRequest = lobby.interceptRequest
		function lobby.interceptRequest(request)
			local snapshot = Json.decode(request.body).snapshot
			for _, event in snapshot and snapshot.events or {} do
				table.insert(results, event.result)
			end
			return forwardRequest(request)
		end
		lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { player })
		for _, result in { "IsTeleporting", "Flooded", "IsTeleporting" } do
			universe.teleportCalls[1].completeTeleport(player, result, "")
		end
		proxy.dropLink()
		expect(results, { "Flooded" })
	end)
end
