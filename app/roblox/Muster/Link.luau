--!strict
-- The link (session) between this server and the backend: long-polls for commands and posts events.
-- Both have sequence numbers and are resent until acknowledged. After a session error, a new link
-- is opened from a fresh snapshot.

local Features = require(script.Parent.Features)
local Http = require(script.Parent.Http)
local Outbox = require(script.Parent.Outbox)
local Timer = require(script.Parent.Timer)
local Types = require(script.Parent.Types)
local Wire = require(script.Parent.Wire)

type Entry = Wire.Entry
type FeatureSet = Features.FeatureSet
type Message = Wire.Message

export type Delegate = {
	takeSnapshot: () -> (Message, { Entry }), -- Also returns the entry of each snapshot event.
	getLargestEntries: (byteCount: number) -> { Entry }, -- Of tickets, totaling about byteCount.
	onOpened: () -> (),
	executeCommand: (command: Message) -> (),
	expectsCommand: () -> boolean, -- True if this server is waiting for a command.
	onEventRejected: (entry: Entry, errorResponse: Message) -> (),
	onBackendUnavailable: () -> (), -- Called repeatedly for the duration of an outage.
}

export type Link = {
	start: (delegate: Delegate) -> (),
	stop: () -> (),
	restart: () -> (),
	enqueueEvent: (entry: Entry, maxDelay: number) -> (),
	isConnected: () -> boolean,
	isFlushed: () -> boolean,
	isFailing: () -> boolean,
}

type Session = {
	link: string,
	id: string?, -- Assigned by the backend once the link is open.
	executedCommandCount: number,
	latestPoll: { startedAt: number }?, -- In flight. Only this poll's completion starts the next.
	features: FeatureSet, -- The offered ones until the link is open.
	outbox: Outbox.Outbox,
	maxReportBytes: number,
	isPosting: boolean,
}

-- Polls and posts are each limited to 45 requests per minute plus a burst, which keeps the total
-- under 120 in any minute.
local REQUEST_INTERVAL = 60 / 45
local MAX_BURST = 12

local LONG_POLL_TIMEOUT = 20
local POLL_HEDGE_INTERVAL = 4 -- While a command is expected, a new poll starts at this interval.
local MAX_POLLS_IN_FLIGHT = 3
local STUDIO_LONG_POLL_TIMEOUT = 2 -- Studio allows only 3 requests in flight across all its links.
local REQUEST_TIMEOUT = 8
local INITIAL_BACKOFF = 0.5
local MAX_BACKOFF = 8
local FALLBACK_DELAY = 5
local MAX_EVENTS_PER_POST = 500
local MAX_REPORT_BYTES = 512 * 1024
local MAX_OUTBOX_SIZE = 2000 -- Above this size, a snapshot is smaller than the queued events.
local SNAPSHOT_REDUCTION_RATIO = 0.25 -- The part of a snapshot to remove after each HTTP 413.

local TOO_LARGE_ERROR =
	{ code = "body_too_large", message = "it does not fit in the HTTP request size limit" }

local function createRateLimiter(): () -> ()
	local nextSlotAt = -math.huge
	return function()
		local slotAt = math.max(nextSlotAt, os.clock())
		nextSlotAt = slotAt + REQUEST_INTERVAL
		local waitTime = slotAt - MAX_BURST * REQUEST_INTERVAL - os.clock()
		if waitTime > 0 then
			task.wait(waitTime)
		end
	end
end

-- Returns the entry of the event for which a node without lenient_decoding rejected a request.
local function findRejectedEntry(failure: Http.Failure, entries: { Entry }): Entry?
	local field = failure.errorResponse and failure.errorResponse.field
	local index = tonumber(string.match(field or "", "events%[(%d+)%]") or "")
	return if index then entries[index + 1] else nil
end

