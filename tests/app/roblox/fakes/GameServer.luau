-- A fake Roblox server: its DataModel, its players, and the globals that its scripts see.

local HttpService = require("fakes/HttpService")
local Objects = require("fakes/Objects")
local Sources = require("Sources")
local TeleportService = require("fakes/TeleportService")

local SHUTDOWN_TIMEOUT = 30

local function makeConstantFunction(value)
	return function()
		return value
	end
end

local function addPlayersService(server)
	local PlayerAdded, firePlayerAdded = Objects.newEvent(server)
	local PlayerRemoving, firePlayerRemoving = Objects.newEvent(server)
	local members = { PlayerAdded = PlayerAdded, PlayerRemoving = PlayerRemoving }
	members.GetPlayers = Objects.getChildren
	local players = Objects.newInstance(server, "Players", members, server.game)

	function server.getPlayers()
		return players:GetPlayers()
	end

	function server.addPlayer(userId, teleportData)
		local id = userId or server.universe.newUserId(server.isStudio)
		local presenceChanged, firePresenceChanged = Objects.newEvent(server)
		local playerMembers = {
			Name = `Player{math.abs(id)}`,
			UserId = id,
			Presence = Objects.newEnumItem("Loading"),
			GetPropertyChangedSignal = function(_, property)
				return assert(property == "Presence" and presenceChanged, `{property} is not a valid property name`)
			end,
			GetJoinData = makeConstantFunction({ TeleportData = teleportData }),
			Kick = function(self, message)
				server.universe.kickMessages[id] = message
				server.task.defer(server.removePlayer, self)
			end,
		}
		function playerMembers.setPresence(name) -- For tests.
			playerMembers.Presence = Objects.newEnumItem(name)
			firePresenceChanged()
		end
		local player = Objects.newInstance(server, "Player", playerMembers, players)
		server.universe.recordJoin(server, id)
		if not server.universe.isLoadingManual then
			server.task.delay(0, player.setPresence, "Connected")
		end
		members.LocalPlayer = player -- For LocalScripts, which this fake runs on the server.
		firePlayerAdded(player)
		return player
	end

	function server.removePlayer(player)
		if player.Parent then
			firePlayerRemoving(player, Objects.newEnumItem("Unknown"))
			player.Parent = nil
			if server.isReserved and #server.getPlayers() == 0 then
				server.shutDown("ServerEmpty")
			end
		end
	end
end

-- In Studio's Test mode both ids are empty. In Team Test every server has an arbitrary
-- PrivateServerId.
local function getServerIds(server)
	if server.isStudio and not server.isTeamTest then
		return "", ""
	end
	local jobId = server.jobId or string.lower(HttpService.newGuid(nil, false))
	return jobId, if server.isTeamTest then HttpService.newGuid(nil, false) else server.privateServerId or ""
end

local function addDataModel(server)
	local universe = server.universe
	local ServerRestartScheduled, fireRestartScheduled = Objects.newEvent(server)
	local closeCallbacks = {}
	local jobId, privateServerId = getServerIds(server)

	server.scheduleRestart = fireRestartScheduled
	server.game = Objects.newInstance(server, "DataModel", {
		JobId = jobId,
		PlaceId = server.placeId,
		PrivateServerId = privateServerId,
		PrivateServerOwnerId = server.ownerId or 0,
		MatchmakingType = Objects.newEnumItem(server.matchmakingType or "Default"),
		ServerRestartScheduled = ServerRestartScheduled,
		BindToClose = function(_, callback)
			table.insert(closeCallbacks, callback)
		end,
		GetService = function(self, name)
			return self[name]
		end,
	})

	function server.crash()
		server.isClosed = true
	end

	-- `reason` is the name of a CloseReason.
	function server.shutDown(reason)
		if server.isClosing then
			return
		end
		server.isClosing, server.closeReason = true, reason or "DeveloperUpdate"
		local runningCount = #closeCallbacks
		for _, callback in closeCallbacks do
			server.task.defer(function()
				callback(Objects.newEnumItem(server.closeReason))
				runningCount -= 1
				server.isClosed = runningCount == 0
			end)
		end
		universe.task.delay(if runningCount > 0 then SHUTDOWN_TIMEOUT else 0, server.crash)
	end
end

