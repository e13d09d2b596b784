--!strict
-- Searches and handoffs. A requeued party gets a new ticket but keeps its Search object.

local Context = require(script.Parent.Context)
local RequestBuilder = require(script.Parent.RequestBuilder)
local SearchProgress = require(script.Parent.SearchProgress)
local Signal = require(script.Parent.Signal)
local State = require(script.Parent.State)
local Timer = require(script.Parent.Timer)
local Types = require(script.Parent.Types)
local Validation = require(script.Parent.Validation)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type PlayerState = State.PlayerState
type SearchProgress = SearchProgress.SearchProgress
type Ticket = State.Request
type Update = SearchProgress.Update

local INITIAL_STATUS_DELAY = 2
local STATUS_INTERVAL = 10

-- By outcome. Any other outcome, including one of a later release, is a failure.
local END_STATES: { [string]: Types.SearchState } = { canceled = "Canceled", expired = "Expired" }

local function updatePlayerAttributes(ticket: Ticket, playerStates: { PlayerState }, update: Update)
	for _, playerState in table.clone(playerStates) do
		if playerState.ticket == ticket and not playerState.hasLeft then
			SearchProgress.setPlayerAttributes(playerState.player, ticket.owner, update)
		end
	end
end

-- Call this last in every state change, because the game's listeners may re-enter this module.
local function publishState(ticket: Ticket, playerStates: { PlayerState }, update: Update)
	if update.state == "Searching" then
		update.reason = update.reason or ticket.owner.returnReason
	end
	local fireSignal = SearchProgress.applyUpdate(ticket.owner, update)
	updatePlayerAttributes(ticket, playerStates, update)
	fireSignal()
end

local function getActiveTicket(context: Context, playerState: PlayerState): Ticket?
	local ticket = playerState.ticket
	local isActive = ticket and context.state:isInRequest(ticket.id, playerState)
	return if ticket
			and isActive
			and (ticket.isAnswered or not ticket.cancelEntry)
		then ticket
		else nil
end

-- Requests the status of all waiting tickets together, so that they share one HTTP request.
local function scheduleStatusRequest(context: Context, delaySeconds: number)
	context.isStatusRequestScheduled = true
	Timer.delay(delaySeconds, function()
		context.isStatusRequestScheduled = false
		local tickets = context.state:getUnansweredRequests("search_request")
		for _, ticket in tickets do
			Context.reportEvent(context, { type = "ask_status", ticket = ticket.id })
		end
		if #tickets > 0 then
			scheduleStatusRequest(context, STATUS_INTERVAL)
		end
	end)
end

local function openTicket(
	context: Context,
	progress: SearchProgress,
	draft: RequestBuilder.RequestDraft
): Ticket
	local event = draft.event
	event.ticket = Wire.newId()
	local ticket = context.state:addRequest(event, draft.playerStates, progress, draft.members)
	ticket.matchId, ticket.isAnswered = event.match, event.match ~= nil
	for _, playerState in draft.playerStates do
		playerState.ticket, playerState.hasHadTicket = ticket, true
	end
	progress.search.players = State.toPlayers(draft.playerStates)
	context.link.enqueueEvent(ticket.entry, Wire.NO_DELAY)
	if event.queue and not context.isStatusRequestScheduled then
		scheduleStatusRequest(context, INITIAL_STATUS_DELAY)
	end
	return ticket
end

local function cancelSearch(context: Context, progress: SearchProgress)
	progress.isCanceled = true
	for _, ticket in context.state:getUnansweredRequests("search_request") do
		if ticket.owner == progress and not ticket.cancelEntry then
			ticket.cancelEntry =
				Context.reportEvent(context, { type = "cancel_search", ticket = ticket.id })
			publishState(ticket, ticket.playerStates, { state = "Canceling" })
		end
	end
end

local function answerReadyCheck(context: Context, player: Player, accept: boolean)
	local playerState = context.state:getPlayerState(player)
	local ticket = playerState and getActiveTicket(context, playerState)
	if playerState and ticket and ticket.readyCheckId then
		local event: Message =
			{ type = "ready_answer", ticket = ticket.id, accept = accept == true }
		event.check = ticket.readyCheckId
		Context.reportEvent(context, State.addPlayerFields(playerState, event))
	end
end

local function createProgress(context: Context, queue: string?): SearchProgress
	local progress = SearchProgress.new(queue)
	function progress.search.cancel(_)
		cancelSearch(context, progress)
	end
	function progress.search.answerReadyCheck(_, player, accept)
		Validation.checkArgument(
			"Search:answerReadyCheck",
			Validation.checkPlayer,
			player,
			"player"
		)
		answerReadyCheck(context, player, accept)
	end
	return progress
end

-- The game's own request takes precedence, so an automatic search never causes AlreadySearching.
local function cancelAutomaticSearches(context: Context, playerStates: { PlayerState })
	for _, playerState in playerStates do
		local ticket = getActiveTicket(context, playerState)
		if ticket and ticket.owner.isAutomatic and not ticket.isAnswered then
			cancelSearch(context, ticket.owner)
		end
	end
