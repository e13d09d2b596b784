--!strict
-- The Match object that the game receives from Muster.host: its state, signals and methods.

local Context = require(script.Parent.Context)
local Roster = require(script.Parent.Roster)
local Signal = require(script.Parent.Signal)
local Types = require(script.Parent.Types)
local Validation = require(script.Parent.Validation)
local Wire = require(script.Parent.Wire)

type Message = Wire.Message

-- The operations on a Match that are not available to the game.
export type Controller = {
	match: Types.Match,
	isSendingHome: boolean,
	markStarted: () -> (),
	markEnded: (reason: Types.EndReason) -> (),
	firePlayerAdmitted: (Player, Types.Seat) -> (),
	firePlayerLeft: (Player) -> (),
	fireSeatLost: (number, Types.Absence) -> (),
	fireRosterChanged: () -> (),
}

local function checkFinishOptions(value: any, name: string): Message
	return Validation.checkFields(value, name, { sendHome = Validation.checkBoolean })
end

local Match = {}

-- Returns the key of a release_seat event in State.persistentEvents.
function Match.getSeatReleaseKey(user: string): string
	return `release_seat {user}`
end

function Match.new(context: Context.Context, roster: Roster.Roster): Controller
	local serverState = context.state
	local match: Types.Match = { state = "Gathering", absent = roster.absent, picks = {} } :: any
	local controller: Controller = { match = match, isSendingHome = false } :: any
	local Started, fireStarted = Signal.new()
	local Ended, fireEnded = Signal.new()
	match.Started, match.Ended = Started, Ended
	match.PlayerAdmitted, controller.firePlayerAdmitted = Signal.new()
	match.PlayerLeft, controller.firePlayerLeft = Signal.new()
	match.SeatLost, controller.fireSeatLost = Signal.new()
	match.RosterChanged, controller.fireRosterChanged = Signal.new()
	local startedOrEnded, fireStartedOrEnded = Signal.new()
	local hasStarted = false

	local function getAdmittedPlayers(isIncluded: (rosterEntry: Message) -> boolean): { Player }
		local players = {}
		for _, playerState in serverState:getAllPlayerStates() do
			if playerState.rosterEntry and isIncluded(playerState.rosterEntry) then
				table.insert(players, playerState.player)
			end
		end
		return players
	end

	local function releaseSeat(user: string)
		local playerState = serverState.playerStates[user]
		if playerState then
			playerState.shouldReturnHome = playerState.rosterEntry ~= nil
		end
		if playerState or roster.entries[user] then
			local event = { type = "release_seat", user = user }
			Context.reportPersistentEvent(context, event, Match.getSeatReleaseKey(user))
		end
	end

	function controller.markStarted()
		match.state, hasStarted = "Started", true
		fireStarted(match:getPlayers(), table.clone(match.absent))
		fireStartedOrEnded()
	end

	function controller.markEnded(reason)
		match.state = "Ended"
		fireEnded(reason)
		fireStartedOrEnded()
	end

	-- Public methods

	function match.getPlayers(_): { Player }
		return getAdmittedPlayers(function(rosterEntry)
			return roster.entries[rosterEntry.user] ~= nil
		end)
	end

	function match.getParty(_, player): { Player }
		Validation.checkArgument("Match:getParty", Validation.checkPlayer, player, "player")
		local playerState = serverState:getPlayerState(player)
		local ownEntry = playerState and playerState.rosterEntry
		return getAdmittedPlayers(function(rosterEntry)
			return ownEntry ~= nil
				and (
					rosterEntry == ownEntry
					or (ownEntry.party ~= nil and rosterEntry.party == ownEntry.party)
				)
		end)
	end

	function match.waitForStart(_): boolean
		if match.state == "Gathering" then
			startedOrEnded:Wait()
		end
		return hasStarted
	end

	function match.start(_)
		Context.reportPersistentEvent(context, { type = "start_match" })
	end

	function match.finish(_, options)
		-- Invalid options throw before any effect: neither the end nor a teleport can be undone.
		local sendHome = Validation.checkArgument(
			"Match:finish",
			checkFinishOptions,
			options,
			"options"
		).sendHome
		local isSendingHome = controller.isSendingHome or sendHome ~= false
		controller.isSendingHome = isSendingHome
		for _, playerState in serverState.playerStates do
			playerState.shouldReturnHome = playerState.shouldReturnHome
				or (isSendingHome and playerState.rosterEntry ~= nil)
		end
		Context.reportPersistentEvent(context, { type = "end_match", send_home = isSendingHome })
		if match.state ~= "Ended" then
			controller.markEnded("Finished")
		end
	end

	function match.releaseSeat(_, userId)
		local user =
			Validation.checkArgument("Match:releaseSeat", Validation.checkUserId, userId, "userId")
		releaseSeat(user)
	end

	function match.sendHome(_, player)
		Validation.checkArgument("Match:sendHome", Validation.checkPlayer, player, "player")
		releaseSeat(tostring(player.UserId))
	end

	function match.openSeats(_)
		Context.reportPersistentEvent(context, { type = "set_seating", open = true })
	end

	function match.lockSeats(_)
		Context.reportPersistentEvent(context, { type = "set_seating", open = false })
	end

	return controller
end

return table.freeze(Match)
