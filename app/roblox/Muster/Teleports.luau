--!strict
-- Executes teleport commands and reports their results. The backend decides whether to retry.

local Context = require(script.Parent.Context)
local Preparation = require(script.Parent.Preparation)
local State = require(script.Parent.State)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type PlayerState = State.PlayerState

local function getToken(command: Message): string
	return command.options.data[Wire.TOKEN_KEY]
end

local function isStillRequested(
	context: Context,
	command: Message,
	playerState: PlayerState
): boolean
	return not Wire.isFromGameTracker(command)
		or context.state:isInRequest(command.send, playerState)
end

local function isCanceled(context: Context, command: Message, playerState: PlayerState): boolean
	local call = playerState.call
	return (call ~= nil and call.command == command and call.isRevoked == true)
		or Context.isClosingForModeration(context)
		or not isStillRequested(context, command, playerState)
end

local function getRejectionReason(
	context: Context,
	command: Message,
	playerState: PlayerState,
	isVetoed: boolean
): string?
	-- With deferred signals, a Player is unparented shortly before PlayerRemoving fires.
	if playerState.hasLeft or playerState.player.Parent == nil then
		return "visit_ended"
	elseif isVetoed then
		return "held_back" -- A retry is not prepared again, so no other reason may hide a veto.
	elseif Wire.getClockMs() >= command.expires_ms then
		return "expired"
	end
	return if isCanceled(context, command, playerState) then "canceled" else nil
end

-- Reports `event`, and records it for each player whose latest call is `command`.
local function recordCallResult(
	context: Context,
	command: Message,
	playerStates: { PlayerState },
	event: Message
)
	event.token = getToken(command)
	local entry = context.state:createEntry(event)
	local maxDelay = Wire.LONG_DELAY
	for _, playerState in playerStates do
		local call = playerState.call
		if call and call.command == command then
			call.isInFlight = false
			table.insert(call.entries, entry)
			if event.type ~= "call_returned" and not call.failure then
				call.failure = { reason = event.reason, message = event.message }
			end
			if call.failure then
				maxDelay = Wire.NO_DELAY -- The backend's retry depends on this event.
			end
		end
	end
	context.link.enqueueEvent(entry, maxDelay)
end

-- Reports the players who must not be teleported, and returns the others.
local function filterRejectedPlayers(
	context: Context,
	command: Message,
	playerStates: { PlayerState },
	vetoed: { [PlayerState]: boolean }
): { PlayerState }
	local accepted = {}
	local rejectedByReason: { [string]: { PlayerState } } = {}
	for _, playerState in playerStates do
		local reason = getRejectionReason(context, command, playerState, vetoed[playerState])
		if reason then
			rejectedByReason[reason] = rejectedByReason[reason] or {}
			table.insert(rejectedByReason[reason], playerState)
		else
			table.insert(accepted, playerState)
		end
	end
	for reason, rejected in rejectedByReason do
		local event =
			{ type = "call_refused", players = State.toPlayerRefs(rejected), reason = reason }
		recordCallResult(context, command, rejected, event)
	end
	return accepted
end

-- Records `command` as the latest call of each of its players who is present, and returns them.
local function registerCall(context: Context, command: Message): { PlayerState }
	local request = context.state.requests[command.send]
	local playerStates, departed = {}, {}
	for _, playerRef in command.players do
		local playerState = context.state:findPlayerState(playerRef)
		if not playerState then
			table.insert(departed, playerRef)
			continue
		end
		table.insert(playerStates, playerState)
		playerState.call = { command = command, entries = {}, isInFlight = true }
		if command.tracker == "muster.home" then
			playerState.shouldReturnHome = false
		elseif request and not table.find(request.dispatchedPlayers, playerState) then
			table.insert(request.dispatchedPlayers, playerState)
		end
	end
	if #departed > 0 then
		local event = { type = "call_refused", players = departed, reason = "visit_ended" }
		recordCallResult(context, command, {}, event)
	end
	return playerStates
end

local Teleports = {}

-- Yields during the game's preparation callbacks and the engine's teleport call.
function Teleports.executeCall(context: Context, command: Message)
	local playerStates = filterRejectedPlayers(context, command, registerCall(context, command), {})
	playerStates = filterRejectedPlayers(
		context,
		command,
		playerStates,
		Preparation.preparePlayers(context.hooks, command, playerStates)
	)
	if #playerStates == 0 then
		return
	end

	-- The game's teleport data is never sent to the backend, so no JSON round trip can alter it.
	local send = context.state:findSend(command)
	local data: Types.Data = if send then table.clone(send.data) else {}
	for key, value in command.options.data do
		data[key] = value
	end
	local ok, errorMessage =
		pcall(context.engine.teleportPlayers :: any, command, State.toPlayers(playerStates), data)
	local event: Message = if ok
		then { type = "call_returned" }
		else { type = "call_threw", message = Wire.toUtf8String(errorMessage) }
	recordCallResult(context, command, playerStates, event)
end

-- Handles TeleportInitFailed. `event.options` is in wire format.
function Teleports.handleInitFailed(context: Context, playerState: PlayerState, event: Message)
	local call = playerState.call
	if not call or getToken(event) ~= getToken(call.command) then
		return
	end
	event.type = "teleport_init_failed"
	local entry = Context.reportEvent(context, State.addPlayerFields(playerState, event))
	if call.failure then
		return
	end
	-- Roblox can repeat this event any number of times, so a snapshot has only one.
	call.initFailureEntry = entry
	if event.result ~= "IsTeleporting" and event.place == call.command.place then
		call.failure = { result = event.result, message = event.message }
	end
end

-- Handles teleport_failed: the player remains on this server and can be teleported again.
function Teleports.handleFailed(context: Context, playerState: PlayerState, command: Message)
	if playerState.call and playerState.call.command.send == command.send then
		playerState.call = nil
	end
	playerState.isExcludedFromShutdown = command.tracker == "muster.shutdown"
		and command.reason == "HeldBack"
	local send = context.state:findSend(command)
	local wasInRequest = send
		and context.state:removeFromRequest(context.state.requests[command.send], playerState)
	Preparation.rollBack(context.hooks, playerState, command.send, command.reason)
	if send and wasInRequest and send.onFailure then
		task.spawn(
			send.onFailure,
			playerState.player,
			command.reason,
			command.result,
			command.message
		)
	end
end

-- Cancels a call that is still in preparation. Roblox cannot cancel one that has started.
function Teleports.handleSeatRevoked(_: Context, playerState: PlayerState, command: Message)
	local call = playerState.call
	if call and call.command.tracker == "muster.match" and call.command.send == command.ticket then
		call.isRevoked = true
	end
end

function Teleports.handleStuck(context: Context, playerState: PlayerState, command: Message)
	local call = playerState.call
	if call and call.command.send == command.send and not call.isStuck then
		call.isStuck = true
		if isStillRequested(context, call.command, playerState) then
			Preparation.rollBack(context.hooks, playerState, command.send, "Stuck")
			context.hooks.fireTeleportStuck(
				playerState.player,
				Preparation.toTeleportInfo(call.command)
			)
		end
	end
end

-- Returns true if the player's latest call may still teleport them or be retried.
function Teleports.isPending(context: Context, playerState: PlayerState): boolean
	local call = playerState.call
	return call ~= nil
		and (
			call.isInFlight
			or call.failure == nil
			or isStillRequested(context, call.command, playerState)
		)
end

return table.freeze(Teleports)
