-- Trackers, teleport preparation, teleport data and soft shutdown.

local Fixture = require("harness/Fixture")
local Objects = require("fakes/Objects")
local expect = require("harness/expect")

local MATCH_PLACE_ID, PORTAL_PLACE_ID, LOBBY_PLACE_ID =
	Fixture.MATCH_PLACE_ID, Fixture.PORTAL_PLACE_ID, Fixture.LOBBY_PLACE_ID
local TOKEN_KEY = "__ChloeKernelTeleportAttempt"
local PORTAL_TELEPORT = { purpose = "Tracker", placeId = PORTAL_PLACE_ID }

local function makeTeleportOptions(server, data)
	local options = server.createInstance("TeleportOptions")
	options:SetTeleportData(data)
	return options
end

return function(test)
	test("tracker, match and shutdown teleports never overlap for one player", function(universe, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby = fixture.startLobby()
		local player, idlePlayer = fixture.addSearchingPlayers(lobby, "solo", 1), lobby.addPlayer()
		local call = fixture.waitForCount(universe.teleportCalls, 1)[1]
		local portal = lobby.Muster.newTracker()
		assert(portal:isPending(player))
		expect({ portal:send(PORTAL_PLACE_ID, { player }) }, { false, "TeleportPending" })

		lobby.shutDown()
		fixture.waitForArrival(idlePlayer, LOBBY_PLACE_ID)
		call.completeTeleport(player)
		fixture.waitForMatchStart(player)
		for index = 2, #universe.teleportCalls do
			expect(universe.teleportCalls[index].players[1].UserId, idlePlayer.UserId)
		end
	end)

	test("a player with a pending tracker teleport cannot search", function(_, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { player })
		expect(fixture.waitForState(lobby.Muster.search("solo", { player }), "Failed").reason, "AlreadyTeleporting")
	end)

	test("a closing lobby's players reach a new lobby through a transit server", function(universe, fixture)
		-- Use one place for lobbies and matches, so that its transit servers also run the match
		-- script.
		universe.placeScripts[LOBBY_PLACE_ID] = universe.placeScripts[MATCH_PLACE_ID]
		fixture.queueTeleportResults("Failure")
		local lobby = fixture.startLobby()
		local a, b = fixture.addSearchingPlayers(lobby, "duel", 1), lobby.addPlayer()
		local search = lobby.Muster.getSearch(a)
		lobby.shutDown()
		universe.waitUntil(function()
			local server = universe.locatePlayer(a)
			return server and server ~= lobby and not server.isReserved and universe.locatePlayer(b) == server
		end)
		universe.waitUntil(function()
			return lobby.isClosed
		end)
		expect({ search.state, search.reason }, { "Canceled", "ServerClosing" })
		for _, call in universe.teleportCalls do
			expect(call.data.__MusterTransit, call.server == lobby or nil)
			expect(call.server.match, nil)
		end
	end)

	test("a closing lobby's players leave the transit server in one call", function(universe, fixture)
		local lobby = fixture.startLobby()
		for _ = 1, 6 do
			lobby.addPlayer()
		end
		local players = lobby.getPlayers()
		function universe.getTeleportResult(_, call)
			return if call.server == lobby then "NoResult" else nil
		end
		lobby.shutDown()
		local shutdownCall = fixture.waitForCount(universe.teleportCalls, 1)[1]
		for _, player in players do
			shutdownCall.completeTeleport(player)
			universe.task.wait(0.3) -- Each arrival is reported in its own request.
		end
		local onwardCall = fixture.waitForCount(universe.teleportCalls, 2)[2]
		expect({ #onwardCall.players, onwardCall.destination }, { 6, { ForcePublicServer = true } })
	end)

	test("a closing VIP server's players return to that VIP server", function(universe, fixture)
		local vipServer = fixture.startLobby({ privateServerId = "a-vip-server", ownerId = 1 })
		vipServer.addPlayer()
		vipServer.addPlayer()
		vipServer.shutDown()
		local onwardCall = fixture.waitForCount(universe.teleportCalls, 2)[2]
		expect({ #onwardCall.players, onwardCall.destination }, { 2, { VipServerId = "a-vip-server" } })
	end)

	test("a close for moderation interrupts the match and teleports no player", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player = fixture.addSearchingPlayers(lobby, "solo", 1)
		local matchServer = fixture.waitForMatchStart(player)
		local startedAt = universe.now()
		matchServer.shutDown("Moderation")
		universe.waitUntil(function()
			return matchServer.isClosed
		end)
		assert(universe.now() - startedAt < 15, "the connector waited for its shutdown timeout")
		expect({ #universe.teleportCalls, lobby.Muster.findMatchAsync(lobby.addPlayer(player.UserId)) }, { 1 })
	end)

	test("an unknown CloseReason causes a soft shutdown", function(_, fixture)
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		lobby.shutDown("FutureReason")
		fixture.waitForArrival(player, LOBBY_PLACE_ID)
	end)

	test("an unknown TeleportResult is retried", function(universe, fixture)
		fixture.queueTeleportResults("FutureResult")
		fixture.waitForMatchStart(fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1))
		expect(#universe.teleportCalls, 2)
	end)

	test("ForcePublicServer survives a retry, and excludes other destinations", function(universe, fixture)
		fixture.queueTeleportResults("Failure")
		local vipServer = fixture.startLobby({ privateServerId = "a-vip-server", ownerId = 1 })
		local player, tracker = vipServer.addPlayer(), vipServer.Muster.newTracker()
		local options = vipServer.createInstance("TeleportOptions")
		options.ForcePublicServer, options.ServerInstanceId = true, "job-id"
		expect(tracker:send(LOBBY_PLACE_ID, { player }, options), false)
		universe.expectWarningOrError("options must specify at most one destination")

		options.ServerInstanceId = ""
		tracker:send(LOBBY_PLACE_ID, { player }, options)
		expect(fixture.waitForArrival(player, LOBBY_PLACE_ID).game.PrivateServerId, "")
		expect(universe.teleportCalls[2].destination, { ForcePublicServer = true })
	end)

	test("a teleport whose seat is revoked during preparation is not started", function(universe, fixture)
		local slowLobby, isRevoked = universe.startServer(LOBBY_PLACE_ID), false
		function slowLobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			isRevoked = isRevoked or string.find(body, "seat_revoked") ~= nil
			return status, body
		end
		slowLobby.Muster.bindToTeleport(function()
			universe.waitUntil(function()
				return isRevoked
			end)
			slowLobby.task.wait()
		end)
		local stayedEvents = Fixture.recordSignal(slowLobby.Muster.PlayerStayed)
		local slowPlayer = fixture.addSearchingPlayers(slowLobby, "duel", 1)
		local _, match = fixture.waitForMatch(fixture.addSearchingPlayers(fixture.startLobby(), "duel", 1))
		match:finish({ sendHome = false })

		expect(fixture.waitForCount(stayedEvents, 1)[1][1], slowPlayer)
		fixture.waitForAttribute(slowPlayer, "MusterState", "Searching")
		expect(#universe.teleportCalls, 1)
	end)

	test("a vetoed shutdown teleport does not keep the server open", function(universe, fixture)
		local lobby = fixture.startLobby()
		local stayedEvents = Fixture.recordSignal(lobby.Muster.PlayerStayed)
		lobby.Muster.bindToTeleport(function(_, teleport)
			return teleport.purpose ~= "Shutdown"
		end)
		lobby.addPlayer()
		universe.task.wait()
		lobby.shutDown()
		expect(fixture.waitForCount(stayedEvents, 1)[1][2], "HeldBack")
		universe.advanceTime(5)
		expect({ lobby.isClosed, #universe.teleportCalls }, { true, 0 })
	end)

	test("a closing match server's players return home", function(_, fixture)
		local player = fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1)
		local matchServer = fixture.waitForMatchStart(player)
		matchServer.shutDown()
		fixture.waitForArrival(player, LOBBY_PLACE_ID)
		expect(matchServer.endedEvents, { { "Interrupted" } })
	end)

	test("a server with a scheduled restart rejects new searches", function(universe, fixture)
		local lobby = fixture.startLobby()
		lobby.scheduleRestart()
		universe.task.wait()
		expect(
			fixture.waitForState(lobby.Muster.search("solo", { lobby.addPlayer() }), "Failed").reason,
			"ServerClosing"
		)
	end)

	test("a call that passes its deadline stays pending and is not retried", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player, portal = lobby.addPlayer(), lobby.Muster.newTracker()
		local stayedEvents, stuckEvents =
			Fixture.recordSignal(lobby.Muster.PlayerStayed), Fixture.recordSignal(lobby.Muster.TeleportStuck)
		local failures, onFailure = fixture.newFailureRecorder()
		function universe.onTeleportCall()
			fixture.waitForCount(stuckEvents, 1)
		end
		fixture.queueTeleportResults("NoResult")
		expect({ portal:send(PORTAL_PLACE_ID, { player }, nil, onFailure, lobby.getClock() + 3) }, { true })
		expect(
			{ stuckEvents, stayedEvents },
			{ { { player, PORTAL_TELEPORT } }, { { player, "Stuck", PORTAL_TELEPORT } } }
		)
		expect({ portal:isPending(player), failures }, { true, {} })

		universe.teleportCalls[1].completeTeleport(player, "Failure")
		expect(
			fixture.waitForCount(failures, 1),
			{ { player, "TeleportTimedOut", "Failure", "Teleport result: Failure" } }
		)
		expect({ portal:isPending(player), #universe.teleportCalls, #stayedEvents }, { false, 1, 1 })
	end)

	test("send returns each of its results", function(universe, fixture)
		function universe.getTeleportResult()
			return "NoResult"
		end
		local lobby = fixture.startLobby()
		local a, b, c, departedPlayer = lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer()
		lobby.removePlayer(departedPlayer)
		local tracker, otherTracker = lobby.Muster.newTracker(), lobby.Muster.newTracker()
		local failures, onFailure = fixture.newFailureRecorder()

		expect({ tracker:send(PORTAL_PLACE_ID, { departedPlayer }) }, { false, "NoPlayers" })
		expect({ tracker:send(PORTAL_PLACE_ID, { a, a, departedPlayer }) }, { true })
		expect({ otherTracker:send(PORTAL_PLACE_ID, { a, b }) }, { true, "TeleportPending" })
		expect(
			{ otherTracker:send(PORTAL_PLACE_ID, { c }, nil, onFailure, lobby.getClock() - 1) },
			{ false, "TeleportTimedOut" }
		)
		expect(fixture.waitForCount(failures, 1), { { c, "TeleportTimedOut" } })
		tracker:destroy()
		tracker:destroy()
		expect({ tracker:send(PORTAL_PLACE_ID, { c }) }, { false, "Destroyed" })
		expect(
			{ universe.teleportCalls[1].players, universe.teleportCalls[2].players, #universe.teleportCalls },
			{ { a }, { b }, 2 }
		)
	end)

	test("a send of more than 50 players is split into two calls", function(universe, fixture)
		local lobby = fixture.startLobby()
		for _ = 1, 60 do
			lobby.addPlayer()
		end
		expect({ lobby.Muster.newTracker():send(999, lobby.getPlayers()) }, { true })
		expect({ #universe.teleportCalls[1].players, #universe.teleportCalls[2].players }, { 50, 10 })
	end)

	test("after a cancel or a destroy there is no retry and no onFailure call", function(universe, fixture)
		fixture.queueTeleportResults("NoResult", "NoResult")
		local lobby = fixture.startLobby()
		local a, b, tracker = lobby.addPlayer(), lobby.addPlayer(), lobby.Muster.newTracker()
		local stayedEvents = Fixture.recordSignal(lobby.Muster.PlayerStayed)
		local failures, onFailure = fixture.newFailureRecorder()
		tracker:send(PORTAL_PLACE_ID, { a, b }, nil, onFailure)
		lobby.Muster.newTracker():cancel(b)
		tracker:cancel(a)
		expect(stayedEvents, { { a, "Canceled", PORTAL_TELEPORT } })
		tracker:destroy()
		expect({ #stayedEvents, tracker:isPending(a), tracker:isPending(b) }, { 2, true, true })

		universe.teleportCalls[1].completeTeleport(a, "Failure")
		universe.teleportCalls[1].completeTeleport(b, "Unauthorized")
		fixture.syncWithBackend(lobby)
		expect(
			{ tracker:isPending(a), tracker:isPending(b), failures, #universe.teleportCalls },
			{ false, false, {}, 1 }
		)
		expect({ lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { a, b }) }, { true })
	end)

	test("a game can create any number of trackers without destroying them", function(universe, fixture)
		local lobby = fixture.startLobby()
		for _ = 1, 6 do
			local results = {}
			for _ = 1, 50 do
				lobby.task.spawn(function()
					local _, errorMessage = lobby.Muster.newTracker():send(999, { lobby.addPlayer() })
					table.insert(results, errorMessage or "Sent")
				end)
			end
			expect(fixture.waitForCount(results, 50), table.create(50, "Sent"))
			universe.waitUntil(function()
				return #lobby.getPlayers() == 0
			end)
			universe.task.wait()
		end
	end)

	test("a cancel does not affect another tracker's send", function(universe, fixture)
		fixture.queueTeleportResults("NoResult")
		local lobby = fixture.startLobby()
		local player, owningTracker, otherTracker =
			lobby.addPlayer(), lobby.Muster.newTracker(), lobby.Muster.newTracker()
		owningTracker:send(PORTAL_PLACE_ID, { player })
		lobby.task.spawn(otherTracker.send, otherTracker, PORTAL_PLACE_ID, { player })
		otherTracker:cancel(player)
		fixture.syncWithBackend(lobby)
		universe.teleportCalls[1].completeTeleport(player, "Failure")
		fixture.waitForArrival(player, PORTAL_PLACE_ID)
	end)

	test("three failed calls are reported, and the callback can send again", function(universe, fixture)
		fixture.queueTeleportResults("Failure", "GameFull", "Failure")
		local lobby = fixture.startLobby()
		local player, tracker = lobby.addPlayer(), lobby.Muster.newTracker()
		local failureArguments
		tracker:send(PORTAL_PLACE_ID, { player }, nil, function(...)
			failureArguments = { #universe.teleportCalls, ... }
			tracker:send(PORTAL_PLACE_ID, { player })
		end)
		fixture.waitForArrival(player, PORTAL_PLACE_ID)
		expect(failureArguments, { 3, player, "TeleportFailed", "Failure", "Teleport result: Failure" })
	end)

	test("teleport data and the server that Roblox chose survive a retry", function(universe, fixture)
		local data = {
			empty = {},
			nested = { { 1, 2 }, {}, { deep = { false } } },
			["1"] = { ["2"] = "keys that look like numbers", [""] = 0 },
			numbers = { 0.1 + 0.2, 1 / 3, 2 ^ 53, -2 ^ 53, 5e-324 },
			text = 'é😀 \0 "\\\n',
			fakeInfinity = { t = "numeric", v = "inf" },
		}
		local lobby = fixture.startLobby()
		local a, b = lobby.addPlayer(), lobby.addPlayer()
		function universe.getTeleportResult(player)
			return if player == b and #universe.teleportCalls == 1 then "Failure" else nil
		end
		local options = makeTeleportOptions(lobby, data)
		options.ShouldReserveServer = true
		lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { a, b }, options)

		local server, arrivedPlayer = fixture.waitForArrival(b, PORTAL_PLACE_ID)
		expect(fixture.waitForArrival(a, PORTAL_PLACE_ID), server)
		local receivedData = arrivedPlayer:GetJoinData().TeleportData
		assert(receivedData[TOKEN_KEY] ~= universe.teleportCalls[1].data[TOKEN_KEY])
		receivedData[TOKEN_KEY] = nil
		expect({ receivedData, options:GetTeleportData(), options.ShouldReserveServer }, { data, data, true })
	end)

	test("a send with an invalid argument is rejected with the reason", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player, tracker = lobby.addPlayer(), lobby.Muster.newTracker()
		local function expectRejection(reason, ...)
			expect({ tracker:send(...) }, { false, `InvalidRequest: {reason}` })
			universe.expectWarningOrError(reason)
		end

		local cycle = {}
		cycle.self = cycle
		local keysError = "must be a list without gaps, or have only UTF-8 strings as keys"
		local rangeError = "must be a number from -9007199254740992 to 9007199254740992"
		local cases = {
			{ { x = { [1] = 1, y = 2 } }, `TeleportData.x {keysError}` },
			{ { x = { [1] = 1, [3] = 3 } }, `TeleportData.x {keysError}` },
			{ { x = { [123456] = true } }, `TeleportData.x {keysError}` },
			{ { x = { ["\255"] = true } }, `TeleportData.x {keysError}` },
			{ { x = { 0 / 0 } }, `TeleportData.x[1] {rangeError}` },
			{ { x = math.huge }, `TeleportData.x {rangeError}` },
			{ { x = 2 ^ 53 + 2 }, `TeleportData.x {rangeError}` },
			{ { x = "\255" }, "TeleportData.x must be valid UTF-8" },
			{ { x = player }, "TeleportData.x has type Instance, which JSON does not support" },
			{
				{ x = Objects.newDatatype("CFrame", {}) },
				"TeleportData.x has type CFrame, which JSON does not support",
			},
			{ { x = buffer.create(1) }, "TeleportData.x has type buffer, which JSON does not support" },
			{ { x = setmetatable({}, {}) }, "TeleportData.x must not have a metatable" },
			{ { x = string.rep("x", 16384) }, "TeleportData must be at most 16384 bytes as JSON" },
			{ cycle, "TeleportData has a cycle, or more than 16 levels" },
			{ { "a list" }, "TeleportData must have only UTF-8 strings as keys" },
			{ "text", "TeleportData must be a dictionary" },
		}
		for _, case in cases do
			expectRejection(case[2], PORTAL_PLACE_ID, { player }, makeTeleportOptions(lobby, case[1]))
		end

		local conflictingOptions = lobby.createInstance("TeleportOptions")
		conflictingOptions.ShouldReserveServer, conflictingOptions.ServerInstanceId = true, "job-id"
		expectRejection("options must specify at most one destination", PORTAL_PLACE_ID, { player }, conflictingOptions)
		expectRejection("placeId must be a number from 0 to 9007199254740992", -1, { player })
		expectRejection("players must be a list", PORTAL_PLACE_ID, player)
		local deadlineError = "deadline must be an os.clock() time, at most one hour ahead"
		expectRejection(deadlineError, PORTAL_PLACE_ID, { player }, nil, nil, os.time())
		expect({ #universe.teleportCalls, tracker:send(PORTAL_PLACE_ID, { player }) }, { 0, true })
	end)

	test("bindToTeleport runs once per player and can veto a teleport", function(universe, fixture)
		fixture.queueTeleportResults("Failure")
		local lobby = fixture.startLobby()
		local a, b, vetoedPlayer = lobby.addPlayer(), lobby.addPlayer(), lobby.addPlayer()
		local prepareCalls, stayedEvents = {}, Fixture.recordSignal(lobby.Muster.PlayerStayed)
		lobby.Muster.bindToTeleport(function(player, teleport)
			lobby.task.wait(0.1)
			table.insert(prepareCalls, { player, teleport.purpose, #universe.teleportCalls })
			return player ~= vetoedPlayer
		end)
		local search = lobby.Muster.search("trio", { a, b, vetoedPlayer })
		local failedEvents = Fixture.recordSignal(search.PlayerFailed)

		local _, match = fixture.waitForMatchStart(a)
		expect(prepareCalls, { { a, "Match", 0 }, { b, "Match", 0 }, { vetoedPlayer, "Match", 0 } })
		expect(fixture.waitForCount(failedEvents, 1), { { vetoedPlayer, "HeldBack" } })
		expect(stayedEvents, { { vetoedPlayer, "HeldBack", { purpose = "Match", placeId = MATCH_PLACE_ID } } })
		expect({ search.state, match.absent }, { "Matched", { [vetoedPlayer.UserId] = "HeldBack" } })
	end)

	test("a cancel during preparation fires PlayerStayed after the callbacks finish", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player, tracker, steps = lobby.addPlayer(), lobby.Muster.newTracker(), {}
		lobby.Muster.bindToTeleport(function()
			tracker:cancel(player)
			lobby.task.wait(0.1)
			table.insert(steps, "Released")
		end)
		lobby.Muster.PlayerStayed:Connect(function(_, reason)
			table.insert(steps, reason)
		end)
		tracker:send(PORTAL_PLACE_ID, { player })
		expect({ steps, #universe.teleportCalls, tracker:isPending(player) }, { { "Released", "Canceled" }, 0, false })
	end)

	local WITH_SHORT_PREPARE_TIMEOUT = { config = { ["teleports.prepare"] = '"200ms"' } }
	test(
		"listeners that never return or that throw do not block a teleport",
		WITH_SHORT_PREPARE_TIMEOUT,
		function(universe, fixture)
			local lobby = fixture.startLobby()
			local player = lobby.addPlayer()
			local function throwError()
				error("injected callback error")
			end
			lobby.Muster.bindToTeleport(coroutine.yield)
			lobby.Muster.bindToTeleport(throwError)
			local search = lobby.Muster.search("solo", { player })
			search.StateChanged:Connect(coroutine.yield)
			search.StateChanged:Connect(throwError)
			assert(not pcall(search.StateChanged.Connect, search.StateChanged, nil))
			local states = Fixture.recordSignal(search.StateChanged)

			fixture.waitForMatchStart(player)
			expect(states, { { "Matched" } })
			universe.expectWarningOrError("A bindToTeleport callback failed")
			universe.expectWarningOrError("injected callback error")
		end
	)

	test("a command that arrives after its deadline teleports no player", function(universe, fixture)
		local lobby = universe.startServer(LOBBY_PLACE_ID)
		local player, deadline = lobby.addPlayer(), lobby.getClock() + 3
		function lobby.interceptRequest(request)
			local status, body = universe.sendRequest(request)
			if string.find(body, "teleport_call") then
				universe.task.wait(deadline - lobby.getClock())
			end
			return status, body
		end
		local failures, onFailure = fixture.newFailureRecorder()
		lobby.Muster.newTracker():send(PORTAL_PLACE_ID, { player }, nil, onFailure, deadline)
		expect({ fixture.waitForCount(failures, 1)[1][2], #universe.teleportCalls }, { "TeleportTimedOut", 0 })
	end)
end
