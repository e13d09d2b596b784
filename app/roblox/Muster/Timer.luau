--!strict
-- Destroying a Script stops every thread that its calls started, even inside a module. Destroying a
-- caller, such as a portal's Script, must not stop the link to the backend, so timers are started
-- from a thread that this module owns.

local delay: any = coroutine.wrap(function()
	while true do
		task.delay(coroutine.yield())
	end
end)
delay()

return table.freeze({ delay = delay :: (seconds: number, callback: () -> ()) -> () })