-- Returns the next report of `session`: the oldest entries that fit in its limits, and their
-- events. A report has at least one event, whatever its size.
local function buildReport(session: Session): ({ Entry }, { Message })
	local entries, events, byteCount = {}, {}, 0
	for index, entry in session.outbox:getOldestEntries(MAX_EVENTS_PER_POST) do
		local event = Features.restrictEvent(session.features, Wire.toEventWithAge(entry))
		byteCount += Wire.getJsonSize(event)
		if index > 1 and byteCount > session.maxReportBytes then
			break
		end
		entries[index], events[index] = entry, event
	end
	return entries, events
end

local Link = {}

function Link.new(settings: Types.Settings, serverInfo: Message): Link
	local delegate: Delegate
	local currentSession: Session? = nil
	local isStopped = false
	local pollsInFlight = 0
	local throttlePoll, throttlePost = createRateLimiter(), createRateLimiter()
	local openLink: () -> ()

	local random = Random.new()
	local backoff = INITIAL_BACKOFF
	local outage: { diagnostic: string }? = nil
	local hasConnected = false
	local loggedWarnings: { [string]: boolean } = {}

	local function takeBackoffDelay(): number
		local seconds = backoff * random:NextNumber(0.5, 1.5)
		backoff = math.min(backoff * 2, MAX_BACKOFF)
		return seconds
	end

	local function restart()
		if currentSession then
			currentSession = nil
			Timer.delay(takeBackoffDelay(), openLink)
		end
	end

	-- Failures

	local function warnOnce(diagnostic: string)
		if not loggedWarnings[diagnostic] then
			loggedWarnings[diagnostic] = true
			warn(`[Muster] {diagnostic}`)
		end
	end

	local function recordFailure(failure: Http.Failure)
		if not (failure.isTransient and hasConnected) then
			warnOnce(failure.diagnostic)
		end
		if outage then
			outage.diagnostic = failure.diagnostic
			return
		end
		local newOutage = { diagnostic = failure.diagnostic }
		outage = newOutage
		task.delay(FALLBACK_DELAY, function()
			while outage == newOutage and not isStopped do
				warnOnce(newOutage.diagnostic)
				task.spawn(delegate.onBackendUnavailable)
				task.wait(INITIAL_BACKOFF)
			end
		end)
	end

	local function recordSuccess()
		outage, backoff, hasConnected = nil, INITIAL_BACKOFF, true
		if next(loggedWarnings) then
			table.clear(loggedWarnings)
			print("[Muster] Connected to the backend.")
		end
	end

	local function rejectEntry(entry: Entry, errorResponse: Message)
		entry.isRejected = true
		task.spawn(delegate.onEventRejected, entry, errorResponse)
	end

	-- A successful response lists the events that had no effect. They keep their sequence numbers.
	local function rejectListedEntries(entries: { Entry }, response: Message)
		for _, rejection in response.rejected_events or {} do
			rejectEntry(entries[rejection.index + 1], rejection)
		end
	end

	local function sendRequest(path: string, body: Message): (Message?, Http.Failure?)
		body.clock_ms = Wire.getClockMs()
		return Http.post(settings, path, body, REQUEST_TIMEOUT + (body.wait_ms or 0) / 1000)
	end

	local function handleSessionFailure(session: Session, failure: Http.Failure)
		-- A node accepts the features that it negotiated, so this error means that a node of an
		-- earlier release has replaced it. That node does not know this session either.
		local isNodeReplaced = failure.status == 400
			and failure.errorResponse ~= nil
			and failure.errorResponse.code == "unknown_field"
			and session.features.lenient_decoding
		if failure.status == 409 or isNodeReplaced then
			outage, backoff = nil, INITIAL_BACKOFF
			restart()
			return
		end
		recordFailure(failure)
		if failure.status == 400 or failure.status == 413 then
			restart()
		else
			task.wait(takeBackoffDelay())
		end
	end

	-- Commands

	local function executeCommands(session: Session, batch: Message)
		if batch.link ~= session.link or batch.first > session.executedCommandCount + 1 then
			restart()
		end
		for index, command in batch.commands do
			if
				session == currentSession
				and batch.first + index - 1 > session.executedCommandCount
			then
				session.executedCommandCount += 1
				task.spawn(delegate.executeCommand, command)
			end
		end
	end

	local function pollCommands(session: Session)
		local pollTimeout = if serverInfo.studio
			then STUDIO_LONG_POLL_TIMEOUT
			else LONG_POLL_TIMEOUT
		throttlePoll()
		while session == currentSession do
			local thisPoll = { startedAt = os.clock() }
			session.latestPoll = thisPoll
			pollsInFlight += 1
			local response, failure = sendRequest("poll", {
				server = serverInfo.id,
				session = session.id,
				lenient = session.features.lenient_decoding,
				ack = session.executedCommandCount,
				-- With the ack of a ping, tells the backend whether its state is up to date.
				due_events = if session.features.ping
					then session.outbox:getLastDueSequence()
					else nil,
				-- During an outage, a long poll would delay detecting that the backend has
				-- recovered.
				wait_ms = if outage then 0 else Wire.toMilliseconds(pollTimeout),
			})
			pollsInFlight -= 1
			if session.latestPoll ~= thisPoll then
				if response and session == currentSession then
					executeCommands(session, response)
				end
				return
			end
			session.latestPoll = nil

			if session ~= currentSession then
				return
			elseif failure then
				handleSessionFailure(session, failure)
			else
				recordSuccess()
				executeCommands(session, response :: Message)
			end
			throttlePoll()
		end
	end

	-- A lost poll is indistinguishable from a pending long poll, and would block commands until it
	-- timed out. A new poll makes the backend complete the previous one if it is pending, and
	-- receives its commands if it was lost.
	local function hedgePolls(session: Session)
		local waitingSince = os.clock()
		while session == currentSession do
			local latestPoll = session.latestPoll
			if not latestPoll or not delegate.expectsCommand() then
				waitingSince = os.clock()
			elseif
				os.clock() - math.max(latestPoll.startedAt, waitingSince) >= POLL_HEDGE_INTERVAL
				and pollsInFlight < MAX_POLLS_IN_FLIGHT
			then
				session.latestPoll = nil
				task.spawn(pollCommands, session)
			end
			task.wait(POLL_HEDGE_INTERVAL / 4)
		end
	end

	-- Events

	-- A rejected report has no effect, so its other events are resent at once without `entry`.
	local function dropEntry(session: Session, entry: Entry, errorResponse: Message)
		session.outbox:removeEntries(function(queuedEntry)
			return queuedEntry == entry
		end)
		rejectEntry(entry, errorResponse)
	end

	local function postEvents(session: Session)
		local outbox = session.outbox
		local entries, events = buildReport(session)
		local request = {
			server = serverInfo.id,
			session = session.id,
			lenient = session.features.lenient_decoding,
			first = outbox.ackedCount + 1,
			events = events,
		}
		local response: any, failure = sendRequest("events", request)
		if session ~= currentSession then
			return
		elseif not failure then
			recordSuccess()
			if response.ack == outbox.ackedCount + #entries then
				outbox:acknowledgeEntries(#entries)
				rejectListedEntries(entries, response)
			else
				restart()
			end
			return
		end

		local rejectedEntry = findRejectedEntry(failure, entries)
		if failure.status == 413 and #entries > 1 then
			session.maxReportBytes = math.min(session.maxReportBytes, Wire.getJsonSize(request)) / 2
		elseif rejectedEntry and not request.lenient then
			dropEntry(session, rejectedEntry, failure.errorResponse :: Message)
		else
			handleSessionFailure(session, failure)
		end
	end

	local function flushDueEvents(session: Session)
		if session.isPosting or not session.id then
			return
		end
		session.isPosting = true
		while session == currentSession and session.outbox:getLastDueSequence() do
			throttlePost()
			if session == currentSession then
				postEvents(session)
			end
		end
		session.isPosting = false
	end

	local function enqueueEvent(entry: Entry, maxDelay: number)
		local session = currentSession
		if not session then
			return -- The next snapshot includes this change.
		elseif not Features.supportsEvent(session.features, entry.event) then
			return
		end
		local item = session.outbox:addEntry(entry, maxDelay == Wire.NO_DELAY)
		if session.outbox:getSize() > MAX_OUTBOX_SIZE then
			restart()
			return
		end
		Timer.delay(maxDelay, function()
			item.isDue = true
			flushDueEvents(session)
		end)
	end

	-- Opening

	local function runSession(session: Session, response: Message, entries: { Entry })
		recordSuccess()
		session.id, session.features = response.session, Features.toSet(response.features)
		session.outbox:removeEntries(function(entry)
			return not Features.supportsEvent(session.features, entry.event)
		end)
		rejectListedEntries(entries, response)
		task.spawn(delegate.onOpened)
		task.spawn(flushDueEvents, session)
		if not serverInfo.studio then
			task.spawn(hedgePolls, session)
		end
		pollCommands(session)
	end

	-- Rejects the requests that make the backend, or a proxy, refuse `request`. Returns false if
	-- there are none.
	local function rejectSnapshotEntries(
		request: Message,
		entries: { Entry },
		failure: Http.Failure
	): boolean
		if failure.status == 413 then
			warnOnce(failure.diagnostic)
			local byteCount = Wire.getJsonSize(request) * SNAPSHOT_REDUCTION_RATIO
			local largestEntries = delegate.getLargestEntries(byteCount)
			for _, entry in largestEntries do
				rejectEntry(entry, TOO_LARGE_ERROR)
			end
			return #largestEntries > 0
		end
		local rejectedEntry = findRejectedEntry(failure, entries)
		if rejectedEntry then
			rejectEntry(rejectedEntry, failure.errorResponse :: Message)
		end
		return rejectedEntry ~= nil
	end

	-- Without `usesFeatures`, the request has only what every release accepts.
	local function requestLink(usesFeatures: boolean)
		throttlePost()
		if isStopped then
			return
		end
		local session: Session = {
			link = Wire.newId(),
			executedCommandCount = 0,
			features = if usesFeatures then Features.ALL else Features.NONE,
			outbox = Outbox.new(),
			maxReportBytes = MAX_REPORT_BYTES,
			isPosting = false,
		}
		currentSession = session
		local snapshot, entries =
			Features.restrictSnapshot(session.features, delegate.takeSnapshot())
		local request = {
			protocol = Wire.PROTOCOL,
			features = if usesFeatures then Features.NAMES else nil,
			link = session.link,
			server = serverInfo,
			snapshot = snapshot,
		}
		local response, failure = sendRequest("link", request)

		if session ~= currentSession then
			return
		elseif not failure then
			runSession(session, response :: Message, entries)
			return
		end
		-- Never resend a link request: its snapshot is stale.
		currentSession = nil
		if failure.status == 400 and usesFeatures then
			task.defer(requestLink, false)
		elseif rejectSnapshotEntries(request, entries, failure) then
			task.defer(requestLink, usesFeatures)
		else
			recordFailure(failure)
			Timer.delay(takeBackoffDelay(), openLink)
		end
	end

	-- Always offers every feature, because the backend may have been upgraded since the last link.
	function openLink()
		requestLink(true)
	end

	return {
		start = function(newDelegate: Delegate)
			delegate = newDelegate
			-- Wait one frame, so that the place's other scripts can call Muster.host first.
			task.delay(0, openLink)
		end,
		stop = function()
			isStopped, currentSession = true, nil
		end,
		restart = restart,
		enqueueEvent = enqueueEvent,
		isConnected = function(): boolean
			return currentSession ~= nil and currentSession.id ~= nil and not outage
		end,
		isFlushed = function(): boolean
			return currentSession ~= nil
				and currentSession.id ~= nil
				and currentSession.outbox:getSize() == 0
		end,
		isFailing = function(): boolean
			return outage ~= nil
		end,
	}
end

return table.freeze(Link)
