--!strict
-- The state and dependencies that the connector's modules share for one game server.

local Link = require(script.Parent.Link)
local State = require(script.Parent.State)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

-- The Roblox engine calls, or their emulation in Studio. `teleportPlayers` and `reserveServer`
-- yield and may throw.
export type Engine = {
	teleportPlayers: (command: Wire.Message, players: { Player }, data: Types.Data) -> (),
	reserveServer: (placeId: number) -> (string, string),
	kickPlayer: (player: Player, message: string) -> (),
}

-- The game's teleport callbacks, and the functions that fire the signals of Muster.
export type Hooks = {
	prepareCallbacks: { (Player, Types.Teleport) -> ...any },
	firePlayerReturned: (Player, Types.ReturnReason) -> (),
	firePlayerStayed: (Player, string, Types.Teleport) -> (),
	fireTeleportStuck: (Player, Types.Teleport) -> (),
}

-- Tracks the match that a match server hosts.
export type Host = {
	handleCommand: (command: Wire.Message) -> (),
	handlePlayerLeft: (playerState: State.PlayerState) -> (),
	admitByRoster: (playerState: State.PlayerState) -> (), -- For use during an outage.
	isAwaitingArrivals: () -> boolean,
}

export type Context = {
	settings: Types.Settings,
	serverInfo: Wire.Message, -- Sent to the backend when a link opens.
	engine: Engine,
	hooks: Hooks,
	state: State.State,
	link: Link.Link,
	host: Host?,
	isStatusRequestScheduled: boolean?,
}

-- The interface of RobloxPlatform and StudioPlatform.
export type Platform = {
	getContext: (players: any) -> Context,
	host: (onMatch: (Types.Match) -> (), testMatch: Types.TestMatch?) -> (),
}

local Context = {}

function Context.isReservedServer(context: Context): boolean
	return context.serverInfo.private_server ~= "" and not context.serverInfo.vip
end

-- Returns true if the server is closing for moderation, when Roblox disables teleports.
function Context.isClosingForModeration(context: Context): boolean
	local closingEntry = context.state.persistentEvents.server_closing
	return closingEntry ~= nil and closingEntry.event.moderation == true
end

function Context.reportEvent(context: Context, event: Wire.Message, maxDelay: number?): Wire.Entry
	local entry = context.state:createEntry(event)
	context.link.enqueueEvent(entry, maxDelay or Wire.NO_DELAY)
	return entry
end

-- Reports `event`, and includes it in every snapshot until another event with the same `key`
-- replaces it. `key` defaults to the event's type.
function Context.reportPersistentEvent(context: Context, event: Wire.Message, key: string?)
	context.state.persistentEvents[key or event.type] = Context.reportEvent(context, event)
end

return table.freeze(Context)
