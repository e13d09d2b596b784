-- A fake TeleportService. `universe.onTeleportCall` may delay a call or make it throw.
-- `universe.getTeleportResult` returns each player's outcome: nil for success, the name of a
-- TeleportResult for a failure, or "NoResult" to leave the teleport pending.

local HttpService = require("fakes/HttpService")
local Objects = require("fakes/Objects")

local MAX_PLAYERS_PER_CALL = 50
local DEFAULT_DESTINATION = {
	ReservedServerId = "",
	ReservedServerAccessCode = "",
	ServerInstanceId = "",
	VipServerId = "",
	ShouldReserveServer = false,
	ForcePublicServer = false,
}

local TeleportService = {}

function TeleportService.newOptions(server, destination, data)
	local members = table.clone(DEFAULT_DESTINATION)
	for property, value in destination or {} do
		members[property] = value
	end
	function members.SetTeleportData(_, value)
		data = Objects.deepCopy(value)
	end
	function members.GetTeleportData()
		return Objects.deepCopy(data)
	end
	return Objects.newInstance(server, "TeleportOptions", members)
end

local function isA(value, className)
	return Objects.typeof(value) == "Instance" and value:IsA(className)
end

local function checkCall(server, placeId, players, options)
	assert(server.closeReason ~= "Moderation", "Teleports are disabled")
	assert(type(placeId) == "number" and placeId >= 0, "Invalid placeId")
	assert(#players > 0, "Players empty")
	assert(#players <= MAX_PLAYERS_PER_CALL, "Too many players")
	for _, player in players do
		assert(isA(player, "Player") and player.Parent, "List of players instances is incorrect")
	end
	assert(options == nil or isA(options, "TeleportOptions"), "TeleportOptions not of correct type")
	local destination = {}
	for property, default in DEFAULT_DESTINATION do
		if options and options[property] ~= default then
			assert(next(destination) == nil, "Incompatible Parameters")
			destination[property] = options[property]
		end
	end
	return destination
end

function TeleportService.new(server)
	local universe = server.universe
	local TeleportInitFailed, fireInitFailed = Objects.newEvent(server)
	local hasPendingTeleport = setmetatable({}, { __mode = "k" })

	local function reserveServer(_, placeId)
		assert(not server.isStudio, "HTTP 403 (Forbidden)")
		server.task.wait()
		universe.onReserve(placeId)
		local code, id = `code-{HttpService.newGuid(nil, false)}`, HttpService.newGuid(nil, false)
		universe.reservations[code] = string.lower(id)
		universe.recordSecret(code)
		return code, universe.reservations[code]
	end

	local function completeTeleport(call, player, result, message)
		if result == "NoResult" or not player.Parent then
			return
		elseif not result then
			universe.transferPlayer(player, call)
			return
		elseif result ~= "IsTeleporting" then
			hasPendingTeleport[player] = nil
		end
		local options = TeleportService.newOptions(server, call.destination, call.data)
		fireInitFailed(
			player,
			Objects.newEnumItem(result),
			message or `Teleport result: {result}`,
			call.placeId,
			options
		)
	end

	local function teleportAsync(_, placeId, players, options)
		local isValid, destination = pcall(checkCall, server, placeId, players, options)
		if not isValid then
			universe.recordFailure(destination)
			error(destination, 0)
		end
		local call = {
			server = server,
			placeId = placeId,
			players = table.clone(players),
			destination = destination,
			data = options and options:GetTeleportData(),
		}
		function call.completeTeleport(player, result, message)
			completeTeleport(call, player, result, message)
		end
		for _, player in players do
			if hasPendingTeleport[player] then
				universe.recordFailure(`{player.Name} has two concurrent teleports`)
			end
			hasPendingTeleport[player] = true
		end
		universe.recordSecret(destination.ReservedServerId)
		table.insert(universe.teleportCalls, call)

		server.task.wait()
		local ok, errorMessage = pcall(universe.onTeleportCall, call)
		if not ok then
			for _, player in players do
				hasPendingTeleport[player] = nil
			end
			error(errorMessage, 0)
		end
		if destination.ShouldReserveServer then
			call.destination = { ReservedServerAccessCode = reserveServer(nil, placeId) }
		end
		for _, player in players do
			local isStudioVipTeleport = server.isStudio and destination.VipServerId
			local result = if isStudioVipTeleport then "Unauthorized" else universe.getTeleportResult(player, call)
			server.task.delay(0, call.completeTeleport, player, result)
		end
	end

	return Objects.newInstance(server, "TeleportService", {
		TeleportAsync = teleportAsync,
		ReserveServerAsync = reserveServer,
		TeleportInitFailed = TeleportInitFailed,
	})
end

return TeleportService
