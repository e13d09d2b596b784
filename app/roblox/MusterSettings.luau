--!strict
-- Keep this module as a sibling of Muster, identical in every place of the experience.

return {
	url = "https://muster.example.com", -- The URL of muster serve for live servers.
	studioUrl = "http://localhost:6878",
	-- lobbyPlaceId = 1111111111, -- Set this if matches run in a separate place.
	-- version = "1", -- Players match only within a version.
	-- searchAgain = false, -- Disables the automatic search after an aborted or interrupted match.
}
