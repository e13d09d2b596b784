--!strict
-- Constants and conversions of the wire protocol. Muster's docs/protocol.md lists the fields of
-- each event and command.

local HttpService = game:GetService("HttpService")

export type Message = { [string]: any }

-- An event and its metadata, retained until the backend acknowledges it.
export type Entry = {
	event: Message,
	sequence: number, -- A snapshot lists events in their original order.
	createdAt: number,
	isRejected: boolean?,
}

local MAX_MESSAGE_BYTES = 1024 -- The backend discards the rest.

local EVENTS_WITH_AGE: { [string]: boolean } = {
	player_joined = true,
	search_request = true,
	handoff_request = true,
	server_closing = true,
}

local Wire = {
	PROTOCOL = 1,
	TOKEN_KEY = "__ChloeKernelTeleportAttempt",
	RETURN_KEY = "__MusterReturn",
	MAX_ID_BYTES = 128,
	MAX_PLAYERS_PER_CALL = 50,

	-- The maximum delay in seconds before an event is sent, which lets later events share its
	-- request.
	NO_DELAY = 0,
	SHORT_DELAY = 1,
	LONG_DELAY = 10,
}

function Wire.newId(): string
	return HttpService:GenerateGUID(false)
end

function Wire.toMilliseconds(seconds: number): number
	return math.floor(seconds * 1000)
end

function Wire.getClockMs(): number
	return Wire.toMilliseconds(os.clock())
end

function Wire.getJsonSize(message: Message): number
	return #HttpService:JSONEncode(message)
end

function Wire.toEventWithAge(entry: Entry): Message
	local event = table.clone(entry.event)
	if EVENTS_WITH_AGE[event.type] then
		event.age_ms = Wire.toMilliseconds(os.clock() - entry.createdAt)
	end
	return event
end

-- Converts "player_left" to "PlayerLeft". Types.luau lists the resulting names.
function Wire.toPascalCase(code: string): any
	return (string.gsub(`_{code}`, "_(%l)", string.upper))
end

-- Returns the longest prefix of `text` that has at most `maxBytes` and splits no UTF-8 character.
function Wire.truncateString(text: string, maxBytes: number): string
	if #text <= maxBytes then
		return text
	end
	local firstExcludedByte = utf8.offset(text, 0, maxBytes + 1) :: number
	return string.sub(text, 1, firstExcludedByte - 1)
end

-- Converts an error message. Invalid UTF-8 would make JSONEncode throw, and an unbounded length
-- could exceed the request size limit. Either would also block every later event.
function Wire.toUtf8String(message: unknown): string
	local text = tostring(message)
	return if utf8.len(text)
		then Wire.truncateString(text, MAX_MESSAGE_BYTES)
		else "(message is not valid UTF-8)"
end

function Wire.isFromGameTracker(command: Message): boolean
	return string.sub(command.tracker, 1, 7) ~= "muster."
end

return table.freeze(Wire)
