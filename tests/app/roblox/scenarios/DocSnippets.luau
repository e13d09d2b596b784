-- The code blocks of docs/roblox.md that are not part of an example.

local Fixture = require("harness/Fixture")
local expect = require("harness/expect")

local DUNGEON_PLACE_ID, MATCH_PLACE_ID = Fixture.PORTAL_PLACE_ID, Fixture.MATCH_PLACE_ID

return function(test)
	test("the documented portal snippet delivers its teleport data", function(_, fixture)
		local lobby = fixture.startLobby()
		local Muster, Instance = lobby.Muster, { new = lobby.createInstance }

		local portals = Muster.newTracker()

		local function enter(players: { Player })
			local options = Instance.new("TeleportOptions")
			options:SetTeleportData({ entrance = "North" })
			return portals:send(DUNGEON_PLACE_ID, players, options, function(player, reason)
				print(`{player.Name} stays: {reason}`)
			end)
		end

		local portalPlayer = lobby.addPlayer()
		assert(enter({ portalPlayer }))
		local _, arrivedPlayer = fixture.waitForArrival(portalPlayer, DUNGEON_PLACE_ID)
		expect(arrivedPlayer:GetJoinData().TeleportData.entrance, "North")
	end)

	test("the documented handOff snippet hands off an external matchmaker's match", function(_, fixture)
		local lobbies = { fixture.startLobby(), fixture.startLobby() }
		local a, b = lobbies[1].addPlayer(), lobbies[2].addPlayer()
		local externalMatch = { id = "external-match", tickets = {} }
		for index, player in { a, b } do
			externalMatch.tickets[index] = { players = { { id = tostring(player.UserId) } } }
		end

		for _, lobby in lobbies do
			local Muster = lobby.Muster

			local function onMatched(match)
				local userIds = {}
				for _, ticket in match.tickets do
					for _, member in ticket.players do
						table.insert(userIds, tonumber(member.id))
					end
				end
				return Muster.handOff(match.id, MATCH_PLACE_ID, { userIds })
			end

			onMatched(externalMatch)
		end
		expect(fixture.waitForMatchStart(a), (fixture.waitForMatchStart(b)))
	end)
end
