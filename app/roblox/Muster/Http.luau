--!strict
-- Sends one request to the backend, and converts a failure to a diagnostic for the developer.

local HttpService = game:GetService("HttpService")
local RunService = game:GetService("RunService")

local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

export type Failure = {
	diagnostic: string,
	isTransient: boolean?, -- May resolve by itself, so the warning can be delayed.
	status: number?,
	errorResponse: Wire.Message?, -- The backend's code, message and field.
}

-- By request path, a field that every successful response from Muster contains.
local REQUIRED_RESPONSE_FIELDS: { [string]: string } =
	{ link = "session", poll = "commands", events = "ack" }

local SECURITY_MENU = "File > Experience Settings > Security"
local KEY_DESCRIPTION =
	"the contents of the universe's key file, such as muster-data/keys/default.key"

local function getStudioKey(settings: Types.Settings): string?
	return if RunService:IsStudio() then settings.studioKey else nil
end

local function describeKeyLocation(settings: Types.Settings): string
	if getStudioKey(settings) then
		return "studioKey in MusterSettings"
	end
	local secretStore = if RunService:IsStudio()
		then `{SECURITY_MENU} > Local Secrets`
		else "the experience's Secrets on the Creator Dashboard"
	return `the secret "{settings.secretName}" in {secretStore}`
end

local function getAuthorization(settings: Types.Settings): any
	local key = getStudioKey(settings)
	if key then
		return `Bearer {key}`
	end
	return HttpService:GetSecret(settings.secretName :: string):AddPrefix("Bearer ")
end

local function makeTransportFailure(errorMessage: string, url: string): Failure
	-- Match the error text, because HttpService.HttpEnabled is reportedly unreliable outside
	-- Studio.
	if string.find(errorMessage, "requests are not enabled") then
		return {
			diagnostic = `HTTP requests are disabled. Enable Allow HTTP Requests in {SECURITY_MENU}.`,
		}
	end
	return {
		diagnostic = `Cannot reach {url} ({errorMessage}). Check that muster serve is running, `
			.. "that this is its URL in MusterSettings, and that the secret's domain allows it.",
		isTransient = true,
	}
end

local function makeResponseFailure(
	status: number,
	body: Wire.Message,
	url: string,
	settings: Types.Settings
): Failure
	local errorResponse: any = type(body.error) == "table" and body.error
	local code = errorResponse and type(errorResponse.message) == "string" and errorResponse.code
	if status >= 500 or status == 429 then
		local cause = if code then `: {errorResponse.message}.` else ". Is muster serve running?"
		return { diagnostic = `{url} returned HTTP {status}{cause}`, isTransient = true }
	elseif status == 413 then
		return {
			diagnostic = `{url} rejected a request as too large (HTTP 413). Configure any proxy `
				.. "in front of muster serve to accept bodies of 4 MiB.",
			status = status,
		}
	elseif not code or code == "not_found" then
		return {
			diagnostic = `{url} did not return a Muster response (HTTP {status}). In MusterSettings, `
				.. "set the URL of muster serve, without /v1.",
			status = status,
		}
	end

	local diagnostic = `The backend rejected a request: {errorResponse.message}.`
	if status == 401 then
		local location = describeKeyLocation(settings)
		diagnostic = `The backend rejected the API key. Set {location} to {KEY_DESCRIPTION}.`
	elseif code == "stale_link" then
		diagnostic = "Another connector is linked with this server's id. Start one connector per "
			.. "server: requiring Muster in an Actor starts a second."
	elseif code == "protocol_mismatch" then
		diagnostic = "This connector and the backend use different protocol versions. Run the "
			.. "backend's muster init --update, and install the updated connector in this place."
	end
	return { diagnostic = diagnostic, status = status, errorResponse = errorResponse }
end

local Http = {}

function Http.post(
	settings: Types.Settings,
	path: string,
	request: Wire.Message,
	timeout: number
): (Wire.Message?, Failure?)
	local url = RunService:IsStudio() and settings.studioUrl or settings.url
	local json = HttpService:JSONEncode(request)

	local hasKey, bearer = pcall(getAuthorization, settings)
	if not hasKey then
		local location = describeKeyLocation(settings)
		return nil, { diagnostic = `The API key is missing. Set {location} to {KEY_DESCRIPTION}.` }
	end

	local hasResponse, response: any = pcall(function()
		return HttpService:RequestAsync({
			Url = `{url}/v1/{path}`,
			Method = "POST",
			Headers = { ["Authorization"] = bearer, ["Content-Type"] = "application/json" },
			Body = json,
			Timeout = timeout,
		} :: any)
	end)
	if not hasResponse then
		return nil, makeTransportFailure(tostring(response), url)
	end

	local _, decoded: any = pcall(HttpService.JSONDecode, HttpService, response.Body)
	local body: Wire.Message = if type(decoded) == "table" then decoded :: any else {}
	if response.Success and body[REQUIRED_RESPONSE_FIELDS[path]] ~= nil then
		return body, nil
	end
	return nil, makeResponseFailure(response.StatusCode, body, url, settings)
end

return table.freeze(Http)
