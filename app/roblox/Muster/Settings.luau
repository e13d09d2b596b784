--!strict
-- Reads and validates the game's MusterSettings module.

local Types = require(script.Parent.Types)
local Validation = require(script.Parent.Validation)

local function checkUrl(value: any, name: string): string
	local isUrl = type(value) == "string" and string.find(value, "^https?://[^/%s]")
	Validation.check(isUrl, name, 'must be a URL such as "https://muster.example.com"')
	return (string.gsub(value, "/+$", ""))
end

local function checkKey(value: any, name: string): string
	Validation.check(
		type(value) == "string" and string.find(value, "^%g+$"),
		name,
		"must be an API key, with no whitespace"
	)
	return value
end

local function isLocalhost(url: string?): boolean
	local host = string.match(url or "", "^https?://([^/:]+):?%d*$")
	return host == "localhost" or host == "127.0.0.1"
end

local function checkPlaceId(value: any, name: string): number
	return Validation.checkInteger(value, name, 1, 2 ^ 53)
end

local function checkSettings(value: any): Types.Settings
	local settings = Validation.checkFields(value, "MusterSettings", {
		url = checkUrl,
		studioUrl = checkUrl,
		studioKey = checkKey,
		secretName = Validation.checkId,
		lobbyPlaceId = checkPlaceId,
		version = Validation.checkId,
		searchAgain = Validation.checkBoolean,
	})
	Validation.check(settings.url, "MusterSettings.url", "is missing")
	settings.secretName = settings.secretName or "muster_key"
	-- Anyone who can open the place can read studioKey, so it must not be a production key.
	local isKeySafe = not settings.studioKey or isLocalhost(settings.studioUrl)
	Validation.check(isKeySafe, "MusterSettings.studioKey", "requires a studioUrl on localhost")
	return settings :: any
end

local Settings = {}

function Settings.read(parent: Instance): Types.Settings
	local module = parent:FindFirstChild("MusterSettings")
	if not module then
		error("[Muster] Add a ModuleScript named MusterSettings as a sibling of Muster.", 0)
	end
	local ok, result = pcall(checkSettings, (require :: any)(module))
	if not ok then
		error(`[Muster] {result}.`, 0)
	end
	return result
end

-- Any place other than the lobby is a match place, which admits only players who have a seat.
function Settings.isMatchPlace(settings: Types.Settings): boolean
	return settings.lobbyPlaceId ~= nil and settings.lobbyPlaceId ~= game.PlaceId
end

return table.freeze(Settings)
