-- Runs one scenario at a time, each in a new fake universe. Node calls the functions of Runner.
-- Luau calls Node through `callNode`, and responses arrive through `Runner.deliverResponse`.

local Fixture = require("harness/Fixture")
local Json = require("fakes/Json")
local Scheduler = require("fakes/Scheduler")
local Sources = require("Sources")
local TraceDriver = require("harness/TraceDriver")
local Universe = require("fakes/Universe")

local scenarios = {}
for path in Sources do
	local file = string.match(path, "(scenarios/%w+)%.luau$")
	if file then
		require(file)(function(title, options, body)
			scenarios[title] = if body then table.clone(options) else {}
			scenarios[title].body = body or options
		end)
	end
end

local universe, waitingThreads, lastRequestId = nil, {}, 0

local Runner = { runTraceStep = TraceDriver.runStep }

function Runner.listScenarios()
	local summaries = {}
	for title, scenario in scenarios do
		table.insert(summaries, {
			title = title,
			config = Fixture.buildConfig(scenario.config),
			backend = scenario.backend,
			connector = scenario.connector,
		})
	end
	return Json.encode(summaries)
end

local function requestFromNode(action, ...)
	lastRequestId += 1
	waitingThreads[lastRequestId] = coroutine.running()
	callNode(action, lastRequestId, ...)
	return coroutine.yield()
end

function Runner.startScenario(title, signalBehavior, key)
	universe, waitingThreads = Universe.new(signalBehavior, key, requestFromNode), {}
	if scenarios[title].connector == "previous" then
		universe.connectorDirectory = "previous/app/roblox/Muster"
	end
	function universe.logDiagnostic(text)
		callNode("diagnostic", 0, text)
	end
	universe.task.defer(function()
		local ok, errorMessage = xpcall(scenarios[title].body, debug.traceback, universe, Fixture.new(universe))
		if not ok then
			universe.recordFailure(errorMessage)
		end
		universe.isClosed = true
		callNode("done", 0, table.concat(universe.collectFailures(), "\n"))
	end)
end

function Runner.deliverResponse(requestId, ...)
	universe.task.defer(waitingThreads[requestId], ...)
	waitingThreads[requestId] = nil
end

-- Returns the delay in seconds until the next call is due.
function Runner.runDueTasks(realTime)
	Scheduler.realTime = realTime
	return math.clamp(universe.runDueTasks(), 0, 1)
end

return Runner
