--!strict
-- Converts TeleportOptions to and from their wire format.

local Types = require(script.Parent.Types)
local Validation = require(script.Parent.Validation)
local Wire = require(script.Parent.Wire)

local MAX_DATA_BYTES = 16384

local DESTINATION_PROPERTIES: { [string]: string } = {
	reserved_server_id = "ReservedServerId",
	reserved_server_access_code = "ReservedServerAccessCode",
	server_instance_id = "ServerInstanceId",
	vip_server_id = "VipServerId",
	should_reserve_server = "ShouldReserveServer",
	force_public_server = "ForcePublicServer",
}

local function getDestination(options: any): Wire.Message
	local destination = {}
	for field, property in DESTINATION_PROPERTIES do
		local value = options[property]
		if value and value ~= "" then
			destination[field] = value
		end
	end
	return destination
end

local OptionsCodec = {}

-- Returns the destination and a copy of the teleport data. Throws if `options` is invalid.
function OptionsCodec.encode(options: any): (Wire.Message, Types.Data)
	if options == nil then
		return {}, {}
	end
	local isOptions = typeof(options) == "Instance" and options:IsA("TeleportOptions")
	Validation.check(isOptions, "options", "must be a TeleportOptions")

	local destination = getDestination(options)
	local field, value = next(destination)
	Validation.check(
		next(destination, field) == nil,
		"options",
		"must specify at most one destination"
	)
	if field and value ~= true then
		Validation.checkId(value, `options.{DESTINATION_PROPERTIES[field]}`)
	end
	local data = options:GetTeleportData()
	return destination,
		if data == nil then {} else Validation.checkData(data, "TeleportData", MAX_DATA_BYTES)
end

-- `options` is in wire format.
function OptionsCodec.hasDestination(options: Wire.Message): boolean
	for field in DESTINATION_PROPERTIES do
		if options[field] then
			return true
		end
	end
	return false
end

function OptionsCodec.decode(destination: Wire.Message, data: Types.Data): TeleportOptions
	local options = Instance.new("TeleportOptions")
	for field, property in DESTINATION_PROPERTIES do
		if destination[field] then
			(options :: any)[property] = destination[field]
		end
	end
	options:SetTeleportData(data)
	return options
end

-- Encodes the `options` of a TeleportInitFailed event without validation: they come from Roblox,
-- and may belong to a teleport that Muster did not start.
function OptionsCodec.encodeFailure(options: TeleportOptions?): Wire.Message
	local data: any = options and options:GetTeleportData()
	local token = type(data) == "table" and rawget(data :: any, Wire.TOKEN_KEY)
	local encoded: Wire.Message = if options then getDestination(options) else {}
	encoded.data = { [Wire.TOKEN_KEY] = token }
	return encoded
end

return table.freeze(OptionsCodec)
