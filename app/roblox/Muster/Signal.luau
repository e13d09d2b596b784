--!strict
-- Works like an RBXScriptSignal, but passes tables by reference. A BindableEvent would copy them.

local Types = require(script.Parent.Types)

type Listener = (...any) -> ()

local Signal = {}

-- Returns the signal and the function that fires it. Each listener runs on its own thread, so one
-- that yields or throws does not block the others.
function Signal.new(): (any, Listener)
	local connections: { any } = {}
	local signal = {}

	local function disconnect(connection: Types.Connection)
		if connection.Connected then
			connection.Connected = false
			table.remove(connections, table.find(connections, connection))
		end
	end

	function signal.Connect(_: any, listener: Listener): Types.Connection
		assert(type(listener) == "function", "[Muster] A listener must be a function.")
		local connection: any = { Connected = true, Disconnect = disconnect, listener = listener }
		table.insert(connections, connection)
		return connection
	end

	function signal.Once(_: any, listener: Listener): Types.Connection
		local connection: any = signal:Connect(listener)
		function connection.listener(...)
			disconnect(connection)
			listener(...)
		end
		return connection
	end

	function signal.Wait(_: any): ...any
		local thread = coroutine.running()
		signal:Once(function(...)
			-- The game may have canceled the waiting thread.
			if coroutine.status(thread) == "suspended" then
				task.spawn(thread, ...)
			end
		end)
		return coroutine.yield()
	end

	local function fire(...: any)
		for _, connection in table.clone(connections) do
			if connection.Connected then
				task.spawn(connection.listener, ...)
			end
		end
	end

	return signal, fire
end

return table.freeze(Signal)
