--!strict
-- Trackers send the teleports that the game itself requests, such as through portals.

local Context = require(script.Parent.Context)
local OptionsCodec = require(script.Parent.OptionsCodec)
local Preparation = require(script.Parent.Preparation)
local Signal = require(script.Parent.Signal)
local State = require(script.Parent.State)
local Teleports = require(script.Parent.Teleports)
local Types = require(script.Parent.Types)
local Validation = require(script.Parent.Validation)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type PlayerState = State.PlayerState
type Tracker = Types.Tracker

local MAX_SEND_TIMEOUT = 3600

local function checkPlayers(context: Context, players: any): { PlayerState }
	local playerStates = {}
	for _, player in Validation.checkList(players, "players", 1000, Validation.checkPlayer) do
		local playerState = context.state:getPlayerState(player)
		if playerState and not table.find(playerStates, playerState) then
			table.insert(playerStates, playerState)
		end
	end
	return playerStates
end

local function checkDeadline(deadline: any): number
	local isInRange = type(deadline) == "number" and deadline <= os.clock() + MAX_SEND_TIMEOUT
	Validation.check(isInRange, "deadline", "must be an os.clock() time, at most one hour ahead")
	return Wire.toMilliseconds(math.max(deadline, os.clock() - 1))
end

-- The backend limits the number of trackers per server, and a game is not required to destroy its
-- trackers. A tracker therefore holds an id only while it has open sends.
local function acquireTrackerId(context: Context, tracker: Tracker): string
	local isInUse: { [number]: boolean } = {}
	for _, request in context.state.requests do
		local trackerId = request.entry.event.tracker
		if trackerId and request.owner.tracker == tracker then
			return trackerId
		elseif trackerId then
			isInUse[tonumber(trackerId) :: number] = true
		end
	end
	local freeId = 1
	while isInUse[freeId] do
		freeId += 1
	end
	return tostring(freeId)
end

-- Yields until the send is answered and its first teleport calls have returned.
local function submitSend(
	context: Context,
	event: Message,
	playerStates: { PlayerState },
	send: State.Send
): string
	local sendUpdated
	sendUpdated, send.notifyWaiter = Signal.new()
	context.link.enqueueEvent(
		context.state:addRequest(event, playerStates, send).entry,
		Wire.NO_DELAY
	)
	while not send.answer or send.runningCallCount > 0 do
		sendUpdated:Wait()
	end
	return send.answer :: string
end

local function cancelSends(context: Context, tracker: Tracker, playerState: PlayerState)
	local trackerId: string?, sendIds = nil, {}
	for id, request in table.clone(context.state.requests) do
		if
			request.owner.tracker == tracker
			and context.state:removeFromRequest(request, playerState)
		then
			trackerId = request.entry.event.tracker
			table.insert(sendIds, id)
		end
	end
	if not trackerId then
		return
	end
	-- Report before PlayerStayed fires: the event would also cancel a send that a listener starts.
	local event: Message = { type = "cancel_send", tracker = trackerId }
	Context.reportEvent(context, State.addPlayerFields(playerState, event))
	for _, id in sendIds do
		Preparation.rollBack(context.hooks, playerState, id, "Canceled")
	end
end

local function isPending(context: Context, playerState: PlayerState): boolean
	for _, request in context.state:getUnansweredRequests("send_request") do
		if table.find(request.playerStates, playerState) then
			return true
		end
	end
	return Teleports.isPending(context, playerState)
end

local Trackers = {}

function Trackers.new(getContext: (players: any) -> Context): Tracker
	local tracker = {} :: Tracker
	local isDestroyed = false
	local usedContexts: { [Context]: boolean } = {} -- Has several keys only in Studio.

	function tracker.send(_, placeId, players, options, onFailure, deadline): (boolean, string?)
		if isDestroyed then
			return false, "Destroyed"
		end
		local context = getContext(players)
		local event: Message = { type = "send_request", send = Wire.newId() }
		local send: any = { tracker = tracker, onFailure = onFailure, runningCallCount = 0 }
		local ok, result: any = pcall(function()
			local isCallback = onFailure == nil or type(onFailure) == "function"
			Validation.check(isCallback, "onFailure", "must be a function")
			event.place = Validation.checkPlaceId(placeId, "placeId")
			event.expires_ms = if deadline == nil then nil else checkDeadline(deadline)
			event.options, send.data = OptionsCodec.encode(options)
			return checkPlayers(context, players)
		end)
		if not ok then
			warn(`[Muster] Tracker:send failed: {result}.`)
			return false, `InvalidRequest: {result}`
		elseif #result == 0 then
			return false, "NoPlayers"
		end

		local limitError = context.state:checkRequestLimits(event, result)
		if limitError then
			warn(`[Muster] Tracker:send failed: {limitError}.`)
			return false, "TooManyRequests"
		end

		usedContexts[context], event.tracker = true, acquireTrackerId(context, tracker)
		local answer = submitSend(context, event, result, send)
		if answer == "Sent" or answer == "SentSome" then
			return true, if answer == "SentSome" then "TeleportPending" else nil
		end
		return false, answer
	end

	function tracker.isPending(_, player): boolean
		Validation.checkArgument("Tracker:isPending", Validation.checkPlayer, player, "player")
		local context = getContext(player)
		local playerState = context.state:getPlayerState(player)
		return playerState ~= nil and isPending(context, playerState)
	end

	function tracker.cancel(_, player)
		Validation.checkArgument("Tracker:cancel", Validation.checkPlayer, player, "player")
		local context = getContext(player)
		local playerState = context.state:getPlayerState(player)
		if playerState then
			cancelSends(context, tracker, playerState)
		end
	end

	function tracker.destroy(_)
		isDestroyed = true
		for context in usedContexts do
			for _, playerState in context.state:getAllPlayerStates() do
				cancelSends(context, tracker, playerState)
			end
		end
	end

	return tracker
end

-- Executes any teleport command. If it belongs to a Tracker:send call, that call waits for it.
function Trackers.handleTeleportCall(context: Context, command: Message)
	local send = context.state:findSend(command)
	if not send then
		Teleports.executeCall(context, command)
		return
	end
	-- A backend without the force_public_server feature never received that option.
	local requestedOptions = context.state.requests[command.send].entry.event.options
	if not OptionsCodec.hasDestination(command.options) then
		command.options.force_public_server = requestedOptions.force_public_server
	end
	send.runningCallCount += 1
	Teleports.executeCall(context, command)
	send.runningCallCount -= 1
	send.notifyWaiter()
end

function Trackers.handleSendAnswered(context: Context, command: Message)
	local request = context.state.requests[command.send]
	if request and not request.isAnswered then
		context.state:markAnswered(request, context.state:findPlayerStates(command.players))
		request.owner.answer = command.answer
		request.owner.notifyWaiter()
	end
end

return table.freeze(Trackers)
