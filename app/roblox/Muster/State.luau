--!strict
-- This server's players, open requests and teleport calls. The backend rebuilds its searches,
-- retries and deadlines from a snapshot of this state.

local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Entry = Wire.Entry
type Message = Wire.Message

-- A snapshot must fit in 4 MiB and 8,000 events. The limits on open requests leave enough of both
-- for the joins, calls and persistent events of the 700 players that Roblox allows on a server.
local MAX_OPEN_REQUESTS = 2000
local MAX_OPEN_REQUEST_BYTES = 2.5 * 1024 * 1024
local MAX_SNAPSHOT_MESSAGE_BYTES = 256

-- Upper bounds on what a snapshot adds to a request's event: its ids, ages and cancellation, and
-- an element of `sent` per player.
local REQUEST_OVERHEAD_BYTES = 384
local PLAYER_OVERHEAD_BYTES = 56

-- A player's latest teleport command and its outcome.
export type Call = {
	command: Message,
	entries: { Entry },
	initFailureEntry: Entry?, -- The TeleportInitFailed that ended the call, or else the latest.
	isInFlight: boolean,
	failure: { reason: string?, result: string?, message: string? }?,
	isStuck: boolean?,
	isRevoked: boolean?, -- The seat that this call leads to no longer exists.
}

-- The state of one player from joining this server to leaving it, which the protocol calls a visit.
export type PlayerState = {
	player: Player,
	playerRef: Message, -- The user id and visit number.
	joinEntry: Entry,
	isLoading: boolean,
	hasLeft: boolean?,
	returnReason: Types.ReturnReason?, -- Why the player came here from a match.
	rosterEntry: Message?, -- Set once the player is admitted to the match.
	isAdmissionProvisional: boolean?, -- Admitted during an outage, and not yet confirmed.
	shouldReturnHome: boolean?,
	isExcludedFromShutdown: boolean?, -- The game vetoed this player's shutdown teleport.
	call: Call?,
	preparation: { command: Message, isRunning: boolean, rollbackReason: string? }?,
	ticket: Request?, -- The latest ticket, which may have ended.
	hasHadTicket: boolean?,
	matchQuery: { resolved: any, resolve: (matchId: string?) -> () }?, -- A pending findMatchAsync.
}

-- A search, a handoff or a Tracker:send call.
export type Request = {
	id: string,
	entry: Entry,
	byteCount: number, -- An upper bound on the request's size in a snapshot.
	playerStates: { PlayerState }, -- The players that are currently in the request.
	members: { [PlayerState]: Message }, -- A search's per-player fields, such as skill.
	dispatchedPlayers: { PlayerState }, -- The players named by its teleport commands.
	isAnswered: boolean, -- An answered request is removed when it has no players left.
	matchId: string?,
	cancelEntry: Entry?,
	readyCheckId: number?,
	owner: any, -- A SearchProgress for a ticket; otherwise a Send.
}

-- The local state of one Tracker:send call.
export type Send = {
	tracker: Types.Tracker,
	data: Types.Data,
	onFailure: Types.OnFailure?,
	answer: string?,
	runningCallCount: number,
	notifyWaiter: () -> (),
}

local State = {}
State.__index = State

type Fields = {
	playerStates: { [string]: PlayerState }, -- By user id.
	requests: { [string]: Request },
	persistentEvents: { [string]: Entry }, -- Included in every snapshot.
	sequence: number,
	visitCount: number,
}
export type State = typeof(setmetatable({} :: Fields, State))

function State.new(): State
	local fields: Fields =
		{ playerStates = {}, requests = {}, persistentEvents = {}, sequence = 0, visitCount = 0 }
	return setmetatable(fields, State)
end

function State.createEntry(self: State, event: Message): Entry
	self.sequence += 1
	return { event = event, sequence = self.sequence, createdAt = os.clock() }
end

-- Players

function State.addPlayer(self: State, player: Player, isLoading: boolean): PlayerState
	self.visitCount += 1
	local user, visit = tostring(player.UserId), self.visitCount
	local playerState: PlayerState = {
		player = player,
		playerRef = { user = user, visit = visit },
		joinEntry = self:createEntry({ type = "player_joined", user = user, visit = visit }),
		isLoading = isLoading,
	}
	self.playerStates[user] = playerState
	return playerState
end

function State.removePlayer(self: State, playerState: PlayerState)
	playerState.hasLeft = true
	self.playerStates[playerState.playerRef.user] = nil
	for _, request in self.requests do
		-- Keep the player in an unanswered request: the ticket may already be in a match, and only
		-- the backend's answer reveals that.
		if request.isAnswered then
			self:removeFromRequest(request, playerState)
		end
	end
end

