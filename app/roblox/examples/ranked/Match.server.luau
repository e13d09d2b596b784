--!strict

local Muster = require(game:GetService("ServerScriptService").Muster)
local Profiles = require(script.Parent.Profiles)

local RATING_DELTA = 16

local function playRound(): number
	task.wait(30) -- Your game goes here.
	return math.random(2)
end

local function runMatch(match: Muster.Match)
	match.SeatLost:Connect(function(userId, reason)
		print(`User {userId} lost their seat: {reason}`)
	end)
	if not match:waitForStart() then
		return -- Too few arrived. Muster sends them back, and resumes their searches.
	end
	local winningTeam = playRound()
	for _, player in match:getPlayers() do
		local profile = Profiles.get(player)
		if profile then
			profile.rating += if match.seats[player.UserId].team == winningTeam
				then RATING_DELTA
				else -RATING_DELTA
		end
	end
	match:finish() -- Profiles saves each rating before the teleport home.
end

Muster.host(runMatch, { teams = 2 })
