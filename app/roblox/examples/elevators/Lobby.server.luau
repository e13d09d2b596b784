--!strict
-- The players in an elevator when its doors close get a private match in its dungeon. An elevator
-- is a part with the tag "Elevator" and the attribute "Dungeon".

local CollectionService = game:GetService("CollectionService")
local Muster = require(game:GetService("ServerScriptService").Muster)

local DUNGEON_PLACE_ID = 1234567890
local CAPACITY = 4
local DEPARTURE_DELAY = 10

local isRiding: { [Player]: boolean } = {}

local function startDungeon(elevator: Instance, riders: { Player })
	for _, rider in riders do
		isRiding[rider] = nil
	end
	local handoff = Muster.createMatch(DUNGEON_PLACE_ID, { riders }, {
		data = { dungeon = elevator:GetAttribute("Dungeon") },
	})
	handoff.PlayerFailed:Connect(function(player, reason)
		print(`{player.Name} missed the elevator: {reason}`)
	end)
end

local function setUpElevator(elevator: Instance)
	local riders: { Player } = {}
	local prompt = Instance.new("ProximityPrompt")
	prompt.ActionText = "Step in"
	prompt.Parent = elevator

	prompt.Triggered:Connect(function(player)
		if isRiding[player] or Muster.getSearch(player) or #riders == CAPACITY then
			return
		end
		isRiding[player] = true
		table.insert(riders, player)
		if #riders == 1 then
			task.wait(DEPARTURE_DELAY)
			startDungeon(elevator, riders)
			riders = {}
		end
	end)
end

for _, elevator in CollectionService:GetTagged("Elevator") do
	setUpElevator(elevator)
end
