--!strict
-- The last surviving player wins. An eliminated player can fire the remote with "PlayAgain" or
-- "Home" before the match ends. Your combat code sets the attribute "Eliminated" on a Player.

local Muster = require(game:GetService("ServerScriptService").Muster)

local RESULTS_DURATION = 30

local remote = Instance.new("RemoteEvent")
remote.Name = "Royale"
remote.Parent = game:GetService("ReplicatedStorage")

local function countSurvivors(match: Muster.Match): number
	local survivorCount = 0
	for _, player in match:getPlayers() do
		survivorCount += if player:GetAttribute("Eliminated") then 0 else 1
	end
	return survivorCount
end

local function sendHomeUnlessSearching(match: Muster.Match, player: Player)
	if not Muster.getSearch(player) then
		match:sendHome(player)
	end
end

Muster.host(function(match)
	match.PlayerAdmitted:Connect(function(player)
		player:SetAttribute("Eliminated", false)
	end)

	match.PlayerLeft:Connect(function(player)
		if match.state == "Started" then
			match:releaseSeat(player.UserId) -- Otherwise an eliminated player could rejoin alive.
		end
	end)

	local remoteConnection = remote.OnServerEvent:Connect(function(player, choice)
		if not player:GetAttribute("Eliminated") and match.state ~= "Ended" then
			return
		elseif choice == "PlayAgain" then
			Muster.search("royale", { player }).StateChanged:Connect(function()
				sendHomeUnlessSearching(match, player)
			end)
		elseif choice == "Home" then
			match:sendHome(player)
		end
	end)

	if match:waitForStart() then
		repeat
			task.wait(1)
		until countSurvivors(match) <= 1
		match:finish({ sendHome = false })

		task.wait(RESULTS_DURATION)
		for _, player in match:getPlayers() do
			sendHomeUnlessSearching(match, player)
		end
	end
	remoteConnection:Disconnect()
end, { players = 2 })
