-- Feature negotiation, and a connector and a backend of different releases.

local Fixture = require("harness/Fixture")
local Json = require("fakes/Json")
local expect = require("harness/expect")

local LOBBY_PLACE_ID, PORTAL_PLACE_ID = Fixture.LOBBY_PLACE_ID, Fixture.PORTAL_PLACE_ID

-- In the order in which the previous release's backend finds them in a request.
local FEATURE_FIELDS = { "loading", "force_public_server", "moderation", "due_events", "lenient", "features" }

-- The fields whose values are the game's own dictionaries.
local IS_GAME_DATA = { data = true, attributes = true, picks = true }

local function makeRejection(code, field)
	return 400, Json.encode({ error = { code = code, message = `{field} is not known`, field = field } })
end

-- Adds a field to every object in `value`, as a later release might.
local function addFutureFields(value)
	for key, child in value do
		if type(child) == "table" and not IS_GAME_DATA[key] then
			addFutureFields(child)
		end
	end
	if #value == 0 and next(value) then
		value.future_field = { 1 }
	end
	return value
end

-- Inserts a message of an unknown type before each of `messages`. Message n becomes number 2n.
local function addFutureMessages(messages)
	for index = #messages, 1, -1 do
		table.insert(messages, index, { type = "future_message", ticket = messages[index].ticket })
	end
end

-- Returns a request handler that makes the backend look like a later release.
local function makeFutureBackend(universe)
	return function(request)
		assert(not string.find(request.body, "future_"), `the connector repeated an addition: {request.body}`)
		request.body = string.gsub(request.body, '"ack":(%d+)', function(ack)
			return `"ack":{tonumber(ack) // 2}`
		end)
		local status, body = universe.sendRequest(request)
		local response = addFutureFields(Json.decode(body))
		if response.commands then
			for _, command in response.commands do
				if command.type == "teleport_call" and not command.policy then
					command.policy = "future_policy"
				end
			end
			addFutureMessages(response.commands)
			response.first = 2 * response.first - 1
		end
		return status, Json.encode(response)
	end
end

-- Returns a request handler that makes the connector look like a later release that sends its
-- additions without negotiating them.
local function makeFutureConnector(universe)
	return function(request)
		local message = addFutureFields(Json.decode(request.body))
		if message.events then
			addFutureMessages(message.events)
			message.first = 2 * message.first - 1
		elseif message.snapshot then
			addFutureMessages(message.snapshot.events)
			table.insert(message.features, "future_feature")
		end
		message.due_events = message.due_events and 2 * message.due_events
		request.body = Json.encode(message)
		local status, body = universe.sendRequest(request)
		assert(status ~= 400, body)
		local response = Json.decode(body)
		for _, rejection in response.rejected_events or {} do
			assert(rejection.index % 2 == 0, rejection.message)
		end
		response.ack, response.rejected_events = response.ack and response.ack / 2, nil
		return status, Json.encode(response)
	end
end

-- Plays a duel, a rematch request and a portal trip, with a new link after each teleport command,
-- so that snapshots repeat those commands. `sendRequest` handles all requests.
local function playWithRelinks(universe, fixture, sendRequest)
	local repeatedCallCount = 0
	fixture.onServerStart(function(server)
		local lastBatch = ""
		function server.interceptRequest(request)
			if request.path ~= "/v1/poll" then
				repeatedCallCount += if string.find(request.body, "teleport_call") then 1 else 0
				return sendRequest(request)
			elseif string.find(lastBatch, "teleport_call") then
				lastBatch = ""
				return 409, '{"error":{"code":"unknown_link","message":"restarted"}}'
			end
			local status, body = sendRequest(request)
			lastBatch = body
			return status, body
		end
	end)

	-- A player who leaves is not matched.
	local lobby = fixture.startLobby()
	local leavingPlayer = lobby.addPlayer()
	local search = lobby.Muster.search("duel", { leavingPlayer })
	fixture.syncWithBackend(lobby)
	lobby.removePlayer(leavingPlayer)
	expect(fixture.waitForState(search, "Canceled").reason, "PlayerLeft")

	-- One teleport is pending during a new link, and is retried after it fails.
	fixture.queueTeleportResults("NoResult")
	local a, b = fixture.addSearchingPlayers(lobby, "duel", 2)
	universe.waitUntil(function()
		return repeatedCallCount > 0 and lobby.Muster.isConnected()
	end)
	local pendingCall = universe.teleportCalls[1]
	pendingCall.completeTeleport(pendingCall.players[1], "Failure")
	local matchServer, match = fixture.waitForMatchStart(a)
	expect(#match:getPlayers(), 2)

	-- A search from the match's server repeats the player's home from the roster.
	match:finish({ sendHome = false })
	local nextSearch = matchServer.Muster.search("duel", { (select(2, universe.locatePlayer(a))) })
	fixture.syncWithBackend(lobby)
	nextSearch:cancel()
	expect(fixture.waitForState(nextSearch, "Canceled").reason, "Requested")
	match:finish()
	fixture.waitForArrival(a, LOBBY_PLACE_ID)
	local _, returnedPlayer = fixture.waitForArrival(b, LOBBY_PLACE_ID)
	expect({ lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { returnedPlayer }) }, { true })
	fixture.waitForArrival(b, PORTAL_PLACE_ID)
