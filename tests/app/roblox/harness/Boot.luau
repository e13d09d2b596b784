-- Provides `require` to the tests. Node adds every compiled source file before any test runs.

local sources = {}
local modules = { Sources = sources }
local globals = setmetatable({}, { __index = getfenv() })

function globals.require(name)
	modules[name] = modules[name] or setfenv(sources[`tests/app/roblox/{name}.luau`], globals)()
	return modules[name]
end

return function(action, ...)
	if action == "add" then
		local path, chunk = ...
		sources[path] = chunk
		return nil
	end
	return globals.require("harness/Runner")[action](...)
end
