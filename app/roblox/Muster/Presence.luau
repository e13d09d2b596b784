--!strict
-- Reports each player's join and leave exactly once, regardless of the order in which Roblox runs
-- the place's event handlers, and reports when the player's device has finished loading.

local Players = game:GetService("Players")

local Validation = require(script.Parent.Validation)

export type Listener = {
	onJoin: (Player) -> (),
	onLoaded: (Player) -> (), -- Also called for a player who was not loading at `onJoin`.
	onLeave: (Player) -> (),
}

local Presence = {}

-- An unknown PlayerPresence item counts as loaded, so that it cannot delay a match.
function Presence.isLoading(player: Player): boolean
	return player.Presence.Name == "Loading"
end

-- Returns a function that registers players who are not yet known. Call it before looking up a
-- player, because the game's PlayerAdded handler may run before this module's.
function Presence.watchPlayers(listener: Listener): (players: any) -> ()
	local isPresent: { [Player]: boolean } = {}
	local presenceConnections: { [Player]: RBXScriptConnection } = {}

	local function registerPlayer(player: Player)
		if isPresent[player] == nil and player.Parent == Players then
			isPresent[player] = true
			listener.onJoin(player)
		end
	end

	local function syncPlayers(players: any)
		if Validation.isPlayer(players) then
			registerPlayer(players)
			return
		end
		for _, player in Players:GetPlayers() do
			registerPlayer(player)
		end
	end

	-- Separate from registerPlayer, which also runs on the game's threads: destroying a Script
	-- disconnects the connections that it made.
	local function watchPlayer(player: Player)
		local function reportIfLoaded()
			if not Presence.isLoading(player) then
				listener.onLoaded(player)
			end
		end
		registerPlayer(player)
		if isPresent[player] and not presenceConnections[player] then
			presenceConnections[player] =
				player:GetPropertyChangedSignal("Presence"):Connect(reportIfLoaded)
			reportIfLoaded()
		end
	end

	Players.PlayerAdded:Connect(watchPlayer)
	Players.PlayerRemoving:Connect(function(player)
		if presenceConnections[player] then
			presenceConnections[player]:Disconnect()
		end
		-- The player may still appear present until the other handlers have run.
		isPresent[player], presenceConnections[player] = false, nil
		listener.onLeave(player)
		task.wait()
		isPresent[player] = nil
	end)
	for _, player in Players:GetPlayers() do
		watchPlayer(player)
	end
	return syncPlayers
end

return table.freeze(Presence)
