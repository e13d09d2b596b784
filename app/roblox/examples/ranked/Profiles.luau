--!strict
-- A placeholder for your profile library. One server at a time holds the lock on a player's
-- profile, so it must be released before a teleport, or the next server waits for it.

local DataStoreService = game:GetService("DataStoreService")
local Players = game:GetService("Players")
local Muster = require(game:GetService("ServerScriptService").Muster)

export type Profile = { rating: number, holder: string? }

local LOCK_TIMEOUT = 30 -- Seconds after which the lock's owner is assumed to have crashed.

local store = DataStoreService:GetDataStore("MusterExampleProfiles")
local profiles: { [Player]: Profile } = {}

local function release(player: Player)
	local profile = profiles[player]
	profiles[player] = nil
	if profile then
		store:UpdateAsync(tostring(player.UserId), function(stored: Profile)
			return if stored.holder == game.JobId then { rating = profile.rating } else nil
		end)
	end
end

local function load(player: Player)
	local lockDeadline = os.clock() + LOCK_TIMEOUT
	while player.Parent == Players and not profiles[player] do
		local ok, profile = pcall(
			store.UpdateAsync,
			store,
			tostring(player.UserId),
			function(stored)
				local isLocked = stored and stored.holder and stored.holder ~= game.JobId
				local rating = if stored then stored.rating else 1000
				return if isLocked and os.clock() < lockDeadline
					then nil
					else { rating = rating, holder = game.JobId }
			end
		)
		if ok and profile then
			profiles[player] = profile
		else
			task.wait(5)
		end
	end
	if player.Parent ~= Players then
		release(player)
	end
end

Muster.bindToTeleport(release)
Muster.PlayerStayed:Connect(load)
Players.PlayerAdded:Connect(load)
Players.PlayerRemoving:Connect(release)
for _, player in Players:GetPlayers() do
	task.spawn(load, player)
end

return {
	get = function(player: Player): Profile?
		return profiles[player]
	end,
}
