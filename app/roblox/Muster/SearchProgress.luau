--!strict
-- Publishes a search's progress: to the game in a Search object, and to clients in Player
-- attributes.

local Signal = require(script.Parent.Signal)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

export type Update = {
	state: Types.SearchState,
	reason: Types.SearchReason?,
	causedBy: number?,
	detail: string?,
	matchId: string?,
	estimatedWait: number?,
	heldBy: Types.HeldBy?,
	status: string?,
	readyBy: number?,
}

export type SearchProgress = {
	search: Types.Search,
	startedAt: number,
	isCanceled: boolean?,
	isAutomatic: boolean?, -- Started by the backend's resume_search, not by the game.
	returnReason: Types.ReturnReason?, -- The default reason of an automatic search while it waits.
	fireStateChanged: (Types.SearchState, string?) -> (),
	fireStatusChanged: () -> (),
	firePlayerFailed: (Player, string) -> (),
}

-- Under Server Authority, Roblox does not replicate a string attribute of over 50 characters. This
-- limit is in bytes, which satisfies it however Roblox counts characters.
local MAX_ATTRIBUTE_BYTES = 50

local function truncateAttribute(text: string?): string?
	return text and Wire.truncateString(text, MAX_ATTRIBUTE_BYTES)
end

local SearchProgress = {}

-- The caller adds the methods to `search`.
function SearchProgress.new(queue: string?): SearchProgress
	local search: any = { queue = queue, players = {} }
	local progress: any = { search = search, startedAt = workspace:GetServerTimeNow() }
	search.StateChanged, progress.fireStateChanged = Signal.new()
	search.StatusChanged, progress.fireStatusChanged = Signal.new()
	search.PlayerFailed, progress.firePlayerFailed = Signal.new()
	return progress
end

-- Clears the attributes if `progress` and `update` are nil.
function SearchProgress.setPlayerAttributes(
	player: Player,
	progress: SearchProgress?,
	update: Update?
)
	player:SetAttribute("MusterQueue", truncateAttribute(progress and progress.search.queue))
	player:SetAttribute("MusterStartedAt", progress and progress.startedAt)
	player:SetAttribute("MusterReason", truncateAttribute(update and update.reason))
	player:SetAttribute("MusterCausedBy", update and update.causedBy)
	player:SetAttribute("MusterMatchId", truncateAttribute(update and update.matchId))
	player:SetAttribute("MusterEstimatedWait", update and update.estimatedWait)
	player:SetAttribute("MusterStatus", truncateAttribute(update and update.status))
	player:SetAttribute("MusterReadyBy", update and update.readyBy)
	-- Set last, so that its listeners see the other attributes already updated.
	player:SetAttribute("MusterState", update and update.state)
end

-- Copies `update` into the Search object. Returns a function that fires the corresponding signal.
function SearchProgress.applyUpdate(progress: SearchProgress, update: Update): () -> ()
	local search = progress.search
	local isNewState = search.state ~= update.state
	search.state, search.reason, search.detail = update.state, update.reason, update.detail
	search.matchId, search.causedBy = update.matchId, update.causedBy
	search.estimatedWait, search.heldBy, search.status =
		update.estimatedWait, update.heldBy, update.status
	return function()
		if isNewState then
			progress.fireStateChanged(update.state, update.reason)
		elseif update.heldBy then
			progress.fireStatusChanged()
		end
	end
end

return table.freeze(SearchProgress)