end

-- Rejects a request that is beyond the base protocol, as the previous release's backend does.
local function sendToBaseProtocolBackend(universe, request)
	assert(not string.find(request.body, "player_loaded"), "an unsupported event was sent")
	for _, field in FEATURE_FIELDS do
		if string.find(request.body, `"{field}":`, 1, true) then
			return makeRejection("unknown_field", field)
		end
	end
	return universe.sendRequest(request)
end

-- Exercises each feature, and checks that only link requests are rejected.
local function playWithoutFeatures(universe, fixture, sendRequest)
	fixture.onServerStart(function(server)
		function server.interceptRequest(request)
			local status, body = sendRequest(request)
			if status == 400 and request.path ~= "/v1/link" then
				universe.recordFailure(body)
			end
			return status, body
		end
	end)
	universe.isLoadingManual = true
	local lobby = fixture.startLobby()
	local a, b = fixture.addSearchingPlayers(lobby, "duel", 2)
	local matchServer, match = fixture.waitForMatchStart(a)
	for _, player in matchServer.getPlayers() do
		player.setPresence("Connected")
	end
	match:releaseSeat(b.UserId)
	expect(fixture.waitForCount(matchServer.seatLostEvents, 1), { { b.UserId, "Released" } })
	local _, returnedPlayer = fixture.waitForArrival(b, LOBBY_PLACE_ID)

	fixture.queueTeleportResults("Failure")
	local options = lobby.createInstance("TeleportOptions")
	options.ForcePublicServer = true
	lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { returnedPlayer }, options)
	fixture.waitForArrival(b, PORTAL_PLACE_ID)
	local callCount = #universe.teleportCalls
	expect(universe.teleportCalls[callCount].destination, { ForcePublicServer = true })

	matchServer.shutDown("Moderation")
	universe.waitUntil(function()
		return matchServer.isClosed
	end)
	expect(#universe.teleportCalls, callCount)
end

return function(test)
	test("the connector works with a backend that has no features", function(universe, fixture)
		playWithoutFeatures(universe, fixture, function(request)
			return sendToBaseProtocolBackend(universe, request)
		end)
	end)

	test(
		"the connector works with the previous release's backend",
		{ backend = "previous" },
		function(universe, fixture)
			playWithoutFeatures(universe, fixture, universe.sendRequest)
		end
	)

	test("the additions of a later backend are ignored and never repeated", function(universe, fixture)
		playWithRelinks(universe, fixture, makeFutureBackend(universe))
	end)

	test("the additions of a later connector cause no other loss", function(universe, fixture)
		playWithRelinks(universe, fixture, makeFutureConnector(universe))
	end)

	test("every request of the connector is also valid without lenient decoding", function(universe, fixture)
		playWithRelinks(universe, fixture, function(request)
			request.body = string.gsub(request.body, "lenient_decoding", "disabled_feature")
			local status, body = universe.sendRequest(request)
			assert(status ~= 400, body)
			return status, body
		end)
	end)

	-- compatibility/record.js runs this scenario with the previous release's backend.
	test("the previous release's connector survives new links", { connector = "previous" }, function(universe, fixture)
		playWithRelinks(universe, fixture, universe.sendRequest)
	end)

	test(
		"the previous release's connector can repeat a later node's calls",
		{ connector = "previous" },
		function(universe, fixture)
			playWithRelinks(universe, fixture, function(request)
				local status, body = universe.sendRequest(request)
				assert(status ~= 400, body)
				return status, (string.gsub(body, '"type":"teleport_call"', '%0,"future_field":1'))
			end)
		end
	)

	test("a failover to a node without features loses no event", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player, options = lobby.addPlayer(), lobby.createInstance("TeleportOptions")
		options.ForcePublicServer = true
		function lobby.interceptRequest(request)
			if string.find(request.body, '"lenient":') and string.find(request.body, "force_public_server") then
				return makeRejection("unknown_field", "events[1].options.force_public_server")
			end
			return sendToBaseProtocolBackend(universe, request)
		end
		expect({ lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { player }, options) }, { true })
		expect(universe.teleportCalls[1].destination, { ForcePublicServer = true })
	end)

	-- A backoff after each of the rejections would outlast waitUntil.
	test("the connector does not back off after a node without features rejects an event", function(universe, fixture)
		local lobby, searches = universe.startServer(LOBBY_PLACE_ID), {}
		function lobby.interceptRequest(request)
			for index, event in Json.decode(request.body).events or {} do
				if event.queue == "dual" then
					return makeRejection("unknown_queue", `events[{index - 1}].queue`)
				end
			end
			return sendToBaseProtocolBackend(universe, request)
		end
		universe.waitUntil(lobby.Muster.isConnected)
		for index = 1, 16 do
			searches[index] = lobby.Muster.search("dual", { lobby.addPlayer() })
		end
		fixture.waitForMatchStart((fixture.addSearchingPlayers(lobby, "duel", 2)))
		expect({ searches[1].reason, searches[16].reason }, { "UnknownQueue", "UnknownQueue" })
		fixture.discardWarnings("queue is not known")
	end)

	test("a search with an unknown outcome fails", function(universe, fixture)
		local lobby = universe.startServer(LOBBY_PLACE_ID)
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			body = string.gsub(body, '"canceled"', '"future_outcome"')
			return status, (string.gsub(body, '"requested"', '"future_reason"'))
		end
		local search = lobby.Muster.search("duel", { lobby.addPlayer() })
		search:cancel()
		expect(fixture.waitForState(search, "Failed").reason, "FutureReason")
	end)

	test("each new link offers the features again", function(universe, fixture)
		local lobby, isUpgraded, features = universe.startServer(LOBBY_PLACE_ID), false, nil
		function lobby.interceptRequest(request)
			if not isUpgraded then
				return sendToBaseProtocolBackend(universe, request)
			elseif not features and request.path ~= "/v1/link" then
				return 409, '{"error":{"code":"unknown_link","message":"restarted"}}'
			end
			local status, body = universe.sendRequest(request)
			features = features or Json.decode(body).features
			return status, body
		end
		universe.waitUntil(lobby.Muster.isConnected)
		isUpgraded = true
		fixture.syncWithBackend(lobby)
		table.sort(features)
		expect(features, {
			"force_public_server",
			"lenient_decoding",
			"moderation",
			"ping",
			"presence",
			"returns",
			"seat_revocation",
		})
	end)

	test("an unknown command is ignored, even if it has a ticket", function(universe, fixture)
		local lobby, unknownCount = universe.startServer(LOBBY_PLACE_ID), 0
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			local rewrittenBody, count = string.gsub(body, '"search_status"', '"future_command"')
			unknownCount += count
			return status, rewrittenBody
		end
		local player = fixture.addSearchingPlayers(lobby, "duel", 1)
		universe.waitUntil(function()
			return unknownCount > 0
		end)
		fixture.addSearchingPlayers(lobby, "duel", 1)
		fixture.waitForMatchStart(player)
	end)

	test("a poll reports due events until the backend acknowledges them", function(universe)
		local lobby, isPostBlocked, polls = universe.startServer(LOBBY_PLACE_ID), true, {}
		function lobby.interceptRequest(request)
			if request.path == "/v1/poll" then
				table.insert(polls, Json.decode(request.body))
			elseif request.path == "/v1/events" then
				universe.waitUntil(function()
					return not isPostBlocked
				end)
			end
			return universe.sendRequest(request)
		end
		local function waitForDueEvents(sequence)
			universe.waitUntil(function()
				return #polls > 0 and polls[#polls].due_events == sequence
			end)
		end
		waitForDueEvents(nil)
		local player = lobby.addPlayer()
		lobby.Muster.search("solo", { player })
		waitForDueEvents(3) -- player_joined, search_request and ask_status.
		isPostBlocked = false
		waitForDueEvents(nil)
	end)

	local WITH_PREVIOUS_CONNECTOR = { connector = "previous", config = { ["handoff.arrival_deadline"] = '"6s"' } }
	test(
		"the previous release's connector works with this backend",
		WITH_PREVIOUS_CONNECTOR,
		function(universe, fixture)
			local lobby = fixture.startLobby()
			expect(lobby.Muster.PlayerReturned, nil)

			-- A requeue, then a match.
			fixture.queueTeleportResults("Unauthorized")
			local soloPlayer = lobby.addPlayer()
			local states = Fixture.recordSignal(lobby.Muster.search("solo", { soloPlayer }).StateChanged)
			local matchServer, match = fixture.waitForMatchStart(soloPlayer)
			expect(states, { { "Matched" }, { "Searching", "TeleportFailed" }, { "Matched" } })

			-- A send-back, then the return home.
			fixture.waitForArrival(matchServer.addPlayer(), LOBBY_PLACE_ID)
			match:finish()
			fixture.waitForArrival(soloPlayer, LOBBY_PLACE_ID)

			-- An aborted match, for which a current connector gets seat_revoked and resume_search.
			local absentPlayer, player = fixture.addSearchingPlayers(lobby, "duel", 2)
			function universe.getTeleportResult(teleportedPlayer)
				return if teleportedPlayer == absentPlayer then "NoResult" else nil
			end
			expect(select(2, fixture.waitForMatch(player)):waitForStart(), false)
			local _, returnedPlayer = fixture.waitForArrival(player, LOBBY_PLACE_ID)
			fixture.syncWithBackend(lobby)
			lobby.Muster.search("solo", { returnedPlayer })
			fixture.waitForMatchStart(returnedPlayer)
		end
	)
end
