-- A fake Roblox universe (experience): its servers, the teleports between them, and its connection
-- to the backend.

local GameServer = require("fakes/GameServer")
local Scheduler = require("fakes/Scheduler")

local WAIT_TIMEOUT = 45 -- In real seconds. Only a failing test reaches it.
local CONNECTOR_REQUESTS_PER_MINUTE_LIMIT = 120

local Universe = {}

local function addTimeControl(universe, scheduler)
	local waiters = {}

	-- Yields until `condition` returns a truthy value, and returns that value.
	function universe.waitUntil(condition)
		local waiter = {
			condition = condition,
			thread = coroutine.running(),
			deadline = Scheduler.realTime + WAIT_TIMEOUT,
		}
		table.insert(waiters, waiter)
		return coroutine.yield() or error("waitUntil timed out", 2)
	end

	local function resumeNext()
		for index, waiter in waiters do
			local ok, value = pcall(waiter.condition)
			if value or Scheduler.realTime >= waiter.deadline then
				table.remove(waiters, index)
				if not ok then
					universe.recordFailure(value)
				end
				universe.task.spawn(waiter.thread, ok and value)
				return true
			end
		end
		return false
	end

	-- Runs all due jobs and waiters. Returns the real seconds until the next timer.
	function universe.runDueTasks()
		repeat
			local madeProgress = scheduler.runNext() or resumeNext()
		until universe.isClosed or not madeProgress
		return scheduler.getNextTimer() - scheduler.now()
	end

	-- Advances the clock by `seconds`, one timer at a time. It pauses while the backend is
	-- processing a request.
	function universe.advanceTime(seconds)
		local target = scheduler.now() + seconds
		while scheduler.now() < target do
			universe.waitUntil(function()
				return universe.activeRequestCount == 0
			end)
			local increment = math.min(scheduler.getNextTimer(), target) - scheduler.now()
			scheduler.clockOffset += math.max(increment, 0) + 1e-6
		end
		universe.waitUntil(function()
			return universe.activeRequestCount == 0
		end)
	end
end

local function addBackend(universe, scheduler, requestFromNode)
	local function postRequest(request, body)
		local status, responseBody = requestFromNode("post", request.path, request.authorization, body)
		return if status > 0 then status else nil, responseBody
	end

	local function postTrackedRequest(request, body)
		universe.activeRequestCount += 1
		local status, responseBody = postRequest(request, body)
		universe.activeRequestCount -= 1
		return status, responseBody
	end

	-- Returns the HTTP status and body, or nil and the name of Roblox's HttpError.
	function universe.sendRequest(request)
		local waitMs = tonumber(string.match(request.body, '"wait_ms":(%d+)') or "")
		if not waitMs or universe.isBackendDown then
			return postTrackedRequest(request, request.body)
		end
		-- The backend times a long poll with its own clock. If the fake clock was advanced, a
		-- duplicate with wait_ms = 0 makes the backend complete the poll on time.
		local clockOffset, isAnswered = scheduler.clockOffset, false
		local timer = universe.task.delay(waitMs / 1000, function()
			if scheduler.clockOffset > clockOffset then
				universe.activeRequestCount += 1
				while not isAnswered and not universe.isBackendDown do
					postRequest(request, (string.gsub(request.body, '"wait_ms":%d+', '"wait_ms":0')))
				end
				universe.activeRequestCount -= 1
			end
		end)
		local status, responseBody = postRequest(request, request.body)
		isAnswered = true
		if scheduler.clockOffset == clockOffset then
			universe.task.cancel(timer)
		end
		return status, responseBody
	end

	function universe.killBackend()
		requestFromNode("kill")
		universe.isBackendDown = true
	end

	function universe.deleteStoredMatches()
		requestFromNode("deleteMatches")
	end

	function universe.startBackend()
		requestFromNode("start")
		universe.isBackendDown = false
	end
end