local function addOtherServices(server)
	local universe = server.universe
	local function addService(className, members)
		return Objects.newInstance(server, className, members, server.game)
	end

	local function updateAsync(_, key, transform)
		server.task.wait()
		local value = transform(Objects.deepCopy(universe.dataStore[key]))
		universe.dataStore[key] = Objects.deepCopy(value) or universe.dataStore[key]
		return value
	end

	HttpService.new(server).Parent = server.game
	TeleportService.new(server).Parent = server.game
	addService("ServerScriptService", {})
	addService("ReplicatedStorage", {})
	addService(
		"RunService",
		{ IsStudio = makeConstantFunction(server.isStudio == true), IsServer = makeConstantFunction(true) }
	)
	addService("DataStoreService", { GetDataStore = makeConstantFunction({ UpdateAsync = updateAsync }) })
	local workspace = addService("Workspace", { GetServerTimeNow = universe.now })
	Objects.newInstance(server, "SpawnLocation", {}, workspace)
	addService("CollectionService", {
		GetTagged = function(_, tag)
			return { workspace:FindFirstChild(tag) }
		end,
	})
end

-- Tests simulate client input by calling the member `fire`.
local function newInstance(server, className)
	if className == "TeleportOptions" then
		return TeleportService.newOptions(server)
	end
	local event, fire = Objects.newEvent(server)
	local classes = {
		Part = {},
		ProximityPrompt = { ActionText = "", Triggered = event, fire = fire },
		RemoteEvent = { OnServerEvent = event, fire = fire },
	}
	local members = assert(classes[className], `Unable to create an Instance of type {className}`)
	return Objects.newInstance(server, className, members)
end

local function newGlobals(server)
	local epoch = server.clockEpoch or math.random(1, 1e6) -- Each server's os.clock() has a different origin.
	local function makeLogger(lines)
		return function(...)
			local arguments = table.pack(...)
			for index = 1, arguments.n do
				arguments[index] = tostring(arguments[index])
			end
			table.insert(lines, table.concat(arguments, " "))
			server.universe.recordPublicValue(lines[#lines])
		end
	end

	function server.createInstance(className)
		return newInstance(server, className)
	end

	function server.getClock()
		return epoch + server.universe.now()
	end

	return {
		game = server.game,
		workspace = server.game.Workspace,
		task = server.task,
		typeof = Objects.typeof,
		print = makeLogger(server.printedLines),
		warn = makeLogger(server.universe.warnings),
		os = { clock = server.getClock },
		Instance = { new = server.createInstance },
		Random = {
			new = makeConstantFunction({
				NextNumber = function(_, min, max)
					return min + (max - min) * math.random()
				end,
			}),
		},
	}
end

local function addScripts(server)
	local globals = setmetatable(newGlobals(server), { __index = getfenv() })
	local scriptService = server.game.ServerScriptService
	local paths, moduleCache = {}, {}

	local function runScript(script)
		local environment = setmetatable({ script = script }, { __index = globals })
		return setfenv(Sources[paths[script]], environment)()
	end

	local function addScript(path, parent)
		local name = string.match(path, "(%w+)/init%.luau$") or string.match(path, "(%w+)[%w.]*$")
		local script = Objects.newInstance(server, "LuaSourceContainer", { Name = name }, parent)
		paths[script] = path
		return script
	end

	function globals.require(module)
		moduleCache[module] = moduleCache[module] or runScript(module)
		return moduleCache[module]
	end

	local connectorDirectory = server.universe.connectorDirectory
	local muster = addScript(`{connectorDirectory}/init.luau`, scriptService)
	for path in Sources do
		if string.find(path, `^{connectorDirectory}/%u`) then
			addScript(path, muster)
		end
	end
	moduleCache[addScript("app/roblox/MusterSettings.luau", scriptService)] = server.settings

	function server.requireMuster()
		return globals.require(muster)
	end

	-- `examples` are paths relative to app/roblox/examples/, without the .luau extension.
	function server.addExamples(examples)
		for _, example in examples do
			local script = addScript(`app/roblox/examples/{example}.luau`, scriptService)
			if string.find(example, "%.") then
				server.task.spawn(runScript, script)
			end
		end
	end
end

local GameServer = {}

function GameServer.new(universe, options)
	local server = table.clone(options)
	server.universe, server.task = universe, universe.newTaskLibrary(server)
	server.isReserved = server.privateServerId ~= nil and server.ownerId == nil
	server.secrets = server.secrets or { muster_key = universe.key }
	server.printedLines, server.requestCount, server.peakRequestsPerMinute = {}, 0, 0
	addDataModel(server)
	addPlayersService(server)
	addOtherServices(server)
	addScripts(server)
	return server
end

return GameServer
