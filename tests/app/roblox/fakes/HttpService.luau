-- A fake HttpService that enforces Roblox's limits. Only the test's own backend is reachable.

local Json = require("fakes/Json")
local Objects = require("fakes/Objects")

local MAX_REQUESTS_PER_MINUTE = 500
local MAX_STUDIO_REQUESTS_IN_FLIGHT = 3
local DEFAULT_TIMEOUT = 30
local BACKEND_ORIGINS = { ["https://muster.example.com"] = true, ["http://localhost:6878"] = true }
local REQUEST_FIELDS = { "Url", "Method", "Headers", "Body", "Compress", "Timeout" }

local function newSecret(text)
	return Objects.newDatatype("Secret", {
		AddPrefix = function(_, prefix)
			return newSecret(prefix .. text)
		end,
	}, text)
end

local function newGuid(_, inBraces)
	local guid = string.gsub("xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx", "x", function()
		return string.format("%X", math.random(0, 15))
	end)
	return if inBraces == false then guid else `\{{guid}}`
end

local function parseRequest(options)
	for field in options do
		assert(table.find(REQUEST_FIELDS, field), `Unknown request field {field}`)
	end
	local timeout = options.Timeout or DEFAULT_TIMEOUT
	assert(timeout % 1 == 0 and timeout > 0 and timeout <= DEFAULT_TIMEOUT, "Invalid Timeout")
	assert(options.Method == "POST" and type(options.Body) == "string", "Method must be POST and Body must be a string")
	local origin, path = string.match(options.Url, "^(https?://[^/]+)(.*)$")
	assert(origin, "HttpError: InvalidUrl")
	local authorization = options.Headers.Authorization
	return {
		origin = origin,
		path = path,
		body = options.Body,
		timeout = timeout,
		authorization = if type(authorization) == "string"
			then authorization
			else Objects.getInternalState(authorization),
	}
end

local HttpService = { newGuid = newGuid }

function HttpService.new(server)
	local universe = server.universe
	local recentRequestTimes, waitingThreads, inFlightCount = {}, {}, 0

	local function enforceRateLimit()
		while recentRequestTimes[1] and recentRequestTimes[1] <= universe.now() - 60 do
			table.remove(recentRequestTimes, 1)
		end
		assert(#recentRequestTimes < MAX_REQUESTS_PER_MINUTE, "Number of requests exceeded limit")
		table.insert(recentRequestTimes, universe.now())
		server.requestCount += 1
		server.peakRequestsPerMinute = math.max(server.peakRequestsPerMinute, #recentRequestTimes)
	end

	local function performRequest(request)
		local caller, isComplete = coroutine.running(), false
		local function completeRequest(...)
			if not isComplete then
				isComplete = true
				server.task.spawn(caller, ...)
			end
		end
		local timer = server.task.delay(request.timeout, completeRequest, nil, "Timedout")
		universe.task.defer(function()
			if BACKEND_ORIGINS[request.origin] then
				completeRequest((server.interceptRequest or universe.sendRequest)(request))
			else
				completeRequest(nil, "DnsResolve")
			end
		end)
		local status, body = coroutine.yield()
		if status then
			server.task.cancel(timer)
		end
		return status, body
	end

	local function requestAsync(_, options)
		if server.httpEnabled == false then
			error("HTTP requests are not enabled. Enable via Experience Settings", 0)
		end
		local request = parseRequest(options)
		enforceRateLimit()
		inFlightCount += 1
		if server.isStudio and inFlightCount > MAX_STUDIO_REQUESTS_IN_FLIGHT then
			table.insert(waitingThreads, coroutine.running())
			coroutine.yield()
		end
		local status, body = performRequest(request)
		inFlightCount -= 1
		if waitingThreads[1] then
			server.task.defer(table.remove(waitingThreads, 1))
		end
		if not status then
			error(`HttpError: {body}`, 0)
		end
		local isSuccess = status >= 200 and status < 300
		return {
			Success = isSuccess,
			StatusCode = status,
			StatusMessage = "",
			Headers = {},
			Body = body,
		}
	end

	return Objects.newInstance(server, "HttpService", {
		HttpEnabled = server.isStudio == true, -- Reportedly unreliable on live servers.
		RequestAsync = requestAsync,
		GenerateGUID = newGuid,
		JSONEncode = function(_, value)
			return Json.encode(value)
		end,
		JSONDecode = function(_, text)
			return Json.decode(text)
		end,
		GetSecret = function(_, name)
			return newSecret(server.secrets[name] or error("Can't find secret with given key", 0))
		end,
	})
end

return HttpService
