--!strict
-- While the backend is unavailable, tracker sends and teleports home still work, with one teleport
-- call each and no retries. The connector generates these commands locally, so the next snapshot
-- reports them like commands from the backend. A match server admits players by its last roster.

local Context = require(script.Parent.Context)
local State = require(script.Parent.State)
local Teleports = require(script.Parent.Teleports)
local Tickets = require(script.Parent.Tickets)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type Dispatch = (command: Message) -> ()
type PlayerState = State.PlayerState

local DEFAULT_TELEPORT_TIMEOUT = 30
local MAX_PREPARATION_TIME = 10
local ADMISSION_TIMEOUT = 15 * 60 -- The backend may have a seat that this server cannot see.

local function dispatchCalls(dispatch: Dispatch, template: Message, playerStates: { PlayerState })
	local expiresMs = template.expires_ms
		or Wire.getClockMs() + Wire.toMilliseconds(DEFAULT_TELEPORT_TIMEOUT)
	local prepareMs =
		math.min(Wire.toMilliseconds(MAX_PREPARATION_TIME), (expiresMs - Wire.getClockMs()) / 2)
	for first = 1, #playerStates, Wire.MAX_PLAYERS_PER_CALL do
		local last = math.min(first + Wire.MAX_PLAYERS_PER_CALL - 1, #playerStates)
		local options = table.clone(template.options)
		options.data = table.clone(options.data or {})
		options.data[Wire.TOKEN_KEY] = Wire.newId()
		dispatch({
			type = "teleport_call",
			tracker = template.tracker,
			send = template.send,
			policy = "once",
			number = 1,
			expires_ms = expiresMs,
			prepare_ms = if prepareMs > 0 then prepareMs else nil,
			place = template.place,
			players = State.toPlayerRefs(table.move(playerStates, first, last, 1, {})),
			options = options,
		})
	end
end

local function dispatchFailure(
	dispatch: Dispatch,
	playerState: PlayerState,
	send: Message,
	command: Message
)
	command.type, command.tracker, command.send = "teleport_failed", send.tracker, send.send
	dispatch(State.addPlayerFields(playerState, command))
end

-- Reports a failed or expired call locally. A game that has released a player's profile cannot wait
-- until the outage ends to learn that the player remains on this server.
local function finishLastCall(context: Context, dispatch: Dispatch, playerState: PlayerState)
	local lastCall = playerState.call
	if not lastCall then
		return
	end
	local command, failure = lastCall.command, lastCall.failure
	local isExpired = Wire.getClockMs() >= command.expires_ms
	if not failure or lastCall.isInFlight then
		if isExpired then
			Teleports.handleStuck(context, playerState, command)
		end
	elseif isExpired or command.policy == "once" or failure.reason == "held_back" then
		dispatchFailure(dispatch, playerState, command, {
			reason = if failure.reason == "held_back"
				then "HeldBack"
				elseif isExpired then "TeleportTimedOut"
				else "TeleportFailed",
			result = failure.result,
			message = failure.message,
		})
		-- A snapshot cannot express the veto, so the backend would requeue the player.
		if failure.reason == "held_back" and command.tracker == "muster.match" then
			local fields = { type = "handoff_failed", ticket = command.send, reason = "held_back" }
			dispatch(State.addPlayerFields(playerState, fields))
		end
	end
end

local function toSendAnswer(acceptedCount: number, skippedCount: number): string
	if acceptedCount == 0 then
		return if skippedCount > 0 then "TeleportPending" else "NoPlayers"
	end
	return if skippedCount > 0 then "SentSome" else "Sent"
end

local function answerSend(context: Context, dispatch: Dispatch, request: State.Request)
	local send = request.entry.event
	local accepted: { PlayerState }, unsent: { PlayerState }, skippedCount = {}, {}, 0
	for _, playerState in request.playerStates do
		if table.find(request.dispatchedPlayers, playerState) then
			table.insert(accepted, playerState)
		elseif playerState.hasLeft then
			continue
		elseif Teleports.isPending(context, playerState) then
			skippedCount += 1
		else
			table.insert(accepted, playerState)
			table.insert(unsent, playerState)
		end
	end

	local isExpired = send.expires_ms ~= nil and Wire.getClockMs() >= send.expires_ms
	local isTimedOut = isExpired and #unsent > 0 and #unsent == #accepted
	if not isExpired then
		dispatchCalls(dispatch, send, unsent)
	end
	dispatch({
		type = "send_answered",
		send = send.send,
		answer = if isTimedOut then "TeleportTimedOut" else toSendAnswer(#accepted, skippedCount),
		players = State.toPlayerRefs(accepted),
	})
	if isExpired then
		for _, playerState in unsent do
			dispatchFailure(dispatch, playerState, send, { reason = "TeleportTimedOut" })
		end
	end
end

local function sendPlayersHome(context: Context, dispatch: Dispatch)
	local parties: { [string]: { template: Message, playerStates: { PlayerState } } } = {}
	local reason = if context.state.persistentEvents.end_match then "finished" else "released"
	for _, playerState in context.state:getAllPlayerStates() do
		local rosterEntry: Message = playerState.rosterEntry or {}
		local home: Message = rosterEntry.home or {}
		local place = home.place or context.serverInfo.lobby_place
		if
			playerState.shouldReturnHome
			and place
			and not Teleports.isPending(context, playerState)
		then
			local key = `{rosterEntry.party} {place} {home.vip_server_id}`
			parties[key] = parties[key]
				or {
					playerStates = {},
					template = {
						tracker = "muster.home",
						send = Wire.newId(),
						place = place,
						options = {
							vip_server_id = home.vip_server_id,
							force_public_server = home.vip_server_id == nil or nil,
							data = { [Wire.RETURN_KEY] = reason },
						},
					},
				}
			table.insert(parties[key].playerStates, playerState)
		end
	end
	for _, party in parties do
		dispatchCalls(dispatch, party.template, party.playerStates)
	end
end

local function decideAdmission(context: Context, host: Context.Host, playerState: PlayerState)
	if
		playerState.hasLeft
		or playerState.rosterEntry
		or Teleports.isPending(context, playerState)
	then
		return
	end
	host.admitByRoster(playerState)
	local waitTime = os.clock() - playerState.joinEntry.createdAt
	if not playerState.rosterEntry and waitTime >= ADMISSION_TIMEOUT then
		context.engine.kickPlayer(
			playerState.player,
			"This match cannot be reached. Please join again."
		)
	end
end

local Fallback = {}

function Fallback.run(context: Context, executeCommand: (Context, Message) -> ())
	local function dispatch(command: Message)
		-- Restart the link first, so that a backend command already in flight cannot also teleport
		-- these players.
		context.link.restart()
		task.spawn(executeCommand, context, command)
	end

	for _, playerState in context.state:getAllPlayerStates() do
		finishLastCall(context, dispatch, playerState)
		Tickets.resolveMatchQuery(context, playerState, {})
		if context.host then
			decideAdmission(context, context.host, playerState)
		end
	end
	for _, request in context.state:getUnansweredRequests("send_request") do
		answerSend(context, dispatch, request)
	end
	sendPlayersHome(context, dispatch)
end

return table.freeze(Fallback)