function State.getPlayerState(self: State, player: Player): PlayerState?
	local playerState = self.playerStates[tostring(player.UserId)]
	return if playerState and playerState.player == player then playerState else nil
end

function State.findPlayerState(self: State, playerRef: Message): PlayerState?
	local playerState = self.playerStates[playerRef.user]
	return if playerState and playerState.playerRef.visit == playerRef.visit
		then playerState
		else nil
end

function State.findPlayerStates(self: State, playerRefs: { Message }?): { PlayerState }
	local playerStates: { PlayerState } = {}
	for _, playerRef in ipairs(playerRefs or {} :: { Message }) do
		local playerState = self:findPlayerState(playerRef)
		if playerState then
			table.insert(playerStates, playerState)
		end
	end
	return playerStates
end

-- Returns the players in join order.
function State.getAllPlayerStates(self: State): { PlayerState }
	local playerStates = {}
	for _, playerState in self.playerStates do
		table.insert(playerStates, playerState)
	end
	table.sort(playerStates, function(a: PlayerState, b: PlayerState)
		return a.playerRef.visit < b.playerRef.visit
	end)
	return playerStates
end

function State.hasLoadingPlayers(self: State): boolean
	for _, playerState in self.playerStates do
		if playerState.isLoading then
			return true
		end
	end
	return false
end

-- Returns true if a request is unanswered, or a player who must be teleported has no active call.
function State.expectsCommand(self: State, isHost: boolean): boolean
	local function hasNoActiveCall(playerState: PlayerState): boolean
		return not playerState.call or playerState.call.failure ~= nil
	end
	for _, request in self.requests do
		if not request.isAnswered then
			return true
		end
		for _, playerState in request.playerStates do
			if hasNoActiveCall(playerState) then
				return true
			end
		end
	end
	local isClosing = self.persistentEvents.server_closing ~= nil
	for _, playerState in self.playerStates do
		if
			(isClosing or playerState.shouldReturnHome or (isHost and not playerState.rosterEntry))
			and hasNoActiveCall(playerState)
		then
			return true
		end
	end
	return false
end

function State.toPlayerRefs(
	playerStates: { PlayerState },
	members: { [PlayerState]: Message }?
): { Message }
	local playerRefs: { Message } = {}
	for index, playerState in playerStates do
		playerRefs[index] = members and members[playerState] or playerState.playerRef
	end
	return playerRefs
end

function State.toPlayers(playerStates: { PlayerState }): { Player }
	local players = {}
	for index, playerState in playerStates do
		players[index] = playerState.player
	end
	return players
end

function State.addPlayerFields(playerState: PlayerState, event: Message): Message
	event.user, event.visit = playerState.playerRef.user, playerState.playerRef.visit
	return event
end

-- Requests

local function getRequestSize(
	event: Message,
	playerStates: { PlayerState },
	members: { [PlayerState]: Message }?
): number
	local completeEvent = table.clone(event)
	completeEvent.players = State.toPlayerRefs(playerStates, members)
	completeEvent.ticket, completeEvent.waited_ms = nil, nil -- A requeue must not grow the request.
	return Wire.getJsonSize(completeEvent)
		+ REQUEST_OVERHEAD_BYTES
		+ #playerStates * PLAYER_OVERHEAD_BYTES
end

-- Returns why a snapshot could not also hold this request, or nil if addRequest may be called.
function State.checkRequestLimits(
	self: State,
	event: Message,
	playerStates: { PlayerState },
	members: { [PlayerState]: Message }?
): string?
	local requestCount, byteCount = 1, getRequestSize(event, playerStates, members)
	for _, request in self.requests do
		requestCount, byteCount = requestCount + 1, byteCount + request.byteCount
	end
	if requestCount > MAX_OPEN_REQUESTS then
		return `this server has {MAX_OPEN_REQUESTS} open requests`
	elseif byteCount > MAX_OPEN_REQUEST_BYTES then
		return `this server's open requests would exceed {MAX_OPEN_REQUEST_BYTES} bytes of JSON`
	end
	return nil
end

function State.addRequest(
	self: State,
	event: Message,
	playerStates: { PlayerState },
	owner: any,
	members: { [PlayerState]: Message }?
): Request
	event.players = State.toPlayerRefs(playerStates, members)
	local request: Request = {
		id = event.ticket or event.send,
		entry = self:createEntry(event),
		byteCount = getRequestSize(event, playerStates, members),
		playerStates = table.clone(playerStates),
		members = members or {},
		dispatchedPlayers = {},
		isAnswered = false,
		owner = owner,
	}
	self.requests[request.id] = request
	return request
end

