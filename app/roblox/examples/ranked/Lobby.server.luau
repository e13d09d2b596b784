--!strict
-- Clients fire the remote with "Search", "Cancel", "Accept" or "Decline", and read the search's
-- state from their Player's attributes.

local Players = game:GetService("Players")
local Muster = require(game:GetService("ServerScriptService").Muster)
local Profiles = require(script.Parent.Profiles)

local remote = Instance.new("RemoteEvent")
remote.Name = "Ranked"
remote.Parent = game:GetService("ReplicatedStorage")

remote.OnServerEvent:Connect(function(player, action)
	local search, profile = Muster.getSearch(player), Profiles.get(player)
	if action == "Search" and profile then
		Muster.search("ranked", { { player = player, skill = profile.rating } })
	elseif action == "Cancel" and search then
		search:cancel()
	elseif (action == "Accept" or action == "Decline") and search then
		search:answerReadyCheck(player, action == "Accept")
	end
end)

-- A player who disconnected from a running match rejoins it immediately.
local function rejoinRunningMatch(player: Player)
	local matchId = Muster.findMatchAsync(player)
	if matchId then
		Muster.rejoin(player, matchId)
	end
end

Players.PlayerAdded:Connect(rejoinRunningMatch)
for _, player in Players:GetPlayers() do
	task.spawn(rejoinRunningMatch, player)
end
