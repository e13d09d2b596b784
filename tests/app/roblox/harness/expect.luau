-- expect(actual, expected) throws unless the values are deeply equal.

local Objects = require("fakes/Objects")

local function isDeepEqual(a, b)
	if a == b or type(a) ~= "table" or type(b) ~= "table" then
		return a == b
	end
	for key, value in a do
		if not isDeepEqual(value, b[key]) then
			return false
		end
	end
	for key in b do
		if a[key] == nil then
			return false
		end
	end
	return true
end

local function formatValue(value)
	if type(value) ~= "table" then
		return if Objects.typeof(value) == "Instance" then value.Name else tostring(value)
	end
	local fields = {}
	for key, field in value do
		table.insert(fields, `{key} = {formatValue(field)}`)
	end
	return `\{ {table.concat(fields, ", ")} }`
end

return function(actual, expected)
	if not isDeepEqual(actual, expected) then
		error(`expected {formatValue(expected)}, but got {formatValue(actual)}`, 2)
	end
end
