--!strict
-- Builds search and handoff request events from the game's arguments. Throws if one is invalid.

local State = require(script.Parent.State)
local Validation = require(script.Parent.Validation)
local Wire = require(script.Parent.Wire)

type Message = Wire.Message
type PlayerState = State.PlayerState

export type RequestDraft = {
	event: Message,
	playerStates: { PlayerState },
	members: { [PlayerState]: Message }?,
}

local MAX_PLAYERS_PER_MATCH = 700
local MAX_PLAYER_DATA_BYTES = 1024
local MAX_MATCH_DATA_BYTES = 16384

local function checkPlayerData(value: any, name: string): Message
	return Validation.checkData(value, name, MAX_PLAYER_DATA_BYTES)
end

local function checkPlayerCount(value: any, name: string): number
	return Validation.checkInteger(value, name, 1, MAX_PLAYERS_PER_MATCH)
end

local PARTY_MEMBER_VALIDATORS: { [string]: (any, string) -> any } = {
	player = Validation.checkPlayer,
	skill = Validation.checkSkill,
	data = checkPlayerData,
	roles = function(value, name)
		return Validation.checkList(value, name, 16, Validation.checkId)
	end,
	avoid = function(value, name)
		return Validation.checkList(value, name, 100, Validation.checkUserId)
	end,
}

local TEAM_MEMBER_VALIDATORS: { [string]: (any, string) -> any } = {
	player = Validation.checkPlayer,
	userId = Validation.checkUserId,
	party = Validation.checkId,
	skill = Validation.checkSkill,
	role = Validation.checkId,
	data = checkPlayerData,
}

local MATCH_OPTION_VALIDATORS: { [string]: (any, string) -> any } = {
	data = function(value, name)
		return Validation.checkData(value, name, MAX_MATCH_DATA_BYTES)
	end,
	minTeamSize = checkPlayerCount,
}

local function checkPartyMember(value: any, name: string): Message
	if type(value) ~= "table" then
		return { player = Validation.checkPlayer(value, name) }
	end
	local member = Validation.checkFields(value, name, PARTY_MEMBER_VALIDATORS)
	Validation.checkPlayer(member.player, `{name}.player`)
	return member
end

local function checkTeamMember(value: any, name: string): Message
	local member: Message = if type(value) == "table"
		then Validation.checkFields(value, name, TEAM_MEMBER_VALIDATORS)
		elseif type(value) == "number" then { userId = Validation.checkUserId(value, name) }
		else { player = Validation.checkPlayer(value, name) }
	Validation.check(member.player or member.userId, name, "must have a player or a userId")
	member.user = if member.player then tostring(member.player.UserId) else member.userId
	return member
end

local function checkTeam(value: any, name: string): { Message }
	local members = Validation.checkList(value, name, MAX_PLAYERS_PER_MATCH, checkTeamMember)
	Validation.check(#members > 0, name, "must not be empty")
	return members
end

local RequestBuilder = {}

-- Validates the parameters of Studio's test match, from which a handoff is built later.
function RequestBuilder.checkTestMatch(value: any, name: string): Message
	return Validation.checkFields(value, name, {
		players = checkPlayerCount,
		teams = checkPlayerCount,
		data = MATCH_OPTION_VALIDATORS.data,
	})
end

function RequestBuilder.buildSearch(
	state: State.State,
	queue: any,
	party: any,
	attributes: any
): RequestDraft
	local event = {
		type = "search_request",
		queue = Validation.checkId(queue, "queue"),
		attributes = if attributes == nil
			then nil
			else Validation.checkAttributes(attributes, "attributes"),
	}
	local playerStates, members = {}, {}
	for _, member in Validation.checkList(party, "party", MAX_PLAYERS_PER_MATCH, checkPartyMember) do
		local playerState = state:getPlayerState(member.player)
		if playerState and not members[playerState] then
			member.player, member.home =
				nil, playerState.rosterEntry and playerState.rosterEntry.home
			members[playerState] = State.addPlayerFields(playerState, member)
			table.insert(playerStates, playerState)
		end
	end
	return { event = event, playerStates = playerStates, members = members }
end

function RequestBuilder.buildHandoff(
	state: State.State,
	matchId: any,
	placeId: any,
	teams: any,
	options: any
): RequestDraft
	local matchOptions = Validation.checkFields(options, "options", MATCH_OPTION_VALIDATORS)
	local event: Message = {
		type = "handoff_request",
		match = Validation.checkId(matchId, "matchId"),
		place = Validation.checkPlaceId(placeId, "placeId"),
		teams = {},
		facts = {},
		data = matchOptions.data,
		min_team_size = matchOptions.minTeamSize,
	}
	local playerStates, isSeated = {}, {}
	for _, members in Validation.checkList(teams, "teams", MAX_PLAYERS_PER_MATCH, checkTeam) do
		local users = {}
		for _, member in members do
			local playerState = state.playerStates[member.user]
			if member.player and not (playerState and playerState.player == member.player) then
				continue -- This Player has left. A bare user id may be on another server.
			end
			Validation.check(not isSeated[member.user], "teams", "must not contain a player twice")
			isSeated[member.user] = true
			local rosterEntry: Message = playerState and playerState.rosterEntry or {}
			member.player, member.userId = nil, nil
			member.party, member.home = member.party or rosterEntry.party, rosterEntry.home
			table.insert(users, member.user)
			table.insert(event.facts, member)
			if playerState then
				table.insert(playerStates, playerState)
			end
		end
		if #users == 0 then
			return { event = event, playerStates = {} }
		end
		table.insert(event.teams, users)
	end
	local isWithinLimit = #event.facts <= MAX_PLAYERS_PER_MATCH
	Validation.check(isWithinLimit, "teams", `must have at most {MAX_PLAYERS_PER_MATCH} players`)
	return { event = event, playerStates = playerStates }
end

function RequestBuilder.buildRejoin(state: State.State, player: any, matchId: any): RequestDraft
	return {
		event = {
			type = "handoff_request",
			match = Validation.checkId(matchId, "matchId"),
			rejoin = true,
		},
		playerStates = {
			state:getPlayerState(Validation.checkPlayer(player, "player")) :: PlayerState,
		},
	}
end

return table.freeze(RequestBuilder)