end

local function getLimitRejection(context: Context, draft: RequestBuilder.RequestDraft): Update?
	local detail = context.state:checkRequestLimits(draft.event, draft.playerStates, draft.members)
	return if detail then { state = "Failed", reason = "TooManyRequests", detail = detail } else nil
end

-- Returns the failure with which to reject `draft` without contacting the backend, or nil.
local function getRejection(context: Context, draft: RequestBuilder.RequestDraft): Update?
	if #draft.playerStates == 0 then
		return { state = "Failed", reason = "NoPlayers" }
	end
	for _, playerState in draft.playerStates do
		local ticket = getActiveTicket(context, playerState)
		if ticket and draft.event.queue then
			return {
				state = "Failed",
				reason = if ticket.isAnswered then "AlreadyTeleporting" else "AlreadySearching",
				causedBy = playerState.player.UserId,
			}
		end
	end
	return getLimitRejection(context, draft)
end

local function warnIfDetailed(update: Update)
	if update.detail then
		warn(`[Muster] A search or match was rejected: {update.detail}.`)
	end
end

local function rejectRequest(
	context: Context,
	progress: SearchProgress,
	playerStates: { PlayerState },
	update: Update
)
	warnIfDetailed(update)
	progress.search.players = State.toPlayers(playerStates)
	-- Deferred, so that the caller can receive the search and connect to its signals first.
	task.defer(SearchProgress.applyUpdate(progress, update))
	for _, playerState in playerStates do
		if not getActiveTicket(context, playerState) then
			playerState.ticket = nil
			SearchProgress.setPlayerAttributes(playerState.player, progress, update)
		end
	end
end

-- Removes from `draft` the players already in a handoff to the same match, and returns their
-- ticket. With an external matchmaker, several parties on one server may each submit the whole
-- roster.
local function removePlayersInHandoff(context: Context, draft: RequestBuilder.RequestDraft): Ticket?
	local existingTicket: Ticket? = nil
	for index = #draft.playerStates, 1, -1 do
		local ticket = getActiveTicket(context, draft.playerStates[index])
		if ticket and ticket.matchId and ticket.matchId == draft.event.match then
			existingTicket = ticket
			table.remove(draft.playerStates, index)
		end
	end
	return existingTicket
end

local Tickets = {}

function Tickets.submitRequest(
	context: Context,
	buildRequest: (State.State, ...any) -> RequestBuilder.RequestDraft,
	...: any
): Types.Search
	local ok, draft: any = pcall(buildRequest, context.state, ...)
	local progress = createProgress(context, if ok then draft.event.queue else nil)
	local search = progress.search
	if not ok then
		local update: Update =
			{ state = "Failed", reason = "InvalidRequest", detail = tostring(draft) }
		rejectRequest(context, progress, {}, update)
		return search
	end
	local existingTicket = removePlayersInHandoff(context, draft)
	if existingTicket and #draft.playerStates == 0 then
		return existingTicket.owner.search
	end
	cancelAutomaticSearches(context, draft.playerStates)
	local rejection = getRejection(context, draft)
	if rejection then
		rejectRequest(context, progress, draft.playerStates, rejection)
	else
		local ticket = openTicket(context, progress, draft)
		local state: Types.SearchState = if ticket.matchId then "Matched" else "Searching"
		publishState(ticket, ticket.playerStates, { state = state, matchId = ticket.matchId })
	end
	return search
end

function Tickets.submitAutomaticSearch(
	context: Context,
	draft: RequestBuilder.RequestDraft,
	returnReason: Types.ReturnReason?
)
	local progress = createProgress(context, draft.event.queue)
	progress.isAutomatic, progress.returnReason = true, returnReason
	progress.startedAt -= (draft.event.waited_ms or 0) / 1000
	local rejection = getLimitRejection(context, draft)
	if rejection then
		rejectRequest(context, progress, draft.playerStates, rejection)
		return
	end
	local ticket = openTicket(context, progress, draft)
	publishState(ticket, ticket.playerStates, { state = "Searching" })
end

function Tickets.getSearch(context: Context, playerState: PlayerState): Types.Search?
	local ticket = getActiveTicket(context, playerState)
	return ticket and ticket.owner.search
end

-- Yields. Returns the id of the match in which the player has a seat, or nil.
function Tickets.findMatch(context: Context, playerState: PlayerState): string?
	if not playerState.matchQuery then
		local resolved, resolve = Signal.new()
		playerState.matchQuery = { resolved = resolved, resolve = resolve }
		local event = State.addPlayerFields(playerState, { type = "ask_match" })
		Context.reportPersistentEvent(context, event, `ask_match {playerState.playerRef.user}`)
	end
	return assert(playerState.matchQuery).resolved:Wait()
end

-- Command handlers

