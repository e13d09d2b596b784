-- The errors that the API reports for invalid arguments.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local MATCH_PLACE_ID = Fixture.MATCH_PLACE_ID

local function expectError(expectedMessage, callback, ...)
	local ok, errorMessage = pcall(callback, ...)
	expect({ ok, errorMessage }, { false, `[Muster] {expectedMessage}.` })
end

return function(test)
	test("finish with an invalid option throws and has no effect", function(universe, fixture)
		local matchServer, match =
			fixture.waitForMatchStart(fixture.addSearchingPlayers(fixture.startLobby(), "solo", 1))
		expectError("Match:finish: options.sendhome is not a known field", match.finish, match, { sendhome = false })
		expectError("Match:finish: options.sendHome must be a boolean", match.finish, match, { sendHome = "no" })
		expectError("Match:finish: options must be a table", match.finish, match, false)
		matchServer.Muster.findMatchAsync(matchServer.getPlayers()[1])
		expect({ match.state, #universe.teleportCalls }, { "Started", 1 })
	end)

	test("a misspelled field of any table is reported", function(universe, fixture)
		local lobby = fixture.startLobby()
		local Muster, player = lobby.Muster, lobby.addPlayer()
		expectError("Muster.host: testMatch.player is not a known field", Muster.host, print, { player = 2 })
		local searchesByField = {
			["party[1].Player"] = Muster.search("solo", { { Player = player } }),
			["teams[1][1].userID"] = Muster.createMatch(MATCH_PLACE_ID, { { { userID = 1 } } }),
			["options.minteamsize"] = Muster.createMatch(MATCH_PLACE_ID, { { player } }, { minteamsize = 1 }),
		}
		for field, search in searchesByField do
			expect({ search.reason, search.detail }, { "InvalidRequest", `{field} is not a known field` })
			universe.expectWarningOrError(field)
		end
	end)

	test("a user id in place of a Player is reported", function(universe, fixture)
		local lobby = fixture.startLobby()
		local player = lobby.addPlayer()
		local Muster, userId, tracker = lobby.Muster, player.UserId, lobby.Muster.newTracker()
		local search = Muster.search("solo", { player })
		local _, match = fixture.waitForMatchStart(player)

		local message = "must be a Player, not a user id"
		expectError(`Muster.getSearch: player {message}`, Muster.getSearch, userId)
		expectError(`Muster.findMatchAsync: player {message}`, Muster.findMatchAsync, userId)
		expectError(`Search:answerReadyCheck: player {message}`, search.answerReadyCheck, search, userId, true)
		expectError(`Match:getParty: player {message}`, match.getParty, match, userId)
		expectError(`Match:sendHome: player {message}`, match.sendHome, match, userId)
		expectError(`Tracker:isPending: player {message}`, tracker.isPending, tracker, userId)
		expectError(`Tracker:cancel: player {message}`, tracker.cancel, tracker, userId)

		expect(Muster.search("solo", { userId }).detail, `party[1] {message}`)
		expect(Muster.rejoin(userId, match.id).detail, `player {message}`)
		expect({ tracker:send(MATCH_PLACE_ID, { userId }) }, { false, `InvalidRequest: players[1] {message}` })
		for _ = 1, 3 do
			universe.expectWarningOrError(message)
		end
	end)
end
