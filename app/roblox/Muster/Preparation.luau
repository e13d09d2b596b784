--!strict
-- Runs the game's bindToTeleport callbacks, with a timeout, before a player's teleport. Fires
-- PlayerStayed if the player then remains on this server.

local Context = require(script.Parent.Context)
local Signal = require(script.Parent.Signal)
local State = require(script.Parent.State)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type PlayerState = State.PlayerState

local Preparation = {}

function Preparation.toTeleportInfo(command: Wire.Message): Types.Teleport
	local builtinTracker = string.match(command.tracker, "^muster%.(.*)")
	return {
		purpose = Wire.toPascalCase(builtinTracker or "tracker"),
		placeId = tonumber(command.place) :: number,
	}
end

-- Fires PlayerStayed with `reason` if the player was prepared for `sendId`. If the callbacks are
-- still running, it fires after they finish, so the game never reloads a profile that it has not
-- yet released.
function Preparation.rollBack(
	hooks: Context.Hooks,
	playerState: PlayerState,
	sendId: string,
	reason: string
)
	local preparation = playerState.preparation
	if not preparation or preparation.command.send ~= sendId then
		return
	elseif preparation.isRunning then
		preparation.rollbackReason = reason
	else
		playerState.preparation = nil
		hooks.firePlayerStayed(
			playerState.player,
			reason,
			Preparation.toTeleportInfo(preparation.command)
		)
	end
end

local function runCallbacks(
	hooks: Context.Hooks,
	command: Wire.Message,
	playerStates: { PlayerState }
): { [PlayerState]: boolean }
	local vetoed: { [PlayerState]: boolean } = {}
	local callbacks = table.clone(hooks.prepareCallbacks)
	local runningCount = #playerStates * #callbacks
	local finished, fireFinished = Signal.new()

	local function runCallback(
		callback: (Player, Types.Teleport) -> ...any,
		playerState: PlayerState
	)
		local teleport = Preparation.toTeleportInfo(command)
		local ok, result = xpcall(callback, debug.traceback :: any, playerState.player, teleport)
		if not ok then
			warn(`[Muster] A bindToTeleport callback failed; the teleport continues: {result}`)
		elseif result == false then
			vetoed[playerState] = true
		end
		runningCount -= 1
		if runningCount == 0 then
			fireFinished()
		end
	end

	for _, playerState in playerStates do
		for _, callback in callbacks do
			task.spawn(runCallback, callback, playerState)
		end
	end
	if runningCount > 0 then
		task.delay(command.prepare_ms / 1000, fireFinished)
		finished:Wait()
	end
	return vetoed
end

-- Yields until the callbacks return or `command.prepare_ms` elapses. Returns the set of players
-- whose teleport a callback vetoed.
function Preparation.preparePlayers(
	hooks: Context.Hooks,
	command: Wire.Message,
	playerStates: { PlayerState }
): { [PlayerState]: boolean }
	local unprepared = {}
	for _, playerState in playerStates do
		local isPrepared = playerState.preparation
			and playerState.preparation.command.send == command.send
		if command.prepare_ms and not isPrepared then
			playerState.preparation = { command = command, isRunning = true }
			table.insert(unprepared, playerState)
		end
	end

	local vetoed = runCallbacks(hooks, command, unprepared)
	for _, playerState in unprepared do
		local preparation = playerState.preparation
		if preparation and preparation.command == command then
			preparation.isRunning = false
			if preparation.rollbackReason and not playerState.hasLeft then
				Preparation.rollBack(
					hooks,
					playerState,
					command.send,
					preparation.rollbackReason :: string
				)
			end
		end
	end
	return vetoed
end

return table.freeze(Preparation)
