--!strict
-- The platform adapter for Studio. A server that a Studio teleport starts cannot find its match,
-- because its PrivateServerId is empty (Test) or unrelated to the reserved id (Team Test). This
-- module therefore emulates the lobby and every match server. Each match has its own link to the
-- backend, and a teleport moves players from one link to another.

local Players = game:GetService("Players")

local Context = require(script.Parent.Context)
local Preparation = require(script.Parent.Preparation)
local Presence = require(script.Parent.Presence)
local RequestBuilder = require(script.Parent.RequestBuilder)
local SearchProgress = require(script.Parent.SearchProgress)
local Server = require(script.Parent.Server)
local Settings = require(script.Parent.Settings)
local Tickets = require(script.Parent.Tickets)
local Types = require(script.Parent.Types)
local Validation = require(script.Parent.Validation)
local Wire = require(script.Parent.Wire)

type Context = Context.Context

local PURPOSE_PHRASES: { [string]: string } =
	{ Match = "to their match in", Home = "home to", SendBack = "back to" }

local function logMessage(message: string)
	print(`[Muster] Studio: {message}`)
end

local function logTeleport(teleport: Types.Teleport, players: { Player })
	local names = {}
	for index, player in players do
		names[index] = player.Name
	end
	local phrase = PURPOSE_PHRASES[teleport.purpose] or "to"
	logMessage(
		`a live server would teleport {table.concat(names, ", ")} {phrase} place {teleport.placeId}.`
	)
end

local function runDefaultMatch(match: Types.Match)
	if match:waitForStart() then
		logMessage(
			"the match would start now. No script in this place calls Muster.host, so it ends here."
		)
		match:finish()
	end
end

-- Returns the first Player in `value` (a party or a list of teams), searching up to `depth` levels.
local function findPlayer(value: any, depth: number): Player?
	if Validation.isPlayer(value) then
		return value
	end
	for _, element in pairs(if type(value) == "table" and depth > 0 then value else {}) do
		local player = findPlayer(element, depth - 1)
		if player then
			return player
		end
	end
	return nil
end

local function makeTestMatch(getContext: (any) -> Context, testMatch: Types.TestMatch)
	local teamCount = testMatch.teams or 1
	local requiredCount = math.max(testMatch.players or 1, teamCount)
	logMessage(
		`this is not the lobby place, so a test match starts with the first {requiredCount} player(s).`
	)
	while #Players:GetPlayers() < requiredCount do
		Players.PlayerAdded:Wait()
	end
	local teams: { { Player } } = {}
	for index, player in Players:GetPlayers() do
		local team = (index - 1) % teamCount + 1
		teams[team] = teams[team] or {}
		table.insert(teams[team], player)
	end
	local options = { data = testMatch.data }
	Tickets.submitRequest(
		getContext(teams),
		RequestBuilder.buildHandoff,
		Wire.newId(),
		game.PlaceId,
		teams,
		options
	)
end

local StudioPlatform = {}

function StudioPlatform.start(settings: Types.Settings, hooks: Context.Hooks): Context.Platform
	local version = Wire.newId() -- Unique, so two Studio sessions never share a match.
	local lobby: Context
	local matchServers: { [string]: Context } = {} -- By reserved server id.
	local serversByPlayer: { [Player]: Context } = {}
	local onMatch: (Types.Match) -> () = runDefaultMatch
	local engine = {} :: Context.Engine

	local function startServer(place: string, reservedId: string): Context
		return Server.start(settings, {
			id = Wire.newId(),
			place = place,
			private_server = reservedId,
			lobby_place = tostring(settings.lobbyPlaceId or game.PlaceId),
			version = version,
			studio = true,
		}, engine, hooks)
	end

	local function removePlayer(player: Player)
		local server = serversByPlayer[player]
		serversByPlayer[player] = nil
		if not server then
			return
		end
		Server.removePlayer(server, player)
		if server ~= lobby and next(server.state.playerStates) == nil then
			matchServers[server.serverInfo.private_server] = nil
			task.spawn(Server.close, server)
		end
	end

	local function addPlayer(player: Player, server: Context, teleportData: Types.Data?)
		serversByPlayer[player] = server
		Server.addPlayer(server, player, teleportData)
	end

	local function getDestinationServer(command: Wire.Message?): Context
		if not command or command.tracker ~= "muster.match" then
			return lobby
		end
		local id = command.options.reserved_server_id or command.options.reserved_server_access_code
		if not matchServers[id] then
			matchServers[id] = startServer(command.place, id)
			Server.hostMatch(matchServers[id], onMatch)
		end
		return matchServers[id]
	end

	local function movePlayer(player: Player, command: Wire.Message?)
		local playerState = serversByPlayer[player]
			and serversByPlayer[player].state:getPlayerState(player)
		if playerState then
			removePlayer(player)
			SearchProgress.setPlayerAttributes(player, nil, nil)
			addPlayer(player, getDestinationServer(command), command and command.options.data)
			Preparation.rollBack(hooks, playerState, command and command.send or "", "Studio")
		end
	end

	function engine.teleportPlayers(command: Wire.Message, players: { Player }, _: Types.Data)
		logTeleport(Preparation.toTeleportInfo(command), players)
		for _, player in players do
			task.defer(movePlayer, player, command)
		end
	end

	function engine.reserveServer(_: number): (string, string)
		local id = Wire.newId()
		return id, id
	end

	function engine.kickPlayer(player: Player, message: string)
		logMessage(`a live server would kick {player.Name}: {message}`)
		movePlayer(player, nil)
	end

	lobby = startServer(tostring(game.PlaceId), "")
	local syncPlayers = Presence.watchPlayers({
		onJoin = function(player)
			addPlayer(player, lobby)
		end,
		onLoaded = function(player)
			Server.markPlayerLoaded(serversByPlayer[player] or lobby, player)
		end,
		onLeave = removePlayer,
	})

	game:BindToClose(function()
		for player in table.clone(serversByPlayer) do
			removePlayer(player)
		end
		Server.close(lobby)
	end)

	local function getContext(players: any): Context
		syncPlayers(players)
		local player = findPlayer(players, 3)
		return player and serversByPlayer[player] or lobby
	end

	return {
		getContext = getContext,
		host = function(callback, testMatch)
			onMatch = callback
			if Settings.isMatchPlace(settings) then
				task.spawn(makeTestMatch, getContext, testMatch or {})
			else
				logMessage(
					"the match script runs here once a search finds a match. If this place has no "
						.. "lobby, set lobbyPlaceId in MusterSettings to get a test match instead."
				)
			end
		end,
	}
end

return table.freeze(StudioPlatform)
