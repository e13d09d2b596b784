-- The clock and thread scheduler of a fake universe. The clock follows real time, plus an offset
-- that a test can increase.

local FRAME_TIME = 1 / 60

local Scheduler = { realTime = 0 }

function Scheduler.new(onError)
	local scheduler = { clockOffset = 0 }
	local timers, deferred = {}, {}
	local scriptsByThread = setmetatable({}, { __mode = "k" }) -- The Script that started each thread.

	function scheduler.now()
		return Scheduler.realTime + scheduler.clockOffset
	end

	function scheduler.getNextTimer()
		local earliestIndex = nil
		for index, timer in timers do
			if not earliestIndex or timer.dueAt < timers[earliestIndex].dueAt then
				earliestIndex = index
			end
		end
		return if earliestIndex then timers[earliestIndex].dueAt else math.huge, earliestIndex
	end

	-- Runs `callback` as a Script that is destroyed when it first yields or returns.
	function scheduler.runAndDestroyScript(callback)
		local thread, script = coroutine.create(callback), {}
		scriptsByThread[thread] = script
		assert(coroutine.resume(thread))
		script.isDestroyed = true
	end

	-- Creates a fake of Roblox's task library. Its threads never resume once `owner.isClosed` is
	-- set.
	function scheduler.newTaskLibrary(owner)
		local task = {}

		local function toThread(callback)
			assert(type(callback) == "function" or type(callback) == "thread", "function or thread expected")
			if type(callback) == "thread" then
				return callback
			end
			local thread = coroutine.create(callback)
			scriptsByThread[thread] = scriptsByThread[coroutine.running()]
			return thread
		end

		function task.spawn(callback, ...)
			local thread = toThread(callback)
			assert(coroutine.status(thread) == "suspended", "cannot spawn non-suspended coroutine")
			if not owner.isClosed and not (scriptsByThread[thread] or {}).isDestroyed then
				local ok, errorMessage = coroutine.resume(thread, ...)
				if not ok then
					onError(debug.traceback(thread, tostring(errorMessage)))
				end
			end
			return thread
		end

		local function enqueueJob(queue, dueAt, callback, ...)
			local job = { dueAt = dueAt, thread = toThread(callback), arguments = table.pack(...), task = task }
			table.insert(queue, job)
			return job.thread
		end

		function task.defer(callback, ...)
			return enqueueJob(deferred, nil, callback, ...)
		end

		function task.delay(seconds, callback, ...)
			return enqueueJob(timers, scheduler.now() + math.max(seconds or 0, FRAME_TIME), callback, ...)
		end

		function task.wait(seconds)
			local startedAt = scheduler.now()
			task.delay(seconds, coroutine.running())
			coroutine.yield()
			return scheduler.now() - startedAt
		end

		function task.cancel(thread)
			coroutine.close(thread)
			for index = #timers, 1, -1 do
				if timers[index].thread == thread then
					table.remove(timers, index)
				end
			end
		end

		return task
	end

	-- Runs the next due job. Returns a falsy value if there is none.
	function scheduler.runNext()
		local job = table.remove(deferred, 1)
		if not job then
			local dueAt, index = scheduler.getNextTimer()
			job = dueAt <= scheduler.now() and table.remove(timers, index)
		end
		if job and coroutine.status(job.thread) ~= "dead" then
			job.task.spawn(job.thread, table.unpack(job.arguments, 1, job.arguments.n))
		end
		return job
	end

	return scheduler
end

return Scheduler
