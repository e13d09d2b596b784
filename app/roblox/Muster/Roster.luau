--!strict
-- A match's seats and absent players, as last reported by the backend.

local HttpService = game:GetService("HttpService")

local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Message = Wire.Message

local Roster = {}
Roster.__index = Roster

type Fields = {
	entries: { [string]: Message }, -- In wire format, by user id.
	teams: { { number } },
	seats: { [number]: Types.Seat },
	absent: { [number]: Types.Absence }, -- Updated in place: the Match object shares this table.
}
export type Roster = typeof(setmetatable({} :: Fields, Roster))

function Roster.new(): Roster
	local fields: Fields = { entries = {}, teams = {}, seats = {}, absent = {} }
	return setmetatable(fields, Roster)
end

function Roster.toSeat(rosterEntry: Message, team: number): Types.Seat
	return {
		userId = tonumber(rosterEntry.user) :: number,
		team = team,
		party = rosterEntry.party,
		skill = rosterEntry.skill or 0,
		role = rosterEntry.role,
		attributes = rosterEntry.attributes or {},
		data = rosterEntry.data or {},
	}
end

-- Records the `absent` list of a command. Returns true if any player's absence changed.
function Roster.recordAbsences(self: Roster, absentPlayers: { Message }?): boolean
	local hasChanged = false
	for _, absentPlayer in absentPlayers or {} :: { Message } do
		local userId = tonumber(absentPlayer.user) :: number
		-- The backend does not store `late`, so it omits the flag after a restart.
		local isLate = absentPlayer.late or self.absent[userId] == "Late"
		local absence = if isLate then "Late" else Wire.toPascalCase(absentPlayer.reason)
		hasChanged = hasChanged or self.absent[userId] ~= absence
		self.absent[userId] = absence
	end
	return hasChanged
end

local function replaceSeats(self: Roster, command: Message)
	self.entries, self.teams, self.seats = {}, {}, {}
	for _, rosterEntry in command.players or {} do
		self.entries[rosterEntry.user] = rosterEntry
	end
	for team, users in command.teams do
		self.teams[team] = {}
		for index, user in users do
			local seat = Roster.toSeat(self.entries[user], team)
			self.teams[team][index], self.seats[seat.userId] = seat.userId, seat
		end
	end
end

-- Applies a match_hosted command. Returns false if it repeats the current roster, and the ids of
-- the users who lost their seats.
function Roster.applyUpdate(self: Roster, command: Message): (boolean, { number })
	local previousTeams, previousSeats = self.teams, self.seats
	replaceSeats(self, command)
	local unseatedUserIds = {}
	for userId in previousSeats do
		if not self.seats[userId] then
			table.insert(unseatedUserIds, userId)
		end
	end
	for userId in self.seats do
		if not previousSeats[userId] then
			self.absent[userId] = nil -- A user who lost a seat can get another.
		end
	end
	local hasChanged = self:recordAbsences(command.absent)
		or HttpService:JSONEncode(self.teams) ~= HttpService:JSONEncode(previousTeams)
	return hasChanged, unseatedUserIds
end

return Roster
