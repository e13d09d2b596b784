-- Vetoes and cancels that coincide with an outage or with each other.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local PORTAL_PLACE_ID = Fixture.PORTAL_PLACE_ID

local function failRequest()
	return nil, "NetFail"
end

return function(test)
	test("a player whose match teleport is vetoed during an outage is not requeued", function(universe, fixture)
		local lobby, prepareCount = fixture.startLobby(), 0
		lobby.Muster.bindToTeleport(function()
			prepareCount += 1
			lobby.interceptRequest = failRequest
			return false
		end)
		local player = lobby.addPlayer()
		local search = lobby.Muster.search("solo", { player })
		local failedEvents = Fixture.recordSignal(search.PlayerFailed)
		universe.waitUntil(function()
			return prepareCount > 0
		end)
		universe.advanceTime(10)
		expect(failedEvents, { { player, "HeldBack" } })

		lobby.interceptRequest = nil
		universe.advanceTime(15)
		fixture.syncWithBackend(lobby)
		expect({ search.state, search.reason, prepareCount }, { "Failed", "HeldBack", 1 })
		fixture.ignoreOutageWarnings()
	end)

	test("a veto is reported even if the call is also canceled", function(universe, fixture)
		local lobby, reason = fixture.startLobby(), nil
		function lobby.interceptRequest(request)
			reason = reason or string.match(request.body, '"reason":"([%w_]+)"')
			return universe.sendRequest(request)
		end
		local player, tracker = lobby.addPlayer(), lobby.Muster.newTracker()
		lobby.Muster.bindToTeleport(function()
			tracker:cancel(player)
			return false
		end)
		tracker:send(PORTAL_PLACE_ID, { player })
		fixture.syncWithBackend(lobby)
		expect(reason, "held_back")
	end)

	test("a cancel of several sends is reported once", function(universe, fixture)
		local lobby, cancelCount = fixture.startLobby(), 0
		function lobby.interceptRequest(request)
			cancelCount += select(2, string.gsub(request.body, "cancel_send", ""))
			return universe.sendRequest(request)
		end
		local player, tracker = lobby.addPlayer(), lobby.Muster.newTracker()
		for _ = 1, 2 do
			lobby.task.spawn(tracker.send, tracker, PORTAL_PLACE_ID, { player })
		end
		tracker:cancel(player)
		fixture.syncWithBackend(lobby)
		expect({ cancelCount, #universe.teleportCalls }, { 1, 0 })
	end)
end
