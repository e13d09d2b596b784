-- Fake Instances, events and datatypes. As in Roblox, Instances and datatypes are userdata, and
-- indexing an unknown member throws.

local Objects = {}

local function getState(object)
	return getmetatable(object).state
end

function Objects.typeof(value)
	local meta = type(value) == "userdata" and getmetatable(value)
	return meta and meta.typeName or typeof(value)
end

function Objects.newDatatype(typeName, members, internalState)
	local object = newproxy(true)
	local meta = getmetatable(object)
	meta.typeName, meta.state = typeName, internalState
	function meta.__index(_, key)
		return members[key] or error(`{key} is not a valid member of {typeName}`, 2)
	end
	return object
end

Objects.getInternalState = getState

function Objects.newEnumItem(name)
	return Objects.newDatatype("EnumItem", { Name = name })
end

-- Returns the event and the function that fires it.
function Objects.newEvent(server)
	local connections = {}
	local event = {}

	function event.Connect(_, handler)
		local connection = { Connected = true, handler = handler }
		function connection.Disconnect()
			connection.Connected = false
			table.remove(connections, table.find(connections, connection) or 0)
		end
		table.insert(connections, connection)
		return connection
	end

	function event.Wait()
		local thread, connection = coroutine.running(), nil
		connection = event:Connect(function(...)
			connection:Disconnect()
			server.task.spawn(thread, ...)
		end)
		return coroutine.yield()
	end

	local function invokeHandler(connection, ...)
		if connection.Connected then
			connection.handler(...)
		end
	end

	-- Roblox guarantees no handler order. Handlers run in reverse order of connection here, so that
	-- a game's handlers run before Muster's.
	local function fire(...)
		local schedule = if server.universe.signalBehavior == "deferred" then server.task.defer else server.task.spawn
		local currentConnections = table.clone(connections)
		for index = #currentConnections, 1, -1 do
			schedule(invokeHandler, currentConnections[index], ...)
		end
	end

	return event, fire
end

local ATTRIBUTE_TYPES = { ["nil"] = true, string = true, number = true, boolean = true }

local MAX_REPLICATED_ATTRIBUTE_LENGTH = 50 -- Under Server Authority.

local methods = {}

function methods:IsA(className)
	return getState(self).members.ClassName == className
end

function methods:FindFirstChild(name)
	for _, child in getState(self).children do
		if child.Name == name then
			return child
		end
	end
	return nil
end

function methods:WaitForChild(name)
	return self:FindFirstChild(name) or error(`Infinite yield possible on {name}`, 2)
end

function methods:GetAttribute(name)
	return getState(self).attributes[name]
end

function methods:SetAttribute(name, value)
	local isValidName = #name <= 100 and name:find("^[%w_./-]+$") and not name:find("^RBX")
	assert(isValidName, "Attribute name is not valid")
	assert(ATTRIBUTE_TYPES[type(value)], `{Objects.typeof(value)} is not a supported attribute type`)
	if type(value) == "string" then
		assert(assert(utf8.len(value)) <= MAX_REPLICATED_ATTRIBUTE_LENGTH, `Attribute {name} does not replicate`)
	end
	local state = getState(self)
	if state.attributes[name] ~= value then
		state.attributes[name] = value
		state.server.universe.recordPublicValue(value)
		state.fireAttributeChanged(name)
	end
end

local function setParent(instance, parent)
	local members = getState(instance).members
	if members.Parent then
		local siblings = getState(members.Parent).children
		table.remove(siblings, table.find(siblings, instance))
	end
	members.Parent = parent
	if parent then
		table.insert(getState(parent).children, instance)
	end
end

local function getMember(instance, key)
	local members = getState(instance).members
	if members[key] ~= nil or key == "Parent" then
		return members[key]
	end
	return methods[key]
		or methods.FindFirstChild(instance, key)
		or error(`{key} is not a valid member of {members.ClassName}`, 2)
end

local function setMember(instance, key, value)
	local members = getState(instance).members
	if key == "Parent" then
		setParent(instance, value)
	elseif type(members[key]) == type(value) and type(value) ~= "function" then
		members[key] = value
	else
		error(`Unable to assign property {key} of {members.ClassName}`, 2)
	end
end

function Objects.newInstance(server, className, members, parent)
	local instance = newproxy(true)
	local meta = getmetatable(instance)
	meta.typeName, meta.__index, meta.__newindex = "Instance", getMember, setMember
	meta.state = { server = server, members = members, children = {}, attributes = {} }
	members.ClassName, members.Name = className, members.Name or className
	members.AttributeChanged, meta.state.fireAttributeChanged = Objects.newEvent(server)
	setParent(instance, parent)
	return instance
end

function Objects.getChildren(instance)
	return table.clone(getState(instance).children)
end

function Objects.deepCopy(value)
	local copies = {}
	local function copyValue(original)
		if type(original) ~= "table" or getmetatable(original) then
			return original
		elseif not copies[original] then
			copies[original] = {}
			for key, field in original do
				copies[original][key] = copyValue(field)
			end
		end
		return copies[original]
	end
	return copyValue(value)
end

return Objects