-- Marks `request` as answered, and removes its players that have left or are not in `playerStates`.
function State.markAnswered(self: State, request: Request, playerStates: { PlayerState })
	local remaining = {}
	for _, playerState in request.playerStates do
		if not playerState.hasLeft and table.find(playerStates, playerState) then
			table.insert(remaining, playerState)
		end
	end
	request.playerStates, request.isAnswered = remaining, true
	if #remaining == 0 then
		self.requests[request.id] = nil
	end
end

-- Returns true if the player was in `request`.
function State.removeFromRequest(self: State, request: Request, playerState: PlayerState): boolean
	local index = table.find(request.playerStates, playerState)
	if index then
		table.remove(request.playerStates, index)
	end
	if request.isAnswered and #request.playerStates == 0 then
		self.requests[request.id] = nil
	end
	return index ~= nil
end

function State.isInRequest(self: State, id: string, playerState: PlayerState): boolean
	local request = self.requests[id]
	return request ~= nil and table.find(request.playerStates, playerState) ~= nil
end

-- Returns the open Tracker:send call that `command` belongs to, or nil if there is none.
function State.findSend(self: State, command: Message): Send?
	local request = self.requests[command.send]
	return if request and request.entry.event.send then request.owner else nil
end

-- Returns the unanswered requests of `eventType`, oldest first.
function State.getUnansweredRequests(self: State, eventType: string): { Request }
	local requests: { Request } = {}
	for _, request in self.requests do
		if not request.isAnswered and request.entry.event.type == eventType then
			table.insert(requests, request)
		end
	end
	table.sort(requests, function(a: Request, b: Request)
		return a.entry.sequence < b.entry.sequence
	end)
	return requests
end

-- Returns the largest searches and handoffs, the newest first among equals, until their total size
-- reaches `byteCount`.
function State.getLargestTickets(self: State, byteCount: number): { Request }
	local tickets: { Request } = {}
	for _, request in self.requests do
		if request.entry.event.ticket then
			table.insert(tickets, request)
		end
	end
	table.sort(tickets, function(a: Request, b: Request)
		if a.byteCount ~= b.byteCount then
			return a.byteCount > b.byteCount
		end
		return a.entry.sequence > b.entry.sequence
	end)
	local ticketCount, totalBytes = 0, 0
	while ticketCount < #tickets and totalBytes < byteCount do
		ticketCount += 1
		totalBytes += tickets[ticketCount].byteCount
	end
	return table.move(tickets, 1, ticketCount, 1, {})
end

-- Snapshots

local function toSnapshotEvent(request: Request): Message
	local event = Wire.toEventWithAge(request.entry)
	event.players = State.toPlayerRefs(request.playerStates, request.members)
	event.sent = State.toPlayerRefs(request.dispatchedPlayers)
	event.match = request.matchId
	return event
end

function State.takeSnapshot(self: State, isHost: boolean): (Message, { Entry })
	local players, teleports = {}, {}
	local entries: { Entry } = {}
	local eventsByEntry: { [Entry]: Message } = {}

	local function includeEntry(entry: Entry?, event: Message?)
		if entry and not entry.isRejected and not eventsByEntry[entry] then
			eventsByEntry[entry] = event or Wire.toEventWithAge(entry)
			table.insert(entries, entry)
		end
	end

	for _, playerState in self:getAllPlayerStates() do
		local joinEvent = Wire.toEventWithAge(playerState.joinEntry)
		joinEvent.admitted = playerState.rosterEntry ~= nil
		joinEvent.loading = isHost and playerState.isLoading or nil
		table.insert(players, joinEvent)
		if playerState.call then
			local command = table.clone(playerState.call.command)
			command.players = { playerState.playerRef }
			if Wire.isFromGameTracker(command) then
				-- The send_request has the game's data. A copy per player could exceed the size limit.
				command.options = table.clone(command.options)
				command.options.data = { [Wire.TOKEN_KEY] = command.options.data[Wire.TOKEN_KEY] }
			end
			table.insert(teleports, command)
			for _, entry in playerState.call.entries do
				includeEntry(entry)
			end
			includeEntry(playerState.call.initFailureEntry)
		end
	end
	for _, request in self.requests do
		includeEntry(request.entry, toSnapshotEvent(request))
		includeEntry(request.cancelEntry)
	end
	for _, entry in self.persistentEvents do
		includeEntry(entry)
	end

	table.sort(entries, function(a: Entry, b: Entry)
		return a.sequence < b.sequence
	end)
	local events = {}
	for index, entry in entries do
		local event = eventsByEntry[entry]
		event.message = event.message
			and Wire.truncateString(event.message, MAX_SNAPSHOT_MESSAGE_BYTES)
		events[index] = event
	end
	return { players = players, teleports = teleports, events = events }, entries
end

return State
