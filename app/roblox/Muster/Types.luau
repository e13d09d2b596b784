--!strict
-- The types of the public API.

export type Connection = {
	Connected: boolean,
	Disconnect: (self: Connection) -> (),
}

export type Signal<T...> = {
	Connect: (self: Signal<T...>, listener: (T...) -> ()) -> Connection,
	Once: (self: Signal<T...>, listener: (T...) -> ()) -> Connection,
	Wait: (self: Signal<T...>) -> T...,
}

export type Settings = {
	url: string,
	studioUrl: string?,
	studioKey: string?,
	secretName: string?,
	lobbyPlaceId: number?,
	version: string?,
	searchAgain: boolean?,
}

-- Strings, finite numbers, booleans, and lists and dictionaries of them.
export type Data = { [string]: any }

-- Each value is a string, a number or a boolean, or a list of them.
export type Attributes = { [string]: any }

export type PartyMember = {
	player: Player,
	skill: number?,
	roles: { string }?, -- The roles that the player accepts; nil accepts any.
	avoid: { number }?, -- User ids.
	data: Data?,
}

-- Each element is a Player or a PartyMember. The element type is `any` because Luau rejects a {
-- Player } where a list of that union is expected.
export type Party = { any }

export type SearchState =
	"Searching"
	| "ReadyCheck"
	| "Canceling"
	| "Matched"
	| "Canceled"
	| "Expired"
	| "Failed"

-- Why a player came back to a lobby from a match.
export type ReturnReason =
	"Finished"
	| "Aborted"
	| "Interrupted"
	| "Replaced"
	| "Released"
	| "WrongServer"
	| "NoSeat"

export type SearchReason =
	"Requested"
	| "PlayerLeft"
	| "Superseded"
	| "ServerClosing"
	| "InvalidRequest"
	| "NoPlayers"
	| "UnknownQueue"
	| "CannotMatch"
	| "AlreadySearching"
	| "AlreadyTeleporting"
	| "InAMatch"
	| "Declined"
	| "NotReady"
	| "Overloaded"
	| "UniverseFull"
	| "Draining"
	| "TooManyRequests"
	| "TooManyRequeues"
	| "HeldBack"
	| "TeleportFailed"
	| "NoSeat"
	| "ClaimFailed"
	| "HandoffExpired"
	| ReturnReason -- An automatic search keeps the reason for the return.

export type HeldBy =
	"Nothing"
	| "Players"
	| "Skill"
	| "Attribute"
	| "Role"
	| "Avoid"
	| "PartySizes"
	| "Gathering"
	| "Paused"

export type Search = {
	queue: string?,
	players: { Player },
	state: SearchState,
	reason: SearchReason?,
	causedBy: number?, -- The user id of the party member whom `reason` refers to.
	detail: string?, -- An error message for the developer.
	matchId: string?,
	estimatedWait: number?, -- In seconds, as of the last StatusChanged.
	heldBy: HeldBy?,
	status: string?, -- Such as "3 more players needed".

	StateChanged: Signal<SearchState, SearchReason?>,
	StatusChanged: Signal<>,
	PlayerFailed: Signal<Player, SearchReason>, -- Matched, but not teleported or requeued.

	cancel: (self: Search) -> (),
	answerReadyCheck: (self: Search, player: Player, accept: boolean) -> (),
}

export type TeamMember = {
	player: Player?,
	userId: number?,
	party: string?,
	skill: number?,
	role: string?,
	data: Data?,
}

-- Each member of a team is a Player, a user id or a TeamMember.
export type Teams = { { any } }

export type MatchOptions = {
	data: Data?,
	minTeamSize: number?, -- The minimum arrivals per team for the match to start.
}

export type Seat = {
	userId: number,
	team: number, -- An index into the match's teams.
	party: string?,
	skill: number,
	role: string?,
	attributes: { [string]: { string } },
	data: Data,
}

export type Absence =
	"NoShow"
	| "Left"
	| "TeleportFailed"
	| "AlreadyTeleporting"
	| "WrongServer"
	| "MovedOn"
	| "HeldBack"
	| "Replaced"
	| "Released"
	| "Late" -- Replaced, and arrived afterwards.

export type EndReason = "Finished" | "Aborted" | "Interrupted" | "Abandoned"

export type Match = {
	id: string,
	queue: string?,
	version: string?, -- The version of the lobbies that formed the match.
	state: "Gathering" | "Started" | "Ended",
	teams: { { number } }, -- User ids.
	seats: { [number]: Seat }, -- By user id.
	absent: { [number]: Absence }, -- By user id: why the player is not in the match.
	picks: { [string]: string },
	data: Data,

	PlayerAdmitted: Signal<Player, Seat>,
	PlayerLeft: Signal<Player>, -- Follows PlayerAdmitted. The player may still have a seat.
	SeatLost: Signal<number, Absence>,
	RosterChanged: Signal<>,
	Started: Signal<{ Player }, { [number]: Absence }>,
	Ended: Signal<EndReason>,

	getPlayers: (self: Match) -> { Player },
	getParty: (self: Match, player: Player) -> { Player },
	waitForStart: (self: Match) -> boolean,
	start: (self: Match) -> (),
	finish: (self: Match, options: { sendHome: boolean? }?) -> (),
	sendHome: (self: Match, player: Player) -> (),
	releaseSeat: (self: Match, userId: number) -> (),
	openSeats: (self: Match) -> (),
	lockSeats: (self: Match) -> (),
}

-- Parameters of the test match that a match place creates when it runs by itself in Studio.
export type TestMatch = {
	players: number?,
	teams: number?,
	data: Data?,
}

export type Teleport = {
	purpose: "Match" | "Home" | "SendBack" | "Shutdown" | "Transit" | "Tracker",
	placeId: number,
}

export type FailureReason =
	"GameNotFound"
	| "GameEnded"
	| "GameFull"
	| "Unauthorized"
	| "TeleportFailed"
	| "TeleportTimedOut"
	| "HeldBack"

export type OnFailure = (
	player: Player,
	reason: FailureReason,
	result: string?,
	message: string?
) -> ()

export type Tracker = {
	send: (
		self: Tracker,
		placeId: number,
		players: { Player },
		options: TeleportOptions?,
		onFailure: OnFailure?,
		deadline: number?
	) -> (boolean, string?),
	isPending: (self: Tracker, player: Player) -> boolean,
	cancel: (self: Tracker, player: Player) -> (),
	destroy: (self: Tracker) -> (),
}

return table.freeze({})
