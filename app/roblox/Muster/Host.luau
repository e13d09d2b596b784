--!strict
-- Applies the backend's match commands on a match server, and tracks which players are admitted.
-- The backend replays these commands on each new link, so each handler ignores duplicates.

local Context = require(script.Parent.Context)
local Match = require(script.Parent.Match)
local Roster = require(script.Parent.Roster)
local State = require(script.Parent.State)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Context = Context.Context
type Message = Wire.Message
type PlayerState = State.PlayerState

local NO_MATCH_WARNING = "[Muster] This reserved server has no match, so its players are sent "
	.. "back. That is expected if they arrived after their match ended. If it happens to every "
	.. "match, set access_codes = true under [handoff] in muster.toml. If the game reserved this "
	.. "server itself, do not call Muster.host on it."

local function isRejection(command: Message): boolean
	return command.type == "kick_player"
		or (command.type == "teleport_call" and command.tracker == "muster.send_back")
end

-- Returns the game's version for the tickets' `version`, and warns if this server runs another.
local function resolveVersion(context: Context, version: string?): string?
	local ownVersion = context.settings.version
	if version and version == context.serverInfo.version then
		return ownVersion -- The platform adapter may have extended serverInfo.version.
	elseif version then
		warn(
			`[Muster] This match was formed for version "{version}", but this server has `
				.. `{if ownVersion then `version "{ownVersion}"` else "no version"}. `
				.. "Read match.version to handle the difference."
		)
	end
	return version
end

local Host = {}

-- Calls `onMatch` once the backend has identified this server's match.
function Host.new(context: Context, onMatch: (Types.Match) -> ()): Context.Host
	local serverState, roster = context.state, Roster.new()
	local controller = Match.new(context, roster)
	local match = controller.match
	local hasMatch, hasWarnedOfNoMatch, isMatchLost = false, false, false

	-- Seat releases

	local function isSeatReleased(user: string): boolean
		return serverState.persistentEvents[Match.getSeatReleaseKey(user)] ~= nil
	end

	-- A release_seat event that remained in snapshots would also release a later seat of the same
	-- player.
	local function pruneSeatReleases()
		for key, entry in serverState.persistentEvents do
			local user = entry.event.type == "release_seat" and entry.event.user
			if
				user
				and not serverState.playerStates[user]
				and (not roster.entries[user] or match.state == "Ended")
			then
				serverState.persistentEvents[key] = nil
			end
		end
	end

	-- Admission

	local function admitPlayer(playerState: PlayerState, team: number)
		local user, userId = playerState.playerRef.user, playerState.player.UserId
		local rosterEntry: Message = roster.entries[user] or { user = user }
		playerState.rosterEntry = rosterEntry
		playerState.shouldReturnHome = controller.isSendingHome
		roster.absent[userId] = nil
		local seat = roster.seats[userId] or Roster.toSeat(rosterEntry, team)
		controller.firePlayerAdmitted(playerState.player, seat)
	end

	local function admitByRoster(playerState: PlayerState)
		local seat = roster.seats[playerState.player.UserId]
		if seat and match.state ~= "Ended" and not isSeatReleased(playerState.playerRef.user) then
			-- The next roster then comes from a backend that knows of this admission.
			context.link.restart()
			playerState.isAdmissionProvisional = true
			admitPlayer(playerState, seat.team)
		end
	end

	-- Confirms the provisional admissions that are on the current roster, and revokes the others:
	-- the backend reassigned those seats while this server was disconnected. Returns the players
	-- whose admission was revoked.
	local function resolveProvisionalAdmissions(): { Player }
		local revokedPlayers = {}
		for _, playerState in serverState:getAllPlayerStates() do
			local isSeated = roster.entries[playerState.playerRef.user] ~= nil
			if playerState.isAdmissionProvisional and not isSeated then
				playerState.rosterEntry = nil
				table.insert(revokedPlayers, playerState.player)
				-- An older backend sends back only players whom a snapshot reports as unadmitted.
				context.link.restart()
			end
			playerState.isAdmissionProvisional = nil
		end
		return revokedPlayers
	end

	local function handlePlayerLeft(playerState: PlayerState)
		pruneSeatReleases()
		if playerState.rosterEntry then
			local userId = playerState.player.UserId
			if roster.seats[userId] and match.state ~= "Ended" then
				roster.absent[userId] = "Left"
			end
			controller.firePlayerLeft(playerState.player)
		end
	end

	-- Command handlers

	local function openMatch(command: Message)
		hasMatch = true
		match.id, match.queue, match.data = command.match, command.queue, command.data or {}
		match.version = resolveVersion(context, command.version)
		for name, values in command.picks or {} do
			match.picks[name] = values[1]
		end
		task.spawn(onMatch, match)
	end

	-- An older backend does not report why a seat was lost.
	local function inferAbsences(unseatedUserIds: { number })
		for _, userId in unseatedUserIds do
			if not roster.absent[userId] then
				local isReleased = isSeatReleased(tostring(userId))
				roster.absent[userId] = if isReleased then "Released" else "Replaced"
			end
		end
	end

	local handlers: { [string]: (command: Message) -> () } = {}

	function handlers.match_hosted(command: Message)
		local hasChanged, unseatedUserIds = roster:applyUpdate(command)
		match.teams, match.seats = roster.teams, roster.seats
		inferAbsences(unseatedUserIds)
		pruneSeatReleases()
		local revokedPlayers = resolveProvisionalAdmissions()

		if not hasMatch then
			openMatch(command)
		elseif hasChanged then
			for _, userId in unseatedUserIds do
				controller.fireSeatLost(userId, roster.absent[userId])
			end
			for _, player in revokedPlayers do
				controller.firePlayerLeft(player)
			end
			controller.fireRosterChanged()
		end
	end

	function handlers.player_admitted(command: Message)
		local playerState = serverState:findPlayerState(command)
		if playerState and not playerState.rosterEntry then
			admitPlayer(playerState, command.team + 1)
		end
	end

	function handlers.match_started(command: Message)
		if match.state == "Gathering" then
			-- A store that is restored from a backup learns from the snapshot that the match started.
			serverState.persistentEvents.start_match = serverState.persistentEvents.start_match
				or serverState:createEntry({ type = "start_match" })
			roster:recordAbsences(command.absent)
			controller.markStarted()
		end
	end

	function handlers.match_ended(command: Message)
		if not command.match and match.state ~= "Gathering" then
			-- The store has lost the match, as after a restore. A running match needs nothing from
			-- it, but the players of a lost one may still have to be sent home.
			if isMatchLost and not controller.isSendingHome then
				match:finish()
			end
		elseif match.state ~= "Ended" then
			isMatchLost = command.reason == "aborted" or command.reason == "interrupted"
			roster:recordAbsences(command.absent)
			controller.markEnded(Wire.toPascalCase(command.reason))
		end
	end

	local function handleCommand(command: Message)
		if handlers[command.type] and (hasMatch or command.type == "match_hosted") then
			handlers[command.type](command)
		elseif not hasMatch and not hasWarnedOfNoMatch and isRejection(command) then
			hasWarnedOfNoMatch = true
			if Context.isReservedServer(context) then
				warn(NO_MATCH_WARNING)
			end
		end
	end

	local function isAwaitingArrivals(): boolean
		return hasMatch and match.state == "Gathering"
	end

	return {
		handleCommand = handleCommand,
		handlePlayerLeft = handlePlayerLeft,
		admitByRoster = admitByRoster,
		isAwaitingArrivals = isAwaitingArrivals,
	}
end

return table.freeze(Host)
