-- JSONEncode and JSONDecode, with Roblox's quirks: an empty table encodes as `[]`, a mixed table
-- loses its string keys, unsupported types encode as `null`, and `null` decodes to nil.

local Json = {}

local function escapeCharacter(character)
	return string.format("\\u%04x", string.byte(character))
end

local function encodeValue(value, depth)
	assert(depth < 200, "tables cannot be cyclic")
	if type(value) == "string" then
		assert(utf8.len(value), "Can't convert to JSON")
		return `"{string.gsub(value, '[%c"\\]', escapeCharacter)}"`
	elseif type(value) == "number" and value - value ~= 0 then
		return `\{"m":null,"t":"numeric","v":"{value}"}`
	elseif type(value) == "number" or type(value) == "boolean" then
		return tostring(value)
	elseif type(value) ~= "table" then
		return "null"
	end

	local parts = {}
	if #value > 0 or next(value) == nil then
		for index, element in ipairs(value) do
			parts[index] = encodeValue(element, depth + 1)
		end
		return `[{table.concat(parts, ",")}]`
	end
	for key, field in value do
		table.insert(parts, `{encodeValue(tostring(key), depth)}:{encodeValue(field, depth + 1)}`)
	end
	return `\{{table.concat(parts, ",")}}`
end

function Json.encode(value)
	return encodeValue(value, 0)
end

local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
local BOOLEANS = { ["true"] = true, ["false"] = false }
local PARSE_ERROR = "Can't parse JSON"

local function decodeString(text, position)
	local result = ""
	while true do
		local unescaped, delimiter, nextPosition = string.match(text, '^([^"\\]*)(.)()', position)
		result ..= assert(unescaped, PARSE_ERROR)
		if delimiter == '"' then
			return result, nextPosition
		end
		local character = string.sub(text, nextPosition, nextPosition)
		if character == "u" then
			result ..= utf8.char(tonumber(string.sub(text, nextPosition + 1, nextPosition + 4), 16))
			position = nextPosition + 5
		else
			result ..= ESCAPES[character] or character
			position = nextPosition + 1
		end
	end
end

local function decodeValue(text, startPosition)
	local delimiter, position = string.match(text, "^%s*(.)()", startPosition)
	if delimiter == '"' then
		return decodeString(text, position)
	elseif delimiter ~= "{" and delimiter ~= "[" then
		local literal, nextPosition = string.match(text, "^%s*([%w.+-]+)()", startPosition)
		assert(literal and (BOOLEANS[literal] ~= nil or literal == "null" or tonumber(literal)), PARSE_ERROR)
		return tonumber(literal) or BOOLEANS[literal], nextPosition
	end

	local result, count = {}, 0
	local positionAfterEmpty = string.match(text, "^%s*[%]}]()", position)
	if positionAfterEmpty then
		return result, positionAfterEmpty
	end
	repeat
		count += 1
		local key, separator = count, nil
		if delimiter == "{" then
			key, position = decodeValue(text, position)
			position = assert(string.match(text, "^%s*:()", position), PARSE_ERROR)
		end
		result[key], position = decodeValue(text, position)
		separator, position = string.match(text, "^%s*([,%]}])()", position)
	until assert(separator, PARSE_ERROR) ~= ","
	return result, position
end

function Json.decode(text)
	local value, nextPosition = decodeValue(text, 1)
	assert(not string.find(text, "%S", nextPosition), PARSE_ERROR)
	return value
end

return Json
