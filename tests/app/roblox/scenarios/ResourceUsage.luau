-- The connector's resource usage: HTTP requests and memory.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, PORTAL_PLACE_ID = Fixture.MATCH_PLACE_ID, Fixture.PORTAL_PLACE_ID

-- This VM has no collectgarbage. Allocating 40 MB of garbage forces several collection cycles, and
-- the minimum heap size observed approximates the live size.
local function measureHeapKilobytes()
	local minKilobytes = math.huge
	for _ = 1, 40000 do
		minKilobytes = math.min(minKilobytes, gcinfo() + #table.create(64))
	end
	return minKilobytes
end

local function fillLobby(lobby)
	for _ = #lobby.getPlayers() + 1, 50 do
		lobby.addPlayer()
	end
	return lobby.getPlayers()
end

return function(test)
	test("an idle lobby makes under 6 requests a minute", function(universe, fixture)
		local lobby = fixture.startLobby()
		fillLobby(lobby)
		universe.advanceTime(60)
		local before = lobby.requestCount
		universe.advanceTime(300)
		local perMinute = (lobby.requestCount - before) / 5
		universe.logDiagnostic(`{perMinute} requests a minute`)
		assert(perMinute < 6 and lobby.Muster.isConnected())
	end)

	test("a busy lobby of 50 makes under 120 requests a minute", function(universe, fixture)
		universe.placeScripts[MATCH_PLACE_ID], universe.placeScripts[PORTAL_PLACE_ID] = nil, nil
		local lobby = fixture.startLobby()
		local portal = lobby.Muster.newTracker()
		function universe.getTeleportResult()
			return if math.random() < 0.1 then "Failure" else nil
		end
		for tick = 1, 360 do
			local player = fillLobby(lobby)[math.random(50)]
			if tick % 8 == 0 then
				lobby.task.spawn(portal.send, portal, PORTAL_PLACE_ID, { player })
			elseif tick % 8 == 1 then
				lobby.removePlayer(player)
			else
				lobby.Muster.search("duel", { player })
			end
			universe.advanceTime(0.25)
			universe.task.wait()
		end
		universe.logDiagnostic(
			`{lobby.peakRequestsPerMinute} requests in the peak minute; {#universe.teleportCalls} teleports in total`
		)
		assert(lobby.peakRequestsPerMinute < 120 and #universe.teleportCalls > 100)
	end)

	local WITH_FIVE_PLAYER_QUEUE = {
		config = { ["queues.five"] = "{ place_id = 200, teams = 1, team_size = 5 }" },
	}
	test("memory usage is constant over 10,000 visits", WITH_FIVE_PLAYER_QUEUE, function(universe, fixture)
		universe.placeScripts[MATCH_PLACE_ID], universe.placeScripts[PORTAL_PLACE_ID], universe.isLeakCheckDisabled =
			nil, nil, true
		local lobby = fixture.startLobby()
		local function runVisitsAndMeasureHeap(count)
			for _ = 1, count / 50 do
				local players = fillLobby(lobby)
				local tracker = lobby.Muster.newTracker()
				lobby.Muster.search("five", table.move(players, 1, 5, 1, {}))
				lobby.Muster.search("trio", { players[6] }):cancel()
				lobby.Muster.search("duel", { players[7] })
				lobby.task.spawn(lobby.Muster.findMatchAsync, players[8])
				lobby.task.spawn(tracker.send, tracker, PORTAL_PLACE_ID, table.move(players, 11, 20, 1, {}))
				universe.waitUntil(function()
					return #lobby.getPlayers() == 35
				end)
				tracker:destroy()
				for _, player in lobby.getPlayers() do
					lobby.removePlayer(player)
				end
				table.clear(universe.teleportCalls)
				universe.advanceTime(6)
			end
			fixture.syncWithBackend(lobby)
			universe.advanceTime(60)
			return measureHeapKilobytes()
		end
		local before = runVisitsAndMeasureHeap(500)
		local after = runVisitsAndMeasureHeap(10000)
		universe.logDiagnostic(`{before} KB in use before 10,000 visits, and {after} KB after`)
		expect(after - before < 50, true)
	end)
end
