--!strict
-- The Roblox connector of Muster, a matchmaking backend. It reports events to the backend and
-- executes the backend's commands. Requiring this module connects the server, using the sibling
-- module MusterSettings, and enables soft shutdown. See docs/roblox.md in Muster's repository.

local RunService = game:GetService("RunService")

assert(
	RunService:IsServer(),
	"[Muster] Require Muster from a server Script. Clients read Player attributes."
)

local Context = require(script.Context)
local RequestBuilder = require(script.RequestBuilder)
local RobloxPlatform = require(script.RobloxPlatform)
local Settings = require(script.Settings)
local Signal = require(script.Signal)
local StudioPlatform = require(script.StudioPlatform)
local Tickets = require(script.Tickets)
local Trackers = require(script.Trackers)
local Types = require(script.Types)
local Validation = require(script.Validation)
local Wire = require(script.Wire)

export type Absence = Types.Absence
export type Attributes = Types.Attributes
export type Data = Types.Data
export type EndReason = Types.EndReason
export type FailureReason = Types.FailureReason
export type HeldBy = Types.HeldBy
export type Match = Types.Match
export type MatchOptions = Types.MatchOptions
export type OnFailure = Types.OnFailure
export type Party = Types.Party
export type PartyMember = Types.PartyMember
export type ReturnReason = Types.ReturnReason
export type Search = Types.Search
export type SearchReason = Types.SearchReason
export type SearchState = Types.SearchState
export type Seat = Types.Seat
export type TeamMember = Types.TeamMember
export type Teams = Types.Teams
export type Teleport = Types.Teleport
export type TestMatch = Types.TestMatch
export type Tracker = Types.Tracker

local PlayerReturned: Types.Signal<Player, ReturnReason>, firePlayerReturned = Signal.new()
local PlayerStayed: Types.Signal<Player, string, Teleport>, firePlayerStayed = Signal.new()
local TeleportStuck: Types.Signal<Player, Teleport>, fireTeleportStuck = Signal.new()
local hooks: Context.Hooks = {
	prepareCallbacks = {},
	firePlayerReturned = firePlayerReturned,
	firePlayerStayed = firePlayerStayed,
	fireTeleportStuck = fireTeleportStuck,
}

local settings = Settings.read(script.Parent)
local platform: Context.Platform = if RunService:IsStudio()
	then StudioPlatform.start(settings, hooks)
	else RobloxPlatform.start(settings, hooks)
local getContext = platform.getContext
local isHosting = false

local Muster = {
	-- Fires on a lobby with the reason when a player comes back from a match. Use the reason only
	-- for display: it may come from teleport data, which a client can replay.
	PlayerReturned = PlayerReturned,
	-- Fires with the reason when a player who was prepared for a teleport remains on this server.
	PlayerStayed = PlayerStayed,
	-- Fires when a teleport's deadline passes with no result from Roblox. The player may still
	-- leave.
	TeleportStuck = TeleportStuck,
}

-- Searches `queue` for a match for `party`, and teleports the party to it.
function Muster.search(queue: string, party: Party, attributes: Attributes?): Search
	return Tickets.submitRequest(
		getContext(party),
		RequestBuilder.buildSearch,
		queue,
		party,
		attributes
	)
end

-- Returns the active search or handoff of `player`, including an automatic search, or nil.
function Muster.getSearch(player: Player): Search?
	Validation.checkArgument("Muster.getSearch", Validation.checkPlayer, player, "player")
	local context = getContext(player)
	local playerState = context.state:getPlayerState(player)
	return playerState and Tickets.getSearch(context, playerState)
end

-- Teleports this server's players to a match from an external matchmaker. Every server that has
-- some of the match's players calls this with the same `matchId` and `teams`.
function Muster.handOff(
	matchId: string,
	placeId: number,
	teams: Teams,
	options: MatchOptions?
): Search
	return Tickets.submitRequest(
		getContext(teams),
		RequestBuilder.buildHandoff,
		matchId,
		placeId,
		teams,
		options
	)
end

-- Creates a match for exactly the players in `teams`, without a queue.
function Muster.createMatch(placeId: number, teams: Teams, options: MatchOptions?): Search
	return Muster.handOff(Wire.newId(), placeId, teams, options)
end

-- Yields. Returns the id of the match in which `player` has a seat. Returns nil if there is none or
-- the backend is unavailable.
function Muster.findMatchAsync(player: Player): string?
	Validation.checkArgument("Muster.findMatchAsync", Validation.checkPlayer, player, "player")
	local context = getContext(player)
	local playerState = context.state:getPlayerState(player)
	return playerState and Tickets.findMatch(context, playerState)
end

function Muster.rejoin(player: Player, matchId: string): Search
	return Tickets.submitRequest(getContext(player), RequestBuilder.buildRejoin, player, matchId)
end

-- Restricts a match server to the players on its roster, and calls `onMatch` with the match. Does
-- nothing on a lobby server, so one place can serve as both.
function Muster.host(onMatch: (match: Match) -> (), testMatch: TestMatch?)
	Validation.checkArgument("Muster.host", Validation.checkFunction, onMatch, "onMatch")
	Validation.checkArgument("Muster.host", RequestBuilder.checkTestMatch, testMatch, "testMatch")
	Validation.check(not isHosting, "[Muster] Muster.host", "must be called only once on a server")
	isHosting = true
	platform.host(onMatch, testMatch)
end

-- Returns true on a match server, and on the transit server used for a lobby's soft shutdown.
-- Returns false in Studio, where Team Test gives every server a PrivateServerId.
function Muster.isReservedServer(): boolean
	return not RunService:IsStudio() and RobloxPlatform.isReservedServer()
end

function Muster.isConnected(): boolean
	return getContext(nil).link.isConnected()
end

-- Creates a tracker for the game's own teleports, which ensures that they never overlap a match or
-- shutdown teleport.
function Muster.newTracker(): Tracker
	return Trackers.new(getContext)
end

-- Registers `prepare` to run before each player's teleport, whatever its purpose. It may yield
-- until the preparation timeout. Returning false vetoes that player's teleport.
function Muster.bindToTeleport(prepare: (player: Player, teleport: Teleport) -> ...any)
	Validation.checkArgument("Muster.bindToTeleport", Validation.checkFunction, prepare, "prepare")
	table.insert(hooks.prepareCallbacks, prepare)
end

return table.freeze(Muster)
