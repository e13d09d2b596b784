--!strict
-- The platform adapter for a published game's server, which uses the real Roblox engine.

local TeleportService = game:GetService("TeleportService")

local Context = require(script.Parent.Context)
local OptionsCodec = require(script.Parent.OptionsCodec)
local Presence = require(script.Parent.Presence)
local Server = require(script.Parent.Server)
local Settings = require(script.Parent.Settings)
local Teleports = require(script.Parent.Teleports)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

local KNOWN_MATCHMAKING_TYPES = { "Default", "XboxOnly", "PlayStationOnly" }

local engine: Context.Engine = {
	teleportPlayers = function(command, players, data)
		local placeId = tonumber(command.place) :: number
		TeleportService:TeleportAsync(placeId, players, OptionsCodec.decode(command.options, data))
	end,
	reserveServer = function(placeId)
		return TeleportService:ReserveServerAsync(placeId)
	end,
	kickPlayer = function(player, message)
		player:Kick(message)
	end,
}

local function getEnumName(item: any): string?
	return if typeof(item) == "EnumItem" then item.Name else nil
end

-- Returns the matchmaking type and version to report. The backend rejects an unknown type, so such
-- a type extends the version instead, which also keeps its players apart from other types.
local function getTicketPool(version: string?): (string?, string?)
	local typeName = game.MatchmakingType.Name
	if table.find(KNOWN_MATCHMAKING_TYPES, typeName) then
		return typeName, version
	end
	return nil, Wire.truncateString(`{typeName}/{version or ""}`, Wire.MAX_ID_BYTES)
end

local RobloxPlatform = {}

function RobloxPlatform.isReservedServer(): boolean
	return game.PrivateServerId ~= "" and game.PrivateServerOwnerId == 0
end

function RobloxPlatform.start(settings: Types.Settings, hooks: Context.Hooks): Context.Platform
	local matchmakingType, version = getTicketPool(settings.version)
	local context = Server.start(settings, {
		id = game.JobId,
		place = tostring(game.PlaceId),
		private_server = game.PrivateServerId,
		vip = game.PrivateServerOwnerId ~= 0,
		matchmaking_type = matchmakingType,
		lobby_place = settings.lobbyPlaceId and tostring(settings.lobbyPlaceId),
		version = version,
	}, engine, hooks)
	local syncPlayers = Presence.watchPlayers({
		onJoin = function(player)
			Server.addPlayer(context, player, player:GetJoinData().TeleportData)
		end,
		onLoaded = function(player)
			Server.markPlayerLoaded(context, player)
		end,
		onLeave = function(player)
			Server.removePlayer(context, player)
		end,
	})

	TeleportService.TeleportInitFailed:Connect(function(player, result, message, placeId, options)
		local playerState = context.state:getPlayerState(player)
		if playerState then
			Teleports.handleInitFailed(context, playerState, {
				place = tostring(placeId),
				result = getEnumName(result) or "Failure",
				message = Wire.toUtf8String(message),
				options = OptionsCodec.encodeFailure(options),
			})
		end
	end)
	game.ServerRestartScheduled:Connect(function()
		Context.reportPersistentEvent(context, { type = "restart_scheduled" })
	end)
	game:BindToClose(function(reason)
		Server.close(context, getEnumName(reason) == "Moderation")
	end)

	return {
		getContext = function(players)
			syncPlayers(players)
			return context
		end,
		host = function(onMatch)
			if RobloxPlatform.isReservedServer() or Settings.isMatchPlace(settings) then
				Server.hostMatch(context, onMatch)
			end
		end,
	}
end

return table.freeze(RobloxPlatform)
