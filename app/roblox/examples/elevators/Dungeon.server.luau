--!strict

local Muster = require(game:GetService("ServerScriptService").Muster)

local function runMatch(match: Muster.Match)
	if match:waitForStart() then
		print(`{#match:getPlayers()} enter the {match.data.dungeon}`)
		task.wait(30) -- Your dungeon goes here.
		match:finish()
	end
end

-- The second argument configures the test match for running this place by itself in Studio.
Muster.host(runMatch, { data = { dungeon = "Test Cave" } })
