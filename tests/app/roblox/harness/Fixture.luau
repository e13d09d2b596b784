-- The test fixture: a game with a lobby place, a match place and a portal's destination place.

local Fixture = { LOBBY_PLACE_ID = 100, MATCH_PLACE_ID = 200, PORTAL_PLACE_ID = 300 }

local DEFAULT_CONFIG = {
	["queues.solo"] = "{ place_id = 200, teams = 1, team_size = 1 }",
	["queues.duel"] = "{ place_id = 200, teams = 2, team_size = 1 }",
	["queues.trio"] = "{ place_id = 200, teams = 1, team_size = 3, min_to_start = 1, backfill = false }",
	["teleports.standard.waits_after_throw"] = '["50ms"]',
	["teleports.standard.waits_after_failure"] = '["50ms"]',
	["handoff.reserve_waits"] = '["50ms"]',
}

-- Returns the TOML config of a scenario's universe.
function Fixture.buildConfig(overrides)
	local values, lines = table.clone(DEFAULT_CONFIG), {}
	for key, value in overrides or {} do
		values[key] = value
	end
	for key, value in values do
		table.insert(lines, `{key} = {value}`)
	end
	return table.concat(lines, "\n")
end

-- Returns scenario options that add the queue "custom", whose TOML keys are `rules`.
function Fixture.withCustomQueue(rules)
	return { config = { ["queues.custom"] = `\{ place_id = 200, {rules} }` } }
end

-- Returns a list to which the arguments are appended each time `signal` fires.
function Fixture.recordSignal(signal)
	local events = {}
	signal:Connect(function(...)
		table.insert(events, { ... })
	end)
	return events
end

local function loadConnector(server)
	server.Muster = server.requireMuster()
end

local function runMatchScript(server)
	loadConnector(server)
	server.Muster.host(function(match)
		assert(server.match == nil, "onMatch was called twice")
		server.match = match
		server.admittedEvents, server.rosterChangedEvents =
			Fixture.recordSignal(match.PlayerAdmitted), Fixture.recordSignal(match.RosterChanged)
		if match.SeatLost then -- The previous release's connector has neither signal.
			server.leftEvents, server.seatLostEvents =
				Fixture.recordSignal(match.PlayerLeft), Fixture.recordSignal(match.SeatLost)
		end
		server.startedEvents, server.endedEvents =
			Fixture.recordSignal(match.Started), Fixture.recordSignal(match.Ended)
	end)
end

function Fixture.new(universe)
	local fixture = {}
	universe.settings = { url = "https://muster.example.com", lobbyPlaceId = Fixture.LOBBY_PLACE_ID }
	universe.placeScripts[Fixture.LOBBY_PLACE_ID] = loadConnector
	universe.placeScripts[Fixture.MATCH_PLACE_ID] = runMatchScript
	universe.placeScripts[Fixture.PORTAL_PLACE_ID] = loadConnector

	function fixture.startLobby(options)
		local lobby = universe.startServer(Fixture.LOBBY_PLACE_ID, options)
		universe.waitUntil(lobby.Muster.isConnected)
		return lobby
	end

	-- Waits until the user arrives in `placeId`. Returns the server and their Player on it.
	function fixture.waitForArrival(player, placeId)
		universe.waitUntil(function()
			local server, arrivedPlayer = universe.locatePlayer(player)
			return server and server.placeId == placeId and arrivedPlayer ~= player
		end)
		return universe.locatePlayer(player)
	end

	function fixture.waitForAttribute(player, name, value)
		universe.waitUntil(function()
			return player:GetAttribute(name) == value
		end)
	end

	-- Calls `setUpServer` on each new server, before the place's script runs.
	function fixture.onServerStart(setUpServer)
		for placeId, placeScript in table.clone(universe.placeScripts) do
			universe.placeScripts[placeId] = function(server)
				setUpServer(server)
				placeScript(server)
			end
		end
	end

	function fixture.waitForState(searchOrMatch, state)
		universe.waitUntil(function()
			return searchOrMatch.state == state
		end)
		return searchOrMatch
	end

	function fixture.waitForCount(list, count)
		universe.waitUntil(function()
			return #list >= count
		end)
		return list
	end

	-- Waits until the user is on a match server whose onMatch has run. Returns the server and
	-- match.
	function fixture.waitForMatch(player)
		local matchServer = fixture.waitForArrival(player, Fixture.MATCH_PLACE_ID)
		universe.waitUntil(function()
			return matchServer.match
		end)
		return matchServer, matchServer.match
	end

	function fixture.waitForMatchStart(player)
		local matchServer, match = fixture.waitForMatch(player)
		return matchServer, fixture.waitForState(match, "Started")
	end

	-- Adds `count` players to `lobby`, each searching alone in `queue`, and returns them.
	function fixture.addSearchingPlayers(lobby, queue, count)
		local players = {}
		for index = 1, count do
			players[index] = lobby.addPlayer()
			lobby.Muster.search(queue, { players[index] })
		end
		return table.unpack(players)
	end

	-- Waits until the backend has processed all earlier events of `server`, and `server` has
	-- received the resulting commands.
	function fixture.syncWithBackend(server)
		local player = server.addPlayer()
		server.Muster.findMatchAsync(player)
		server.removePlayer(player)
	end

	-- Sets the results of the next teleports, in order. Later teleports succeed.
	function fixture.queueTeleportResults(...)
		local results = { ... }
		function universe.getTeleportResult()
			return table.remove(results, 1)
		end
	end

	-- Returns a list, and an onFailure callback for Tracker:send that appends its arguments to it.
	function fixture.newFailureRecorder()
		local failures = {}
		return failures, function(...)
			table.insert(failures, { ... })
		end
	end

	function fixture.discardWarnings(text)
		for index = #universe.warnings, 1, -1 do
			if string.find(universe.warnings[index], text, 1, true) then
				table.remove(universe.warnings, index)
			end
		end
	end

	-- Discards connection warnings, which an outage produces only if it lasts long enough.
	function fixture.ignoreOutageWarnings()
		fixture.discardWarnings("Cannot reach")
	end

	return fixture
end

return Fixture
