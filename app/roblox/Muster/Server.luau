--!strict
-- The lifecycle of one game server: tracks its players and dispatches each backend command to its
-- handler.

local Context = require(script.Parent.Context)
local Fallback = require(script.Parent.Fallback)
local Host = require(script.Parent.Host)
local Link = require(script.Parent.Link)
local Presence = require(script.Parent.Presence)
local Returns = require(script.Parent.Returns)
local State = require(script.Parent.State)
local Teleports = require(script.Parent.Teleports)
local Tickets = require(script.Parent.Tickets)
local Trackers = require(script.Parent.Trackers)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type PlayerState = State.PlayerState

local SHUTDOWN_TIMEOUT = 29 -- Roblox allows BindToClose callbacks 30 s.

-- The reason with which a ticket fails, by the error code of its rejected event.
local REJECTION_REASONS: { [string]: string } =
	{ unknown_queue = "unknown_queue", body_too_large = "too_many_requests" }

local function handleReserveCall(context: Context, command: Message)
	local ok, code, id = pcall(context.engine.reserveServer, tonumber(command.place) :: number)
	local event: Message = if ok
		then { type = "server_reserved", reserved_id = id, access_code = code }
		else {
			type = "reserve_failed",
			number = command.number,
			message = Wire.toUtf8String(code),
		}
	event.match = command.match
	Context.reportEvent(context, event)
end

local function handleKickPlayer(context: Context, playerState: PlayerState, command: Message)
	context.engine.kickPlayer(playerState.player, command.message or "")
end

local TICKET_HANDLERS: { [string]: (Context, State.Request, Message) -> () } = {
	search_ended = Tickets.handleSearchEnded,
	search_again = Tickets.handleSearchAgain,
	search_status = Tickets.handleSearchStatus,
	handoff_failed = Tickets.handleHandoffFailed,
	ready_check = Tickets.handleReadyCheck,
	ready_check_off = Tickets.handleReadyCheckOff,
}

local PLAYER_HANDLERS: { [string]: (Context, PlayerState, Message) -> () } = {
	teleport_failed = Teleports.handleFailed,
	teleport_stuck = Teleports.handleStuck,
	seat_revoked = Teleports.handleSeatRevoked,
	player_returned = Returns.handlePlayerReturned,
	running_match = Tickets.resolveMatchQuery,
	kick_player = handleKickPlayer,
}

local SERVER_HANDLERS: { [string]: (Context, Message) -> () } = {
	teleport_call = Trackers.handleTeleportCall,
	send_answered = Trackers.handleSendAnswered,
	reserve_call = handleReserveCall,
	resume_search = Returns.handleResumeSearch,
}

-- Ignores a command that has no handler: a ping, which needs only the next poll's ack, or a command
-- of a newer backend.
local function executeCommand(context: Context, command: Message)
	if context.host then
		context.host.handleCommand(command)
	end
	local ticket = context.state.requests[command.ticket]
	local playerState = context.state:findPlayerState(command)
	if ticket and TICKET_HANDLERS[command.type] then
		TICKET_HANDLERS[command.type](context, ticket, command)
	elseif playerState and PLAYER_HANDLERS[command.type] then
		PLAYER_HANDLERS[command.type](context, playerState, command)
	elseif SERVER_HANDLERS[command.type] then
		SERVER_HANDLERS[command.type](context, command)
	end
end

-- Fails only the request that `entry` belongs to.
local function handleRejectedEvent(context: Context, entry: Wire.Entry, errorResponse: Message)
	local errorMessage = string.gsub(errorResponse.message, "^.-events%[%d+%]%.?", "", 1)
	local request = context.state.requests[entry.event.send or entry.event.ticket or ""]
	if not request or request.entry ~= entry then
		warn(`[Muster] The backend rejected {entry.event.type}: {errorMessage}.`)
	elseif entry.event.send then
		warn(`[Muster] Tracker:send failed: {errorMessage}.`)
		Trackers.handleSendAnswered(
			context,
			{ send = request.id, answer = `InvalidRequest: {errorMessage}` }
		)
	else
		local reason = REJECTION_REASONS[errorResponse.code] or "invalid_request"
		Tickets.handleSearchEnded(
			context,
			request,
			{ outcome = "failed", reason = reason, detail = errorMessage }
		)
	end
end

local function isLobby(context: Context): boolean
	return not (context.host or Context.isReservedServer(context))
end

-- Returns true on a lobby that is not closing. There, nothing depends on the join and leave events
-- of a player who has no request.
local function canDelayPresenceEvents(context: Context): boolean
	return isLobby(context) and not context.state.persistentEvents.server_closing
end

