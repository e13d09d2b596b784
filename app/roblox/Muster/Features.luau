--!strict
-- The optional protocol features that a link negotiates, and the fields that the connector may
-- send. Each message is restricted to those fields when it is sent, so a node never receives what
-- its features exclude, or what was copied from the command of a later release.

local Wire = require(script.Parent.Wire)

type Message = Wire.Message

export type FeatureSet = { [string]: boolean }

-- Returns the value to send for a field, or nil to omit the field.
type Filter = (value: any, features: FeatureSet) -> any

local NAMES = {
	"presence",
	"ping",
	"seat_revocation",
	"returns",
	"force_public_server",
	"moderation",
	"lenient_decoding",
}

local function toSet(names: { string }?): FeatureSet
	local features = {}
	for _, name in names or {} :: { string } do
		features[name] = true
	end
	return features
end

local function requireFeature(feature: string): Filter
	return function(value, features)
		return if features[feature] then value else nil
	end
end

local function makeEnumFilter(names: { string }): Filter
	return function(value, _)
		return if table.find(names, value) then value else nil
	end
end

-- `baseFields` are the space-separated names of the fields that every node accepts unchanged.
local function makeObjectFilter(baseFields: string, filters: { [string]: Filter }?): Filter
	local isBaseField = toSet(string.split(baseFields, " "))
	return function(object, features)
		local restricted = {}
		for name, value in object do
			if isBaseField[name] then
				restricted[name] = value
			elseif filters and filters[name] then
				restricted[name] = filters[name](value, features)
			end
		end
		return restricted
	end
end

local function makeListFilter(filterElement: Filter): Filter
	return function(list, features)
		local restricted = {}
		for index, element in list do
			restricted[index] = filterElement(element, features)
		end
		return restricted
	end
end

local filterPlayers = makeListFilter(makeObjectFilter("user visit"))
local filterHome = makeObjectFilter("place vip_server_id")
local filterOptions = makeObjectFilter(
	"data reserved_server_access_code reserved_server_id vip_server_id server_instance_id "
		.. "should_reserve_server",
	{ force_public_server = requireFeature("force_public_server") }
)
local filterTeleports =
	makeListFilter(makeObjectFilter("type tracker send number expires_ms prepare_ms place", {
		policy = makeEnumFilter({ "standard", "guide", "once" }),
		players = filterPlayers,
		options = filterOptions,
	}))

-- The feature of each event type that is not in the base protocol.
local EVENT_FEATURES: { [string]: string } = { player_loaded = "presence" }

local EVENT_FILTERS: { [string]: Filter } = {
	player_joined = makeObjectFilter(
		"type user visit age_ms admitted",
		{ loading = requireFeature("presence") }
	),
	player_loaded = makeObjectFilter("type user visit"),
	player_left = makeObjectFilter("type user visit"),
	call_returned = makeObjectFilter("type token"),
	call_threw = makeObjectFilter("type token message"),
	call_refused = makeObjectFilter("type token reason", { players = filterPlayers }),
	teleport_init_failed = makeObjectFilter(
		"type user visit place result message",
		{ options = filterOptions }
	),
	server_reserved = makeObjectFilter("type match reserved_id access_code"),
	reserve_failed = makeObjectFilter("type match number message"),
	server_closing = makeObjectFilter("type age_ms", { moderation = requireFeature("moderation") }),
	restart_scheduled = makeObjectFilter("type"),
	search_request = makeObjectFilter("type ticket queue attributes age_ms waited_ms match", {
		players = makeListFilter(
			makeObjectFilter("user visit skill roles avoid data", { home = filterHome })
		),
		sent = filterPlayers,
	}),
	cancel_search = makeObjectFilter("type ticket"),
	ask_status = makeObjectFilter("type ticket"),
	ready_answer = makeObjectFilter("type ticket check user visit accept"),
	handoff_request = makeObjectFilter(
		"type ticket match rejoin place teams min_team_size data age_ms",
		{
			facts = makeListFilter(
				makeObjectFilter("user party skill role attributes data", { home = filterHome })
			),
			players = filterPlayers,
			sent = filterPlayers,
		}
	),
	ask_match = makeObjectFilter("type user visit"),
	send_request = makeObjectFilter(
		"type tracker send place expires_ms",
		{ players = filterPlayers, options = filterOptions, sent = filterPlayers }
	),
	cancel_send = makeObjectFilter("type tracker user visit"),
	start_match = makeObjectFilter("type"),
	set_seating = makeObjectFilter("type open"),
	release_seat = makeObjectFilter("type user"),
	end_match = makeObjectFilter("type send_home"),
}

local filterJoins = makeListFilter(EVENT_FILTERS.player_joined)

local Features = { NAMES = NAMES, ALL = toSet(NAMES), NONE = toSet(nil), toSet = toSet }

function Features.supportsEvent(features: FeatureSet, event: Message): boolean
	local feature = EVENT_FEATURES[event.type]
	return EVENT_FILTERS[event.type] ~= nil and (feature == nil or features[feature] == true)
end

-- Returns a copy of `event`, whose type must be supported, without the unsupported fields.
function Features.restrictEvent(features: FeatureSet, event: Message): Message
	return EVENT_FILTERS[event.type](event, features)
end

-- `entries` has the entry of each snapshot event. Returns copies of both arguments without the
-- unsupported events and fields.
function Features.restrictSnapshot(
	features: FeatureSet,
	snapshot: Message,
	entries: { Wire.Entry }
): (Message, { Wire.Entry })
	local events, supportedEntries = {}, {}
	for index, event in snapshot.events do
		if Features.supportsEvent(features, event) then
			table.insert(events, Features.restrictEvent(features, event))
			table.insert(supportedEntries, entries[index])
		end
	end
	local restricted = {
		players = filterJoins(snapshot.players, features),
		teleports = filterTeleports(snapshot.teleports, features),
		events = events,
	}
	return restricted, supportedEntries
end

return table.freeze(Features)