function Tickets.resolveMatchQuery(context: Context, playerState: PlayerState, command: Message)
	local matchQuery = playerState.matchQuery
	if matchQuery then
		playerState.matchQuery = nil
		context.state.persistentEvents[`ask_match {playerState.playerRef.user}`] = nil
		matchQuery.resolve(command.match)
	end
end

-- Moves the players from `oldTicket` to a new ticket that keeps their accumulated wait time.
local function requeuePlayers(
	context: Context,
	oldTicket: Ticket,
	playerRefs: { Message }?,
	reason: any,
	causedBy: number?
)
	local playerStates = {}
	for _, playerState in context.state:findPlayerStates(playerRefs) do
		if
			context.state:removeFromRequest(oldTicket, playerState)
			and playerState.ticket == oldTicket
		then
			table.insert(playerStates, playerState)
		end
	end
	if #playerStates == 0 then
		return
	elseif oldTicket.owner.isCanceled then
		publishState(oldTicket, playerStates, { state = "Canceled", reason = "Requested" })
		return
	end
	local event = table.clone(oldTicket.entry.event)
	event.waited_ms = (event.waited_ms or 0)
		+ Wire.toMilliseconds(os.clock() - oldTicket.entry.createdAt)
	local draft: RequestBuilder.RequestDraft =
		{ event = event, playerStates = playerStates, members = oldTicket.members }
	local rejection = getLimitRejection(context, draft)
	if rejection then
		warnIfDetailed(rejection)
		publishState(oldTicket, playerStates, rejection)
		return
	end
	local ticket = openTicket(context, oldTicket.owner, draft)
	publishState(
		ticket,
		playerStates,
		{ state = "Searching", reason = reason, causedBy = causedBy }
	)
end

function Tickets.handleSearchAgain(context: Context, ticket: Ticket, command: Message)
	requeuePlayers(context, ticket, command.players, "TeleportFailed")
end

function Tickets.handleSearchEnded(context: Context, ticket: Ticket, command: Message)
	ticket.readyCheckId, ticket.cancelEntry = nil, nil
	if command.outcome == "matched" then
		ticket.matchId = command.match
		context.state:markAnswered(ticket, ticket.playerStates)
		publishState(ticket, ticket.playerStates, { state = "Matched", matchId = command.match })
		return
	end

	local update: Update = {
		state = END_STATES[command.outcome] or "Failed",
		reason = command.reason and Wire.toPascalCase(command.reason),
		causedBy = command.user and tonumber(command.user),
		detail = command.detail,
	}
	if update.state == "Failed" then
		warnIfDetailed(update)
	end
	context.state.requests[ticket.id] = nil
	requeuePlayers(context, ticket, command.again, update.reason, update.causedBy)
	for _, playerState in context.state:findPlayerStates(command.again) do
		if playerState.ticket and playerState.ticket.owner == ticket.owner then
			-- The search continues without the players who remain in `ticket`.
			updatePlayerAttributes(ticket, ticket.playerStates, update)
			return
		end
	end
	publishState(ticket, ticket.playerStates, update)
end

function Tickets.handleHandoffFailed(context: Context, ticket: Ticket, command: Message)
	local playerState = context.state:findPlayerState(command)
	if not playerState or not context.state:removeFromRequest(ticket, playerState) then
		return
	end
	local progress: SearchProgress = ticket.owner
	local update: Update = { state = "Failed", reason = Wire.toPascalCase(command.reason) }
	local players = progress.search.players
	table.remove(players, table.find(players, playerState.player) or 0)
	if #players == 0 then
		publishState(ticket, { playerState }, update)
	else
		updatePlayerAttributes(ticket, { playerState }, update)
	end
	progress.firePlayerFailed(playerState.player, Wire.toPascalCase(command.reason))
end

function Tickets.handleSearchStatus(_: Context, ticket: Ticket, command: Message)
	if not (ticket.isAnswered or ticket.cancelEntry or ticket.readyCheckId) then
		publishState(ticket, ticket.playerStates, {
			state = "Searching",
			estimatedWait = command.estimated_wait_ms and command.estimated_wait_ms / 1000,
			heldBy = Wire.toPascalCase(command.held_by),
			status = command.text,
		})
	end
end

function Tickets.handleReadyCheck(_: Context, ticket: Ticket, command: Message)
	if not ticket.cancelEntry then
		ticket.readyCheckId = command.check
		local readyBy = workspace:GetServerTimeNow() + command.wait_ms / 1000
		publishState(ticket, ticket.playerStates, { state = "ReadyCheck", readyBy = readyBy })
	end
end

function Tickets.handleReadyCheckOff(_: Context, ticket: Ticket, _: Message)
	local wasActive = ticket.readyCheckId ~= nil
	ticket.readyCheckId = nil
	if wasActive and not ticket.cancelEntry then
		publishState(ticket, ticket.playerStates, { state = "Searching" })
	end
end

return table.freeze(Tickets)
