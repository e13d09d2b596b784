-- Runs the Luau connector for tests/bench/connector/differential.test.js, on a fake server in
-- virtual time. It turns the events of a trace step into engine events and calls of the public API.

local Json = require("fakes/Json")
local Scheduler = require("fakes/Scheduler")
local Universe = require("fakes/Universe")

local TOKEN_KEY = "__ChloeKernelTeleportAttempt"
local UNKNOWN_LINK_BODY = Json.encode({ error = { code = "unknown_link", message = "unknown link" } })

-- The backend's side of the link. It makes no decisions: the trace supplies the commands.
local function newStubBackend(task)
	local backend = { requests = {} }
	local isAvailable, session, batch, pendingPoll = true, nil, nil, nil

	local function completePoll(status, body)
		local poll = pendingPoll
		if poll then
			pendingPoll = nil
			task.defer(poll.thread, status, body)
		end
	end

	local function servePoll(request)
		batch = { link = batch.link, first = request.ack + 1, commands = {} }
		completePoll(200, Json.encode(batch))
		local poll = { thread = coroutine.running() }
		pendingPoll = poll
		task.delay(request.wait_ms / 1000, function()
			if pendingPoll == poll then
				completePoll(200, Json.encode(batch))
			end
		end)
		return coroutine.yield()
	end

	function backend.handleRequest(httpRequest)
		if not isAvailable then
			return nil, "ConnectFail"
		end
		local request = Json.decode(httpRequest.body)
		if httpRequest.path == "/v1/link" then
			completePoll(409, UNKNOWN_LINK_BODY)
			table.insert(backend.requests, httpRequest.body)
			session, batch = request.link, { link = request.link }
			return 200, Json.encode({ session = session, features = request.features })
		elseif request.session ~= session then
			return 409, UNKNOWN_LINK_BODY
		elseif httpRequest.path == "/v1/events" then
			table.insert(backend.requests, httpRequest.body)
			return 200, Json.encode({ ack = request.first + #request.events - 1 })
		end
		return servePoll(request)
	end

	function backend.setState(isNowAvailable, isLinkLost)
		isAvailable = isNowAvailable
		if not isAvailable then
			completePoll(nil, "ConnectFail")
		end
		if isLinkLost then
			session = nil
			completePoll(409, UNKNOWN_LINK_BODY)
		end
	end

	function backend.sendCommands(commands)
		if #commands > 0 then
			batch.commands = commands
			completePoll(200, Json.encode(batch))
		end
	end

	return backend
end

local function getUser(player)
	return tostring(player.UserId)
end

-- Records the engine calls in `host.outputs`, and blocks each until the trace completes it.
local function addEngine(host, handlers)
	local universe, server = host.universe, host.server
	local callsByToken, reservingThread = {}, nil

	local function waitForResult()
		local errorMessage = coroutine.yield()
		if errorMessage then
			error(errorMessage, 0)
		end
	end

	function universe.getTeleportResult()
		return "NoResult"
	end

	function universe.onTeleportCall(call)
		call.thread, callsByToken[call.data[TOKEN_KEY]] = coroutine.running(), call
		local users = {}
		for index, player in call.players do
			users[index] = getUser(player)
		end
		local options = { data = call.data }
		for property, value in call.destination do
			options[string.lower(string.gsub(property, "(%l)(%u)", "%1_%2"))] = value
		end
		host.recordOutput({ type = "teleport", place = tostring(call.placeId), users = users, options = options })
		waitForResult()
	end

	function universe.onReserve(placeId)
		reservingThread = coroutine.running()
		host.recordOutput({ type = "reserve", place = tostring(placeId) })
		waitForResult()
	end

	function handlers.player_joined(event)
		host.players[event.user] = server.addPlayer(tonumber(event.user), Json.decode(host.step.join_data))
	end

	function handlers.player_loaded(_, player)
		player.setPresence("Connected")
	end

	function handlers.player_left(_, player)
		server.removePlayer(player)
	end

	function handlers.call_returned(event)
		server.task.spawn(callsByToken[event.token].thread, event.message)
	end
	handlers.call_threw = handlers.call_returned

	function handlers.teleport_init_failed(event, player)
		local call = callsByToken[event.options.data[TOKEN_KEY]]
		call.placeId = tonumber(event.place)
		call.completeTeleport(player, event.result)
	end

	function handlers.server_reserved(event)
		server.task.spawn(reservingThread, event.message)
	end
	handlers.reserve_failed = handlers.server_reserved

	function handlers.server_closing(event)
		server.shutDown(if event.moderation then "Moderation" else nil)
	end

	function handlers.restart_scheduled()
		server.scheduleRestart()
	end
end

local function addTeleportApi(host, handlers)
	local Muster, server = host.Muster, host.server
	local trackers = {}

	Muster.bindToTeleport(function(player, teleport)
		local preparation = host.step.preparations[getUser(player)]
		host.recordOutput({ type = "prepare", user = getUser(player), purpose = teleport.purpose })
		if preparation.elapsed_ms > 0 then
			server.task.wait(preparation.elapsed_ms / 1000)
		end
		return not preparation.is_vetoed
	end)

	Muster.TeleportStuck:Connect(function(player)
		host.recordOutput({ type = "stuck", user = getUser(player) })
	end)

	local function getTracker(event)
		trackers[event.tracker] = trackers[event.tracker] or Muster.newTracker()
		return trackers[event.tracker]
	end

	function handlers.send_request(event)
		local function onFailure(player, reason, result, message)
			host.recordOutput({
				type = "send_failed",
				send = event.send,
				user = getUser(player),
				reason = reason,
				result = result,
				message = message,
			})
		end
		local options = server.createInstance("TeleportOptions")
		options.ForcePublicServer = event.options.force_public_server == true
		local deadline = event.expires_ms and event.expires_ms / 1000
		local isSent, reason =
			getTracker(event):send(tonumber(event.place), host.toPlayers(event.players), options, onFailure, deadline)
		local answer = if not isSent then reason elseif reason then "SentSome" else "Sent"
		host.recordOutput({ type = "send_answered", send = event.send, answer = answer })
	end

	function handlers.cancel_send(event, player)
		getTracker(event):cancel(player)
	end

	function handlers.destroy_tracker(event)
		getTracker(event):destroy()
	end
end

local function addSearchApi(host, handlers)
	local Muster = host.Muster

	Muster.PlayerReturned:Connect(function(player, reason)
		host.recordOutput({ type = "returned", user = getUser(player), reason = reason })
	end)

	function handlers.search_request(event)
		local party = {}
		for index, member in event.players do
			party[index] = { player = host.players[member.user], skill = member.skill }
		end
		local search = Muster.search(event.queue, party, event.attributes)
		if search.state == "Failed" then
			host.recordOutput({ type = "search_rejected", reason = search.reason, user = tostring(search.causedBy) })
		end
	end

	function handlers.handoff_request(event)
		local players = host.toPlayers(event.players)
		if event.rejoin then
			Muster.rejoin(players[1], event.match)
		else
			Muster.handOff(event.match, tonumber(event.place), { players })
		end
	end

	function handlers.cancel_search(_, player)
		local search = Muster.getSearch(player)
		if search then
			search:cancel()
		end
	end

	function handlers.ready_answer(event, player)
		local search = Muster.getSearch(player)
		if search then
			search:answerReadyCheck(player, event.accept)
		end
	end

	function handlers.ask_match(event, player)
		local matchId = Muster.findMatchAsync(player)
		host.server.task.wait() -- A departure also ends the call, before the Player is unparented.
		if player.Parent then
			host.recordOutput({ type = "match_found", user = event.user, match = matchId })
		end
	end
end

local function addMatchApi(host, handlers)
	host.Muster.host(function(match)
		local function recordRoster()
			host.recordOutput({ type = "roster", teams = match.teams })
		end
		recordRoster()
		match.RosterChanged:Connect(recordRoster)
		match.PlayerAdmitted:Connect(function(player, seat)
			host.recordOutput({ type = "admitted", user = getUser(player), team = seat.team })
		end)
		match.Started:Connect(function()
			host.recordOutput({ type = "started" })
		end)
		match.Ended:Connect(function(reason)
			-- Only the game's own call finishes a match.
			if reason ~= "Finished" then
				host.recordOutput({ type = "ended", reason = reason })
			end
		end)

		function handlers.start_match()
			match:start()
		end
		function handlers.end_match(event)
			match:finish({ sendHome = event.send_home })
		end
		function handlers.release_seat(event)
			match:releaseSeat(tonumber(event.user))
		end
		function handlers.set_seating(event)
			(if event.open then match.openSeats else match.lockSeats)(match)
		end
	end)
end

local function newHost(step)
	math.randomseed(step.seed)
	local description = step.opening.server
	local universe = Universe.new(step.signal_behavior, "key")
	universe.settings = { url = "https://muster.example.com", lobbyPlaceId = tonumber(description.lobby_place) }
	universe.isLoadingManual = true
	universe.placeScripts[tonumber(description.place)] = function() end
	local server = universe.startServer(tonumber(description.place), { privateServerId = description.private_server })
	server.isReserved = false -- Only the trace closes the server, even if it is empty.
	Scheduler.realTime += step.opening.clock_ms / 1000 - server.getClock()

	local host = { universe = universe, server = server, players = {}, outputs = {}, handlers = {} }
	host.backend = newStubBackend(universe.task)
	server.interceptRequest = host.backend.handleRequest
	host.Muster = server.requireMuster()

	function host.recordOutput(output)
		table.insert(host.outputs, output)
	end

	function host.toPlayers(playerRefs)
		local players = {}
		for index, playerRef in playerRefs do
			players[index] = host.players[playerRef.user]
		end
		return players
	end

	addEngine(host, host.handlers)
	addTeleportApi(host, host.handlers)
	addSearchApi(host, host.handlers)
	if description.hosts_matches then
		addMatchApi(host, host.handlers)
	end
	return host
end

local function advanceTime(universe, seconds)
	local endTime = Scheduler.realTime + seconds
	repeat
		local nextTime = Scheduler.realTime + universe.runDueTasks()
		Scheduler.realTime = math.min(nextTime, endTime)
	until nextTime > endTime
end

local host

local TraceDriver = {}

-- Takes a step as JSON, and returns what the connector did as JSON.
function TraceDriver.runStep(stepJson)
	local step = Json.decode(stepJson)
	host = if step.opening then newHost(step) else host
	host.step, host.outputs, host.backend.requests = step, {}, {}
	local universe, server = host.universe, host.server

	host.backend.setState(step.is_available, step.is_link_lost)
	for _, event in step.events do
		server.task.spawn(host.handlers[event.type], event, host.players[event.user])
		universe.runDueTasks()
	end
	host.backend.sendCommands(step.commands)
	advanceTime(universe, step.duration_ms / 1000)

	for userId, message in universe.kickMessages do
		host.recordOutput({ type = "kick", user = tostring(userId), message = message })
	end
	for _, player in server.getPlayers() do
		host.recordOutput({ type = "search_state", user = getUser(player), state = player:GetAttribute("MusterState") })
	end
	table.clear(universe.kickMessages)
	table.clear(universe.warnings) -- Outages and failed searches cause warnings.
	return Json.encode({
		requests = host.backend.requests,
		outputs = host.outputs,
		isClosed = server.isClosed == true,
		errors = universe.collectFailures(),
	})
end

return TraceDriver
