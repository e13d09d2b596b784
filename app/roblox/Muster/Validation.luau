--!strict
-- Validates the arguments that the game passes. Each check returns a copy of the value that is safe
-- to send to the backend, or throws an error that includes `name` but never the value.

local HttpService = game:GetService("HttpService")

local Wire = require(script.Parent.Wire)

local MAX_ID_BYTES = Wire.MAX_ID_BYTES
local MAX_DATA_DEPTH = 16
local MAX_EXACT_INTEGER = 2 ^ 53

local Validation = {}

function Validation.check(condition: any, name: string, message: string)
	if not condition then
		error(`{name} {message}`, 0)
	end
end

-- For a public function that throws on an invalid argument. The error names `functionName`, and has
-- the source location of that function's caller.
function Validation.checkArgument<T>(
	functionName: string,
	checkValue: (any, string) -> T,
	value: any,
	name: string
): T
	local ok, result = pcall(checkValue, value, name)
	if not ok then
		error(`[Muster] {functionName}: {result}.`, 3)
	end
	return result
end

function Validation.checkBoolean(value: any, name: string): boolean
	Validation.check(type(value) == "boolean", name, "must be a boolean")
	return value
end

function Validation.checkFunction(value: any, name: string): (...any) -> ...any
	Validation.check(type(value) == "function", name, "must be a function")
	return value
end

function Validation.isPlayer(value: any): boolean
	return typeof(value) == "Instance" and value:IsA("Player")
end

function Validation.checkPlayer(value: any, name: string): Player
	Validation.check(type(value) ~= "number", name, "must be a Player, not a user id")
	Validation.check(Validation.isPlayer(value), name, "must be a Player")
	return value
end

function Validation.checkId(value: any, name: string): string
	Validation.check(type(value) == "string" and utf8.len(value), name, "must be a UTF-8 string")
	Validation.check(
		#value >= 1 and #value <= MAX_ID_BYTES,
		name,
		`must have 1 to {MAX_ID_BYTES} bytes`
	)
	Validation.check(not string.find(value, "%c"), name, "must not have control characters")
	return value
end

function Validation.checkNumber(value: any, name: string, min: number, max: number): number
	local isInRange = type(value) == "number" and value >= min and value <= max
	Validation.check(isInRange, name, `must be a number from {min} to {max}`)
	return value
end

function Validation.checkInteger(value: any, name: string, min: number, max: number): number
	Validation.check(
		Validation.checkNumber(value, name, min, max) % 1 == 0,
		name,
		"must be an integer"
	)
	return value
end

function Validation.checkSkill(value: any, name: string): number
	return Validation.checkNumber(value, name, -1e9, 1e9)
end

function Validation.checkUserId(value: any, name: string): string
	return tostring(Validation.checkInteger(value, name, -MAX_EXACT_INTEGER, MAX_EXACT_INTEGER))
end

function Validation.checkPlaceId(value: any, name: string): string
	return tostring(Validation.checkInteger(value, name, 0, MAX_EXACT_INTEGER))
end

local function countKeys(value: { [any]: any }): number
	local count = 0
	for _ in pairs(value) do
		count += 1
	end
	return count
end

local function isList(value: any): boolean
	if type(value) ~= "table" then
		return false
	end
	for index = 1, countKeys(value) do
		if rawget(value, index) == nil then
			return false
		end
	end
	return true
end

function Validation.checkList<T>(
	value: any,
	name: string,
	maxLength: number,
	checkElement: (any, string) -> T
): { T }
	Validation.check(isList(value), name, "must be a list")
	Validation.check(#value <= maxLength, name, `must have at most {maxLength} entries`)
	local list: { T } = {}
	for index, element in ipairs(value) do
		list[index] = checkElement(element, `{name}[{index}]`)
	end
	return list
end

-- Validates a table of optional fields. A key that is not in `validators` is an error, so a
-- misspelled field is not ignored.
function Validation.checkFields(
	value: any,
	name: string,
	validators: { [string]: (any, string) -> any }
): { [string]: any }
	Validation.check(value == nil or type(value) == "table", name, "must be a table")
	local fields = {}
	for key, field in (value or {}) :: { [string]: any } do
		Validation.check(validators[key], `{name}.{key}`, "is not a known field")
		fields[key] = validators[key](field, `{name}.{key}`)
	end
	return fields
end

local function checkAttributeValue(value: any, name: string): any
	if type(value) == "number" then
		return Validation.checkNumber(value, name, -MAX_EXACT_INTEGER, MAX_EXACT_INTEGER)
	end
	return if type(value) == "boolean" then value else Validation.checkId(value, name)
end

function Validation.checkAttributes(value: any, name: string): { [string]: any }
	Validation.check(type(value) == "table", name, "must be a dictionary")
	Validation.check(countKeys(value) <= 16, name, "must have at most 16 entries")
	local attributes = {}
	for key, field in pairs(value) do
		local path = `{name}.{Validation.checkId(key, `each key of {name}`)}`
		attributes[key] = if type(field) == "table"
			then Validation.checkList(field, path, 64, checkAttributeValue)
			else checkAttributeValue(field, path)
	end
	return attributes
end

-- Returns a deep copy of `data`. Rejects any value that JSON encoding would silently drop or
-- change.
function Validation.checkData(data: any, dataName: string, maxBytes: number): { [string]: any }
	local sizeMessage = `must be at most {maxBytes} bytes as JSON`
	local valueCount = 0

	local function copyValue(value: any, name: string, depth: number): any
		valueCount += 1
		Validation.check(valueCount <= maxBytes, dataName, sizeMessage)
		if type(value) == "boolean" then
			return value
		elseif type(value) == "number" then
			return Validation.checkNumber(value, name, -MAX_EXACT_INTEGER, MAX_EXACT_INTEGER)
		elseif type(value) == "string" then
			Validation.check(utf8.len(value), name, "must be valid UTF-8")
			return value
		end
		Validation.check(
			type(value) == "table",
			name,
			`has type {typeof(value)}, which JSON does not support`
		)
		Validation.check(getmetatable(value) == nil, name, "must not have a metatable")
		Validation.check(
			depth <= MAX_DATA_DEPTH,
			dataName,
			`has a cycle, or more than {MAX_DATA_DEPTH} levels`
		)

		local isArray = depth > 1 and isList(value)
		local message = if depth > 1
			then "must be a list without gaps, or have only UTF-8 strings as keys"
			else "must have only UTF-8 strings as keys"
		local result = {}
		for key, field in pairs(value) do
			Validation.check(isArray or (type(key) == "string" and utf8.len(key)), name, message)
			local path = if isArray then `{name}[{key}]` else `{name}.{key}`
			result[key] = copyValue(field, path, depth + 1)
		end
		return result
	end

	Validation.check(type(data) == "table", dataName, "must be a dictionary")
	local result = copyValue(data, dataName, 1)
	Validation.check(#HttpService:JSONEncode(result) <= maxBytes, dataName, sizeMessage)
	return result
end

return table.freeze(Validation)