local function addServers(universe)
	local userCount = 0
	local vipOwnerIds, firstVipServers = {}, {} -- By VIP server id, and by user id.

	function universe.recordJoin(server, userId)
		if server.ownerId then
			vipOwnerIds[server.privateServerId] = server.ownerId
			firstVipServers[userId] = firstVipServers[userId] or server
		end
	end

	function universe.newUserId(isStudio)
		userCount += 1
		return if isStudio then -userCount else 9007199254000000 + userCount
	end

	-- Starts a server, and runs `universe.placeScripts[placeId]` on it.
	function universe.startServer(placeId, options)
		local fields = table.clone(options or {})
		fields.placeId, fields.settings = placeId, fields.settings or universe.settings
		local server = GameServer.new(universe, fields)
		table.insert(universe.servers, server)
		universe.placeScripts[placeId](server)
		return server
	end

	-- With no routing option, Roblox may return a single player to the VIP server that they joined.
	local function inferVipServerId(call)
		local vipServer = #call.players == 1 and not next(call.destination) and firstVipServers[call.players[1].UserId]
		return if vipServer and vipServer.placeId == call.placeId then vipServer.privateServerId else nil
	end

	local function findServer(call)
		local destination = call.destination
		local id = destination.ReservedServerId
			or destination.VipServerId
			or universe.reservations[destination.ReservedServerAccessCode]
			or inferVipServerId(call)
		for _, server in universe.servers do
			local isOpen = not (server.isClosing or server.isClosed)
			if isOpen and server.placeId == call.placeId and server.privateServerId == id then
				return server
			end
		end
		return universe.startServer(call.placeId, {
			privateServerId = id,
			ownerId = vipOwnerIds[id],
			isStudio = call.server.isStudio,
			isTeamTest = call.server.isTeamTest,
			matchmakingType = call.server.matchmakingType,
		})
	end

	-- Moves `player` to the destination of `call`. If that place has no script, the player only
	-- leaves.
	function universe.transferPlayer(player, call)
		call.server.removePlayer(player)
		if universe.placeScripts[call.placeId] then
			universe.task.delay(0, function()
				findServer(call).addPlayer(player.UserId, call.data)
			end)
		end
	end

	-- Returns the server that the user is currently on, and their Player on that server.
	function universe.locatePlayer(userPlayer)
		for _, server in universe.servers do
			for _, player in if server.isClosed then {} else server.getPlayers() do
				if player.UserId == userPlayer.UserId then
					return server, player
				end
			end
		end
		return nil, nil
	end
end

-- Invariants that are checked in every test.
local function addInvariantChecks(universe)
	local failures, secrets, publicValues = {}, {}, {}

	function universe.recordFailure(errorMessage)
		table.insert(failures, errorMessage)
	end

	function universe.recordSecret(secret)
		if secret and not universe.isLeakCheckDisabled then
			secrets[string.upper(secret)] = true
		end
	end

	function universe.recordPublicValue(value)
		if type(value) == "string" and not universe.isLeakCheckDisabled then
			publicValues[string.upper(value)] = true
		end
	end

	-- Waits for a warning or error that contains `text`, and removes it so that it does not fail
	-- the test.
	function universe.expectWarningOrError(text)
		return universe.waitUntil(function()
			for _, messages in { universe.warnings, failures } do
				for index, message in messages do
					if string.find(message, text, 1, true) then
						return table.remove(messages, index)
					end
				end
			end
			return nil
		end)
	end

	function universe.collectFailures()
		universe.recordSecret(universe.key)
		for text in publicValues do
			for secret in secrets do
				if string.find(text, secret, 1, true) then
					universe.recordFailure(
						`a key, reserved id or access code leaked into an attribute or the output: {text}`
					)
				end
			end
		end
		for _, server in universe.servers do
			if server.peakRequestsPerMinute >= CONNECTOR_REQUESTS_PER_MINUTE_LIMIT and not server.isStudio then
				universe.recordFailure(`a server made {server.peakRequestsPerMinute} requests in a minute`)
			end
		end
		return table.move(universe.warnings, 1, #universe.warnings, #failures + 1, failures)
	end
end

function Universe.new(signalBehavior, key, requestFromNode)
	local universe = {
		signalBehavior = signalBehavior,
		key = key,
		connectorDirectory = "app/roblox/Muster",
		isLoadingManual = false, -- If true, a player is loading until the test calls setPresence.
		placeScripts = {},
		servers = {},
		teleportCalls = {},
		kickMessages = {},
		warnings = {},
		reservations = {},
		dataStore = {},
		activeRequestCount = 0,
		onTeleportCall = function() end,
		onReserve = function() end,
		getTeleportResult = function() end,
	}
	addInvariantChecks(universe)
	local scheduler = Scheduler.new(universe.recordFailure)
	universe.now, universe.newTaskLibrary = scheduler.now, scheduler.newTaskLibrary
	universe.runAndDestroyScript = scheduler.runAndDestroyScript
	universe.task = scheduler.newTaskLibrary(universe)
	addTimeControl(universe, scheduler)
	addBackend(universe, scheduler, requestFromNode)
	addServers(universe)
	return universe
end

return Universe
