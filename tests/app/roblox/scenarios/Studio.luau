-- The connector in Studio, where it emulates every server instead of teleporting.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID, PORTAL_PLACE_ID, LOBBY_PLACE_ID =
	Fixture.MATCH_PLACE_ID, Fixture.PORTAL_PLACE_ID, Fixture.LOBBY_PLACE_ID
local STUDIO_OPTIONS = { isStudio = true }

local function waitForStudioLog(universe, server, text)
	universe.waitUntil(function()
		return table.find(server.printedLines, `[Muster] Studio: {text}`)
	end)
end

return function(test)
	test("in Studio a search produces a match, isolated from live servers", function(universe, fixture)
		local liveLobby = fixture.startLobby()
		local livePlayer = fixture.addSearchingPlayers(liveLobby, "duel", 1)
		fixture.syncWithBackend(liveLobby)
		local studio = fixture.startLobby(STUDIO_OPTIONS)
		local stayedEvents = Fixture.recordSignal(studio.Muster.PlayerStayed)
		local a = fixture.addSearchingPlayers(studio, "duel", 2)

		waitForStudioLog(universe, studio, `a live server would teleport {a.Name} to their match in place 200.`)
		waitForStudioLog(
			universe,
			studio,
			"the match would start now. No script in this place calls Muster.host, so it ends here."
		)
		expect(fixture.waitForCount(stayedEvents, 4)[4][2], "Studio")
		expect(livePlayer:GetAttribute("MusterState"), "Searching")
		expect({ a:GetAttribute("MusterState"), a:GetAttribute("MusterReason") }, { "Returned", "Finished" })
		expect(universe.teleportCalls, {})
		fixture.waitForState(studio.Muster.search("solo", { a }), "Matched")
	end)

	test("a Team Test lobby is not a reserved server, and plays a match", function(universe, fixture)
		local studio = fixture.startLobby({ isStudio = true, isTeamTest = true })
		assert(studio.game.PrivateServerId ~= "")
		expect(studio.Muster.isReservedServer(), false)
		local returnedEvents = Fixture.recordSignal(studio.Muster.PlayerReturned)
		local player = fixture.addSearchingPlayers(studio, "solo", 1)
		expect({ fixture.waitForCount(returnedEvents, 1), universe.teleportCalls }, { { { player, "Finished" } }, {} })
	end)

	local WITH_ACCESS_CODES = { config = { ["handoff.access_codes"] = "true" } }
	test(
		"in Studio two matches run concurrently, each with its own players",
		WITH_ACCESS_CODES,
		function(universe, fixture)
			local studio, matches = fixture.startLobby(STUDIO_OPTIONS), {}
			studio.Muster.host(function(match)
				match:waitForStart()
				table.insert(matches, match)
			end)
			fixture.addSearchingPlayers(studio, "duel", 4)
			fixture.waitForCount(matches, 2)
			local player = matches[1]:getPlayers()[1]
			expect({
				#matches[1]:getPlayers(),
				#matches[2]:getPlayers(),
				matches[2].seats[player.UserId],
			}, { 2, 2 })

			matches[1]:finish({ sendHome = false })
			studio.Muster.search("solo", { player })
			expect(fixture.waitForCount(matches, 3)[3]:getPlayers(), { player })
			studio.shutDown()
			universe.waitUntil(function()
				return studio.isClosed
			end)
		end
	)

	test("in Studio a match place that runs by itself gets a test match", function(universe, fixture)
		universe.placeScripts[MATCH_PLACE_ID] = function(server)
			server.requireMuster().host(function(match)
				server.match = match
			end, { teams = 2, data = { map = "Test" } })
		end
		local studio = universe.startServer(MATCH_PLACE_ID, STUDIO_OPTIONS)
		local a = studio.addPlayer()
		universe.task.wait()
		local b = studio.addPlayer()
		local match = universe.waitUntil(function()
			return studio.match
		end)
		fixture.waitForState(match, "Started")
		expect(
			{ match.teams, match.data, #match:getPlayers() },
			{ { { a.UserId }, { b.UserId } }, { map = "Test" }, 2 }
		)
	end)

	test("in Studio a tracker logs the destination instead of teleporting", function(universe, fixture)
		local settings = {
			url = "https://live.example",
			studioUrl = "http://localhost:6878",
			studioKey = universe.key,
		}
		local studio = fixture.startLobby({ isStudio = true, settings = settings, secrets = {} })
		local player, portal = studio.addPlayer(), studio.Muster.newTracker()
		for _ = 1, 2 do
			expect({ portal:send(PORTAL_PLACE_ID, { player }) }, { true })
			universe.waitUntil(function()
				return not portal:isPending(player)
			end)
		end
		waitForStudioLog(universe, studio, `a live server would teleport {player.Name} to place 300.`)
		expect(universe.locatePlayer(player).placeId, LOBBY_PLACE_ID)
	end)
end
