--!strict
-- Players who return to a lobby from a match: publishes the reason, and resumes their search when
-- the backend requests it.

local Context = require(script.Parent.Context)
local RequestBuilder = require(script.Parent.RequestBuilder)
local SearchProgress = require(script.Parent.SearchProgress)
local State = require(script.Parent.State)
local Tickets = require(script.Parent.Tickets)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type PlayerState = State.PlayerState

local REASONS: { [string]: Types.ReturnReason } = {
	finished = "Finished",
	aborted = "Aborted",
	interrupted = "Interrupted",
	replaced = "Replaced",
	released = "Released",
	wrong_server = "WrongServer",
	no_seat = "NoSeat",
}

-- If a match finishes while its server is disconnected, the backend concludes that the server
-- crashed. The teleport data then takes precedence over the backend's commands.
local function hasFinishedMatch(playerState: PlayerState): boolean
	return playerState.returnReason == "Finished"
end

local Returns = {}

-- Returns the return reason in `teleportData`, or nil. A client can replay teleport data, so the
-- result must never start a search.
function Returns.readReason(teleportData: any): Types.ReturnReason?
	return if type(teleportData) == "table" then REASONS[teleportData[Wire.RETURN_KEY]] else nil
end

-- Ignores a repeated `reason`: the teleport data and every new link report the same return.
function Returns.publishReason(
	context: Context,
	playerState: PlayerState,
	reason: Types.ReturnReason
)
	if playerState.returnReason == reason then
		return
	end
	playerState.returnReason = reason
	-- Deferred, so that a script that is still requiring Muster can connect first.
	task.defer(context.hooks.firePlayerReturned, playerState.player, reason)
	if not Tickets.getSearch(context, playerState) then
		local update: SearchProgress.Update = { state = "Returned" :: any, reason = reason }
		SearchProgress.setPlayerAttributes(playerState.player, nil, update)
	end
end

function Returns.handlePlayerReturned(context: Context, playerState: PlayerState, command: Message)
	if not hasFinishedMatch(playerState) then
		Returns.publishReason(context, playerState, Wire.toPascalCase(command.reason))
	end
end

function Returns.handleResumeSearch(context: Context, command: Message)
	local playerStates: { PlayerState }, members: { [PlayerState]: Message } = {}, {}
	for _, member in command.players do
		local playerState = context.state:findPlayerState(member)
		if playerState and not playerState.hasHadTicket and not hasFinishedMatch(playerState) then
			table.insert(playerStates, playerState)
			members[playerState] = member
		end
	end
	if #playerStates == 0 or context.settings.searchAgain == false then
		return
	end
	local event: Message = {
		type = "search_request",
		queue = command.queue,
		attributes = command.attributes,
		waited_ms = command.waited_ms,
	}
	local draft: RequestBuilder.RequestDraft =
		{ event = event, playerStates = playerStates, members = members }
	Tickets.submitAutomaticSearch(context, draft, playerStates[1].returnReason)
end

return table.freeze(Returns)