local function removePlayerState(context: Context, playerState: PlayerState)
	local state = context.state
	local hasOpenTicket = playerState.ticket
		and state:isInRequest(playerState.ticket.id, playerState)
	local maxDelay = if playerState.call and not state.persistentEvents.server_closing
		then Wire.SHORT_DELAY
		elseif canDelayPresenceEvents(context) and not hasOpenTicket then Wire.LONG_DELAY
		else Wire.NO_DELAY
	state:removePlayer(playerState)
	Context.reportEvent(
		context,
		State.addPlayerFields(playerState, { type = "player_left" }),
		maxDelay
	)
	if context.host then
		context.host.handlePlayerLeft(playerState)
	end
	Tickets.resolveMatchQuery(context, playerState, {})
end

local function hasPlayersToEvict(context: Context): boolean
	for _, playerState in context.state.playerStates do
		if not playerState.isExcludedFromShutdown then
			return true
		end
	end
	return false
end

local Server = {}

function Server.start(
	settings: Types.Settings,
	serverInfo: Message,
	engine: Context.Engine,
	hooks: Context.Hooks
): Context
	local state, link = State.new(), Link.new(settings, serverInfo)
	local context: Context = {
		settings = settings,
		serverInfo = serverInfo,
		engine = engine,
		hooks = hooks,
		state = state,
		link = link,
	}
	link.start({
		takeSnapshot = function()
			return state:takeSnapshot(context.host ~= nil)
		end,
		getLargestEntries = function(byteCount)
			local entries = {}
			for index, ticket in state:getLargestTickets(byteCount) do
				entries[index] = ticket.entry
			end
			return entries
		end,
		onOpened = function()
			for _, ticket in state:getUnansweredRequests("search_request") do
				Tickets.handleReadyCheckOff(context, ticket, {})
			end
		end,
		executeCommand = function(command)
			executeCommand(context, command)
		end,
		expectsCommand = function()
			local host = context.host
			return state:expectsCommand(host ~= nil) or (host ~= nil and host.isAwaitingArrivals())
		end,
		onEventRejected = function(entry, errorResponse)
			handleRejectedEvent(context, entry, errorResponse)
		end,
		onBackendUnavailable = function()
			Fallback.run(context, executeCommand)
		end,
	})
	return context
end

function Server.addPlayer(context: Context, player: Player, teleportData: any)
	local previousState = context.state.playerStates[tostring(player.UserId)]
	if previousState then
		removePlayerState(context, previousState)
	end
	local playerState = context.state:addPlayer(player, Presence.isLoading(player))
	playerState.joinEntry.event.loading = context.host and playerState.isLoading or nil
	local returnReason: Types.ReturnReason? = if isLobby(context)
		then Returns.readReason(teleportData)
		else nil
	-- The backend can resume a search only after it learns of the join.
	local mayResumeSearch = returnReason ~= nil and returnReason ~= "Finished"
	local canDelay = canDelayPresenceEvents(context) and not mayResumeSearch
	context.link.enqueueEvent(
		playerState.joinEntry,
		if canDelay then Wire.LONG_DELAY else Wire.NO_DELAY
	)
	if returnReason then
		Returns.publishReason(context, playerState, returnReason)
	end
end

function Server.markPlayerLoaded(context: Context, player: Player)
	local playerState = context.state:getPlayerState(player)
	if not playerState or not playerState.isLoading then
		return
	end
	playerState.isLoading = false
	if context.host then
		-- Only the last player's event can start the match, so the others share requests.
		local maxDelay = if context.state:hasLoadingPlayers()
			then Wire.SHORT_DELAY
			else Wire.NO_DELAY
		local event = State.addPlayerFields(playerState, { type = "player_loaded" })
		Context.reportEvent(context, event, maxDelay)
	end
end

function Server.removePlayer(context: Context, player: Player)
	local playerState = context.state:getPlayerState(player)
	if playerState then
		removePlayerState(context, playerState)
	end
end

function Server.hostMatch(context: Context, onMatch: (Types.Match) -> ())
	context.host, context.serverInfo.hosts_matches = Host.new(context, onMatch), true
	context.link.restart()
end

-- Yields until the backend has teleported all players and acknowledged the resulting events, or
-- until SHUTDOWN_TIMEOUT. If `isModeration` is true, no player is teleported.
function Server.close(context: Context, isModeration: boolean?)
	local link, deadline = context.link, os.clock() + SHUTDOWN_TIMEOUT
	Context.reportPersistentEvent(
		context,
		{ type = "server_closing", moderation = isModeration or nil }
	)
	repeat
		task.wait(0.1)
		local isEvicting = not isModeration and hasPlayersToEvict(context)
		local isDone = not isEvicting and (link.isFlushed() or link.isFailing())
	until isDone or os.clock() >= deadline
	link.stop()
end

return table.freeze(Server)
