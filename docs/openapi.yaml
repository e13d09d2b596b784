openapi: 3.1.0
info:
  title: Muster
  version: "1"
  description: |
    The link between a game server and the backend, and the admin API.
    protocol.md gives the rules that a schema cannot express, and limits.md lists the limits.

    On the link, an optional field is omitted when it is empty, zero or false. The backend
    also reads `null` as an omitted field, and `[]` as an empty object, which is how Roblox encodes
    one. A string's limit counts bytes.

    Under /admin/, times are ages or durations in seconds, and absent values are `null`.
    Counters start when a node acquires the universe, unless marked as current values. Any node of
    a cluster answers for any universe.
servers:
  - url: http://127.0.0.1:6878
tags:
  - { name: link, description: For game servers. }
  - { name: admin, description: For operators. }
  - { name: monitoring, description: For load balancers and Prometheus. }
security:
  - operator_key: []

paths:
  /v1/link:
    post:
      operationId: open_link
      tags: [link]
      summary: Open a link, with a snapshot of the server's pending state
      security: [{ game_key: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/open_link" } } }
      responses:
        "200":
          description: The link is open, and any earlier one has ended.
          content: { application/json: { schema: { $ref: "#/components/schemas/link_opened" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "409": { $ref: "#/components/responses/conflict" }
        "413": { $ref: "#/components/responses/too_large" }
        "415": { $ref: "#/components/responses/unsupported_encoding" }
        "503": { $ref: "#/components/responses/unavailable" }
  /v1/poll:
    post:
      operationId: poll_commands
      tags: [link]
      summary: Fetch commands, and acknowledge those already executed
      security: [{ game_key: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/poll_commands" } } }
      responses:
        "200":
          description: The unacknowledged commands. The list is empty if the poll timed out.
          content: { application/json: { schema: { $ref: "#/components/schemas/command_batch" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "409": { $ref: "#/components/responses/conflict" }
        "413": { $ref: "#/components/responses/too_large" }
        "415": { $ref: "#/components/responses/unsupported_encoding" }
        "503": { $ref: "#/components/responses/unavailable" }
  /v1/events:
    post:
      operationId: report_events
      tags: [link]
      summary: Report engine events and game requests
      security: [{ game_key: [] }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/report_events" } } }
      responses:
        "200":
          description: Each event has been applied once.
          content: { application/json: { schema: { $ref: "#/components/schemas/events_applied" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "409": { $ref: "#/components/responses/conflict" }
        "413": { $ref: "#/components/responses/too_large" }
        "415": { $ref: "#/components/responses/unsupported_encoding" }
        "503": { $ref: "#/components/responses/unavailable" }
  /healthz:
    get:
      operationId: get_health
      tags: [monitoring]
      summary: Check whether this node is ready
      security: []
      responses:
        "200":
          description: The node is ready.
          content: { application/json: { schema: { $ref: "#/components/schemas/health" } } }
        "503": { $ref: "#/components/responses/unavailable" }
  /metrics:
    get:
      operationId: get_metrics
      tags: [monitoring]
      summary: Read this node's metrics
      security: [{ metrics_key: [] }, { operator_key: [] }]
      responses:
        "200":
          description: Prometheus's text format. monitoring.md lists the metrics.
          content: { text/plain: { schema: { type: string } } }
        "401": { $ref: "#/components/responses/unauthorized" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/cluster:
    get:
      operationId: get_cluster
      tags: [admin]
      summary: Get the nodes and the owner of each universe
      responses:
        "200":
          description: The cluster. A backend on SQLite is one node, called `local`.
          content: { application/json: { schema: { $ref: "#/components/schemas/cluster" } } }
        "401": { $ref: "#/components/responses/unauthorized" }
  /admin/config:
    get:
      operationId: get_config
      tags: [admin]
      summary: Get the active config
      responses:
        "200":
          description: The config, which all nodes of a cluster share.
          content: { application/json: { schema: { $ref: "#/components/schemas/active_config" } } }
        "401": { $ref: "#/components/responses/unauthorized" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/reload:
    post:
      operationId: reload_config
      tags: [admin]
      summary: Apply this node's config file, in a cluster on every node
      responses:
        "200":
          description: The new config is active on every node that is not on standby.
          content: { application/json: { schema: { $ref: "#/components/schemas/reloaded" } } }
        "401": { $ref: "#/components/responses/unauthorized" }
        "409": { $ref: "#/components/responses/partially_applied" }
        "422": { $ref: "#/components/responses/bad_config" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes:
    get:
      operationId: list_universes
      tags: [admin]
      summary: List the universes of the active config
      responses:
        "200":
          description: The universe names.
          content: { application/json: { schema: { $ref: "#/components/schemas/universe_list" } } }
        "401": { $ref: "#/components/responses/unauthorized" }
  /admin/universes/{universe}/overview:
    get:
      operationId: get_overview
      tags: [admin]
      summary: Get a universe's dashboard statistics
      parameters:
        - $ref: "#/components/parameters/universe"
      responses:
        "200":
          description: The overview.
          content: { application/json: { schema: { $ref: "#/components/schemas/overview" } } }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes/{universe}/players/{user}:
    get:
      operationId: get_player_timeline
      tags: [admin]
      summary: Get a player's timeline
      parameters:
        - $ref: "#/components/parameters/universe"
        - $ref: "#/components/parameters/user"
      responses:
        "200":
          description: The timeline, which is empty if no entries are retained.
          content: { application/json: { schema: { $ref: "#/components/schemas/timeline" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes/{universe}/matches/{match}:
    get:
      operationId: get_match_timeline
      tags: [admin]
      summary: Get a match's timeline
      parameters:
        - $ref: "#/components/parameters/universe"
        - $ref: "#/components/parameters/match"
      responses:
        "200":
          description: The timeline, which is empty if no entries are retained.
          content: { application/json: { schema: { $ref: "#/components/schemas/timeline" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes/{universe}/pause:
    post:
      operationId: pause_queue
      tags: [admin]
      summary: Pause a queue
      description: The queue forms no matches. Its tickets keep their position and do not expire.
      parameters:
        - $ref: "#/components/parameters/universe"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/pause_order" } } }
      responses:
        "200":
          description: The change is stored. The response lists the active overrides.
          content: { application/json: { schema: { $ref: "#/components/schemas/orders" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "409": { $ref: "#/components/responses/conflict" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes/{universe}/resume:
    post:
      operationId: resume_queue
      tags: [admin]
      summary: Resume a paused queue
      parameters:
        - $ref: "#/components/parameters/universe"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/pause_order" } } }
      responses:
        "200":
          description: The change is stored. The response lists the active overrides.
          content: { application/json: { schema: { $ref: "#/components/schemas/orders" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes/{universe}/drain:
    post:
      operationId: drain_servers
      tags: [admin]
      summary: Reject new searches from the selected servers
      description: Their waiting tickets fail after 10 s. Their matches continue, without backfill.
      parameters:
        - $ref: "#/components/parameters/universe"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/drain_order" } } }
      responses:
        "200":
          description: The change is stored. The response lists the active overrides.
          content: { application/json: { schema: { $ref: "#/components/schemas/orders" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "409": { $ref: "#/components/responses/conflict" }
        "503": { $ref: "#/components/responses/unavailable" }
  /admin/universes/{universe}/undrain:
    post:
      operationId: undrain_servers
      tags: [admin]
      summary: Remove the drain that has the same fields
      parameters:
        - $ref: "#/components/parameters/universe"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/drain_order" } } }
      responses:
        "200":
          description: The change is stored. The response lists the active overrides.
          content: { application/json: { schema: { $ref: "#/components/schemas/orders" } } }
        "400": { $ref: "#/components/responses/bad_request" }
        "401": { $ref: "#/components/responses/unauthorized" }
        "404": { $ref: "#/components/responses/not_found" }
        "503": { $ref: "#/components/responses/unavailable" }

components:
  securitySchemes:
    game_key: { type: http, scheme: bearer, description: The key selects the universe. }
    operator_key: { type: http, scheme: bearer }
    metrics_key: { type: http, scheme: bearer, description: The key grants only /metrics. }

  parameters:
    universe: { name: universe, in: path, required: true, schema: { type: string } }
    user: { name: user, in: path, required: true, schema: { $ref: "#/components/schemas/digits" } }
    match: { name: match, in: path, required: true, schema: { $ref: "#/components/schemas/id" } }

  responses:
    bad_request:
      description: The request is invalid and changed nothing. Do not retry it.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties:
              error:
                properties:
                  code:
                    enum:
                      [malformed_http, malformed_gzip, malformed_json, missing_field, unknown_field,
                       wrong_type, bad_value, over_limit, protocol_mismatch]
    unauthorized:
      description: The key is missing, unknown, expired, revoked or of another kind.
      headers: { WWW-Authenticate: { required: true, schema: { const: Bearer } } }
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties: { error: { properties: { code: { enum: [missing_key, wrong_key] } } } }
    not_found:
      description: The config has no such universe or queue.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties:
              error:
                properties:
                  code:
                    enum: [not_found, unknown_universe, unknown_queue]
    conflict:
      description: A game server must open a new link. An operator must remove overrides first.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties:
              error:
                properties:
                  code:
                    enum:
                      [unknown_link, stale_link, out_of_sequence, too_many_players, too_many_orders]
    too_large:
      description: The body is over the limit.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties: { error: { properties: { code: { enum: [body_too_large] } } } }
    unsupported_encoding:
      description: The body has a Content-Encoding other than gzip.
      headers: { Accept-Encoding: { required: true, schema: { const: gzip } } }
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties: { error: { properties: { code: { enum: [unsupported_encoding] } } } }
    bad_config:
      description: The config is invalid, as the message explains. The old config stays active.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties: { error: { properties: { code: { enum: [bad_config] } } } }
    partially_applied:
      description: The config is stored, but the nodes that the message names have not applied it.
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties: { error: { properties: { code: { enum: [partially_applied] } } } }
    unavailable:
      description: The backend is starting, stopping or at a limit. Try again.
      headers: { Retry-After: { required: true, schema: { type: string, pattern: "^[0-9]+$" } } }
      content:
        application/json:
          schema:
            $ref: "#/components/schemas/refusal"
            properties:
              error:
                properties:
                  code:
                    enum:
                      [unavailable, too_many_servers, duplicate_server, too_many_connections,
                       too_many_bytes]

  schemas:
    # Values
    id: { type: string, minLength: 1, maxLength: 128, pattern: "^[^\\x00-\\x1f\\x7f]*$" }
    name:
      description: An id that may be empty.
      type: string
      maxLength: 128
      pattern: "^[^\\x00-\\x1f\\x7f]*$"
    digits:
      description: A user or place id. Only a user id, in Studio, is negative.
      type: string
      pattern: "^-?[0-9]+$"
    user:
      description: A UserId. The backend writes a string.
      type: [string, integer]
      pattern: "^-?[0-9]+$"
    place:
      description: A PlaceId. The backend writes a string.
      type: [string, integer]
      pattern: "^[0-9]+$"
      minimum: 0
    visit:
      description: One stay of a player on one server, numbered by its connector.
      type: integer
      minimum: 0
      maximum: 4294967295
    count: { type: integer, minimum: 0 }
    ordinal: { type: integer, minimum: 1 }
    span_ms: { type: number, minimum: 0, maximum: 31536000000 }
    clock_ms:
      description: A reading of the game server's monotonic clock.
      type: number
      minimum: -4000000000000
      maximum: 4000000000000
    seconds: { type: number, minimum: 0 }
    skill: { type: number, minimum: -1000000000, maximum: 1000000000 }
    data:
      description: A game-defined object without null, infinity or NaN.
      type: [object, array]
      maxItems: 0
    attribute_value: { type: [string, number, boolean] }
    attributes:
      description: The backend writes each value as a list of distinct strings.
      type: [object, array]
      maxItems: 0
      maxProperties: 16
      additionalProperties:
        oneOf:
          - $ref: "#/components/schemas/attribute_value"
          - { type: array, items: { $ref: "#/components/schemas/attribute_value" }, maxItems: 64 }
    player:
      type: object
      additionalProperties: false
      required: [user, visit]
      properties:
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
    players: { type: array, items: { $ref: "#/components/schemas/player" }, maxItems: 1000 }
    users: { type: array, items: { $ref: "#/components/schemas/user" }, maxItems: 700 }
    home:
      description: Where a player goes after a match. With no place it is the lobby place.
      type: [object, array]
      maxItems: 0
      additionalProperties: false
      properties:
        place: { $ref: "#/components/schemas/place" }
        vip_server_id: { $ref: "#/components/schemas/name" }
    searcher:
      type: object
      additionalProperties: false
      required: [user, visit]
      properties:
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        skill: { $ref: "#/components/schemas/skill" }
        roles:
          description: An empty list means any role.
          type: array
          items: { $ref: "#/components/schemas/id" }
          maxItems: 16
        avoid: { type: array, items: { $ref: "#/components/schemas/user" }, maxItems: 100 }
        data: { $ref: "#/components/schemas/data" }
        home: { $ref: "#/components/schemas/home" }
    facts:
      description: A player's roster entry.
      type: object
      additionalProperties: false
      required: [user]
      properties:
        user: { $ref: "#/components/schemas/user" }
        party: { $ref: "#/components/schemas/name", description: Shared by a party's members. }
        skill: { $ref: "#/components/schemas/skill" }
        role: { $ref: "#/components/schemas/name" }
        attributes: { $ref: "#/components/schemas/attributes" }
        data: { $ref: "#/components/schemas/data" }
        home: { $ref: "#/components/schemas/home" }
    options:
      description: >-
        TeleportOptions, with at most one destination. In a command, `data` has the call's token
        under `__ChloeKernelTeleportAttempt`.
      type: [object, array]
      maxItems: 0
      additionalProperties: false
      properties:
        reserved_server_id: { $ref: "#/components/schemas/name" }
        reserved_server_access_code: { $ref: "#/components/schemas/name" }
        server_instance_id: { $ref: "#/components/schemas/name" }
        vip_server_id: { $ref: "#/components/schemas/name" }
        should_reserve_server: { type: boolean }
        force_public_server: { type: boolean }
        data: { $ref: "#/components/schemas/data" }
    absent_player:
      type: object
      additionalProperties: false
      required: [user, reason]
      properties:
        user: { $ref: "#/components/schemas/user" }
        reason: { $ref: "#/components/schemas/absence_reason" }
        late: { type: boolean, description: "The player was replaced, and then did arrive." }
    refusal:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error:
          type: object
          additionalProperties: false
          required: [code, message]
          properties:
            code: { type: string, description: A stable identifier. }
            message: { type: string, description: Human-readable text that may change. }
            field:
              description: The invalid field, such as events[2].players[0].skill.
              type: string

    # Enumerations
    matchmaking_type: { type: string, enum: [Default, XboxOnly, PlayStationOnly] }
    policy_name: { type: string, enum: [standard, guide, once], description: A retry policy. }
    teleport_result:
      description: The backend reads any other value as Failure.
      type: string
      enum: [Failure, GameNotFound, GameEnded, GameFull, Unauthorized, Flooded, IsTeleporting]
    call_refusal: { type: string, enum: [expired, visit_ended, canceled, held_back] }
    send_answer:
      type: string
      enum: [Sent, SentSome, TeleportPending, NoPlayers, Destroyed, TeleportTimedOut]
    failure_reason:
      type: string
      enum:
        [GameNotFound, GameEnded, GameFull, Unauthorized, TeleportFailed, TeleportTimedOut,
         HeldBack]
    ticket_outcome: { type: string, enum: [matched, canceled, expired, failed] }
    ticket_reason:
      type: string
      enum:
        [requested, player_left, superseded, server_closing, already_searching, already_teleporting,
         unknown_queue, cannot_match, too_many_requeues, claim_failed, handoff_expired, no_seat,
         teleport_failed, held_back, declined, not_ready, in_a_match, overloaded, universe_full,
         draining]
    hold_up_kind:
      description: The reason that a ticket is unmatched.
      type: string
      enum: [nothing, players, skill, attribute, role, avoid, party_sizes, gathering, paused]
    absence_reason:
      type: string
      enum:
        [no_show, left, teleport_failed, already_teleporting, wrong_server, moved_on, held_back,
         replaced, released]
    end_reason: { type: string, enum: [finished, aborted, interrupted, abandoned] }
    return_reason:
      type: string
      enum: [finished, aborted, interrupted, replaced, released, wrong_server, no_seat]
    link_feature:
      type: string
      enum:
        [presence, ping, seat_revocation, returns, force_public_server, moderation,
         lenient_decoding]
    trip_step:
      description: >-
        `departed` is `left` during a teleport. `search_ended` means that no match was found.
        `gave_up` ends the retries, and `stuck` means no result by the deadline. `hosted` and
        `match_ended` apply to a match, and have no user.
      type: string
      enum:
        [joined, left, searched, matched, search_ended, called, call_failed, departed, gave_up,
         stuck, requeued, handoff_failed, kicked, hosted, arrived, started, absent, match_ended]

    # The link
    open_link:
      type: object
      additionalProperties: false
      required: [protocol, link, clock_ms, server]
      properties:
        protocol: { const: 1 }
        link: { $ref: "#/components/schemas/id", description: Unique for each attempt. }
        clock_ms: { $ref: "#/components/schemas/clock_ms" }
        server: { $ref: "#/components/schemas/server" }
        features:
          description: The protocol extensions that the connector knows. Unknown names are ignored.
          type: array
          items: { $ref: "#/components/schemas/id" }
          maxItems: 64
        snapshot: { $ref: "#/components/schemas/snapshot" }
    server:
      type: object
      additionalProperties: false
      required: [id, place]
      properties:
        id: { $ref: "#/components/schemas/id", description: JobId. }
        place: { $ref: "#/components/schemas/place" }
        private_server: { $ref: "#/components/schemas/name", description: PrivateServerId. }
        vip: { type: boolean, description: PrivateServerOwnerId is not 0. }
        matchmaking_type: { $ref: "#/components/schemas/matchmaking_type" }
        hosts_matches: { type: boolean, description: The game admits by roster. }
        lobby_place: { $ref: "#/components/schemas/place" }
        version: { $ref: "#/components/schemas/name", description: Separates ticket pools. }
        studio: { type: boolean }
    snapshot:
      description: A server's pending state.
      type: [object, array]
      maxItems: 0
      additionalProperties: false
      properties:
        players:
          type: array
          items: { $ref: "#/components/schemas/player_joined" }
          maxItems: 1000
        teleports:
          description: Each player's last teleport call, naming only that player.
          type: array
          items: { $ref: "#/components/schemas/teleport_call" }
          maxItems: 1000
        events:
          description: The events of those teleports and the open requests, in original order.
          type: array
          items: { $ref: "#/components/schemas/event" }
          maxItems: 8000
    link_opened:
      type: object
      additionalProperties: false
      required: [session, lease_ms, queues]
      properties:
        session: { $ref: "#/components/schemas/id", description: Identifies the link. }
        lease_ms: { $ref: "#/components/schemas/span_ms" }
        queues: { type: array, items: { $ref: "#/components/schemas/id" } }
        features: { type: array, items: { $ref: "#/components/schemas/link_feature" } }
        rejected_events: { $ref: "#/components/schemas/rejected_events" }
    poll_commands:
      type: object
      additionalProperties: false
      required: [server, session, clock_ms]
      properties:
        server: { $ref: "#/components/schemas/id" }
        session: { $ref: "#/components/schemas/id" }
        clock_ms: { $ref: "#/components/schemas/clock_ms" }
        ack: { $ref: "#/components/schemas/count", description: The last command executed. }
        wait_ms: { $ref: "#/components/schemas/span_ms", description: The long-poll timeout. }
        due_events: { $ref: "#/components/schemas/count", description: The last event being sent. }
        lenient: { type: boolean, description: Ignore unknown fields. }
    command_batch:
      type: object
      additionalProperties: false
      required: [link, first, commands]
      properties:
        link: { $ref: "#/components/schemas/id" }
        first:
          description: The number of the first command in the list.
          $ref: "#/components/schemas/ordinal"
        commands: { type: array, items: { $ref: "#/components/schemas/command" }, maxItems: 1000 }
    report_events:
      type: object
      additionalProperties: false
      required: [server, session, clock_ms, first]
      properties:
        server: { $ref: "#/components/schemas/id" }
        session: { $ref: "#/components/schemas/id" }
        clock_ms: { $ref: "#/components/schemas/clock_ms" }
        first:
          description: The number of the first event in the list.
          $ref: "#/components/schemas/ordinal"
        events: { type: array, items: { $ref: "#/components/schemas/event" }, maxItems: 8000 }
        lenient:
          description: Ignore unknown fields, and reject invalid events individually.
          type: boolean
    events_applied:
      type: object
      additionalProperties: false
      required: [ack]
      properties:
        ack: { $ref: "#/components/schemas/count", description: The last event applied. }
        rejected_events: { $ref: "#/components/schemas/rejected_events" }
    rejected_events:
      description: The events of a lenient request that are invalid and had no effect.
      type: array
      maxItems: 1000
      items:
        type: object
        additionalProperties: false
        required: [index, code, message, field]
        properties:
          index: { $ref: "#/components/schemas/count", description: In the request's events. }
          code: { type: string, description: As in a 400 response. }
          message: { type: string }
          field: { type: string }

    # Events
    event:
      description: >-
        An event from a game server. `age_ms` is how long before `clock_ms` it happened.
      type: object
      required: [type]
      discriminator: { propertyName: type }
      oneOf:
        - $ref: "#/components/schemas/player_joined"
        - $ref: "#/components/schemas/player_left"
        - $ref: "#/components/schemas/call_returned"
        - $ref: "#/components/schemas/call_threw"
        - $ref: "#/components/schemas/call_refused"
        - $ref: "#/components/schemas/teleport_init_failed"
        - $ref: "#/components/schemas/server_reserved"
        - $ref: "#/components/schemas/reserve_failed"
        - $ref: "#/components/schemas/server_closing"
        - $ref: "#/components/schemas/restart_scheduled"
        - $ref: "#/components/schemas/search_request"
        - $ref: "#/components/schemas/cancel_search"
        - $ref: "#/components/schemas/handoff_request"
        - $ref: "#/components/schemas/send_request"
        - $ref: "#/components/schemas/cancel_send"
        - $ref: "#/components/schemas/destroy_tracker"
        - $ref: "#/components/schemas/end_match"
        - $ref: "#/components/schemas/start_match"
        - $ref: "#/components/schemas/release_seat"
        - $ref: "#/components/schemas/set_seating"
        - $ref: "#/components/schemas/ask_status"
        - $ref: "#/components/schemas/ready_answer"
        - $ref: "#/components/schemas/ask_match"
        - $ref: "#/components/schemas/player_loaded"
    player_joined:
      description: PlayerAdded.
      type: object
      additionalProperties: false
      required: [user, visit]
      properties:
        type: { const: player_joined }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        age_ms: { $ref: "#/components/schemas/span_ms" }
        admitted: { type: boolean, description: Only in snapshots. }
        loading: { type: boolean, description: Presence is Loading. }
    player_left:
      description: PlayerRemoving.
      type: object
      additionalProperties: false
      required: [type, user, visit]
      properties:
        type: { const: player_left }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
    call_returned:
      description: TeleportAsync returned. The players may not have left yet.
      type: object
      additionalProperties: false
      required: [type, token]
      properties:
        type: { const: call_returned }
        token: { $ref: "#/components/schemas/id" }
    call_threw:
      description: TeleportAsync threw.
      type: object
      additionalProperties: false
      required: [type, token]
      properties:
        type: { const: call_threw }
        token: { $ref: "#/components/schemas/id" }
        message: { type: string }
    call_refused:
      description: The connector omitted these players from a call.
      type: object
      additionalProperties: false
      required: [type, token, players, reason]
      properties:
        type: { const: call_refused }
        token: { $ref: "#/components/schemas/id" }
        players: { type: array, items: { $ref: "#/components/schemas/player" }, maxItems: 50 }
        reason: { $ref: "#/components/schemas/call_refusal" }
    teleport_init_failed:
      description: >-
        TeleportInitFailed. Of its options, only the destination and the token are read.
      type: object
      additionalProperties: false
      required: [type, user, visit, place, result]
      properties:
        type: { const: teleport_init_failed }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        place: { type: [string, integer], pattern: "^-?[0-9]+$" }
        result: { type: string, description: "A teleport_result, or any that Roblox adds." }
        message: { type: string }
        options: { $ref: "#/components/schemas/options" }
    server_reserved:
      description: ReserveServerAsync returned.
      type: object
      additionalProperties: false
      required: [type, match, reserved_id, access_code]
      properties:
        type: { const: server_reserved }
        match: { $ref: "#/components/schemas/id" }
        reserved_id: { $ref: "#/components/schemas/id" }
        access_code: { $ref: "#/components/schemas/id" }
    reserve_failed:
      description: ReserveServerAsync threw.
      type: object
      additionalProperties: false
      required: [type, match]
      properties:
        type: { const: reserve_failed }
        match: { $ref: "#/components/schemas/id" }
        number: { $ref: "#/components/schemas/ordinal", description: The command's number. }
        message: { type: string }
    server_closing:
      description: BindToClose.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: { const: server_closing }
        moderation: { type: boolean, description: CloseReason.Moderation. }
        age_ms: { $ref: "#/components/schemas/span_ms" }
    restart_scheduled:
      description: ServerRestartScheduled. New searches on the server are rejected.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: { const: restart_scheduled }
    search_request:
      description: Requests a match for a party.
      type: object
      additionalProperties: false
      required: [type, ticket, queue, players]
      properties:
        type: { const: search_request }
        ticket: { $ref: "#/components/schemas/id" }
        queue: { $ref: "#/components/schemas/id" }
        players:
          type: array
          items: { $ref: "#/components/schemas/searcher" }
          minItems: 1
          maxItems: 700
        attributes: { $ref: "#/components/schemas/attributes" }
        age_ms: { $ref: "#/components/schemas/span_ms" }
        waited_ms: { $ref: "#/components/schemas/span_ms", description: Earlier tickets' wait. }
        match: { $ref: "#/components/schemas/id", description: Only in snapshots. }
        sent: { $ref: "#/components/schemas/players", description: Only in snapshots. }
    cancel_search:
      description: Cancels a search. `search_ended` says whether a match won the race.
      type: object
      additionalProperties: false
      required: [type, ticket]
      properties:
        type: { const: cancel_search }
        ticket: { $ref: "#/components/schemas/id" }
    handoff_request:
      description: >-
        Hands players off to a match formed by the game or another matchmaker, or rejoins a match.
      type: object
      additionalProperties: false
      required: [type, ticket, match, players]
      properties:
        type: { const: handoff_request }
        ticket: { $ref: "#/components/schemas/id" }
        match: { $ref: "#/components/schemas/id" }
        rejoin: { type: boolean }
        place: { $ref: "#/components/schemas/place" }
        teams:
          type: array
          items: { $ref: "#/components/schemas/users" }
          minItems: 1
          maxItems: 700
        min_team_size: { $ref: "#/components/schemas/ordinal" }
        facts: { type: array, items: { $ref: "#/components/schemas/facts" }, maxItems: 700 }
        data: { $ref: "#/components/schemas/data" }
        players: { $ref: "#/components/schemas/players", description: The local players. }
        age_ms: { $ref: "#/components/schemas/span_ms" }
        sent: { $ref: "#/components/schemas/players", description: Only in snapshots. }
      if: { properties: { rejoin: { const: true } }, required: [rejoin] }
      then: { propertyNames: { not: { enum: [place, teams, min_team_size, facts, data] } } }
      else: { required: [place, teams] }
    send_request:
      description: Requests a teleport for the game. The tracker id cannot begin with `muster.`.
      type: object
      additionalProperties: false
      required: [type, tracker, send, place, players]
      properties:
        type: { const: send_request }
        tracker: { $ref: "#/components/schemas/id" }
        send: { $ref: "#/components/schemas/id" }
        place: { $ref: "#/components/schemas/place" }
        players: { $ref: "#/components/schemas/players" }
        options: { $ref: "#/components/schemas/options" }
        policy: { $ref: "#/components/schemas/policy_name" }
        expires_ms: { $ref: "#/components/schemas/clock_ms" }
        sent: { $ref: "#/components/schemas/players", description: Only in snapshots. }
    cancel_send:
      description: Stops retries and reports for this player.
      type: object
      additionalProperties: false
      required: [type, tracker, user, visit]
      properties:
        type: { const: cancel_send }
        tracker: { $ref: "#/components/schemas/id" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
    destroy_tracker:
      description: Stops retries and reports for all of a tracker's players.
      type: object
      additionalProperties: false
      required: [type, tracker]
      properties:
        type: { const: destroy_tracker }
        tracker: { $ref: "#/components/schemas/id" }
    end_match:
      description: Ends the match on this server.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: { const: end_match }
        send_home: { type: boolean, default: true }
    start_match:
      description: Starts the match on this server, with the players present.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: { const: start_match }
    release_seat:
      description: Frees a seat, and sends its player home.
      type: object
      additionalProperties: false
      required: [type, user]
      properties:
        type: { const: release_seat }
        user: { $ref: "#/components/schemas/user" }
    set_seating:
      description: Enables backfill of all empty seats, or disables backfill.
      type: object
      additionalProperties: false
      required: [type, open]
      properties:
        type: { const: set_seating }
        open: { type: boolean }
    ask_status:
      description: Requests a `search_status`.
      type: object
      additionalProperties: false
      required: [type, ticket]
      properties:
        type: { const: ask_status }
        ticket: { $ref: "#/components/schemas/id" }
    ready_answer:
      description: One player's answer to a `ready_check`.
      type: object
      additionalProperties: false
      required: [type, ticket, check, user, visit, accept]
      properties:
        type: { const: ready_answer }
        ticket: { $ref: "#/components/schemas/id" }
        check: { $ref: "#/components/schemas/ordinal" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        accept: { type: boolean }
    ask_match:
      description: Requests a `running_match`.
      type: object
      additionalProperties: false
      required: [type, user, visit]
      properties:
        type: { const: ask_match }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
    player_loaded:
      description: The player's Presence is no longer Loading.
      type: object
      additionalProperties: false
      required: [type, user, visit]
      properties:
        type: { const: player_loaded }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }

    # Commands
    command:
      description: A command for a game server, or a notification for its game.
      type: object
      required: [type]
      discriminator: { propertyName: type }
      oneOf:
        - $ref: "#/components/schemas/teleport_call"
        - $ref: "#/components/schemas/reserve_call"
        - $ref: "#/components/schemas/kick_player"
        - $ref: "#/components/schemas/search_ended"
        - $ref: "#/components/schemas/search_again"
        - $ref: "#/components/schemas/handoff_failed"
        - $ref: "#/components/schemas/send_answered"
        - $ref: "#/components/schemas/teleport_failed"
        - $ref: "#/components/schemas/teleport_stuck"
        - $ref: "#/components/schemas/match_hosted"
        - $ref: "#/components/schemas/player_admitted"
        - $ref: "#/components/schemas/match_started"
        - $ref: "#/components/schemas/match_ended"
        - $ref: "#/components/schemas/search_status"
        - $ref: "#/components/schemas/ready_check"
        - $ref: "#/components/schemas/ready_check_off"
        - $ref: "#/components/schemas/running_match"
        - $ref: "#/components/schemas/ping"
        - $ref: "#/components/schemas/seat_revoked"
        - $ref: "#/components/schemas/player_returned"
        - $ref: "#/components/schemas/resume_search"
    teleport_call:
      description: Call TeleportAsync, unless `expires_ms` has passed.
      type: object
      additionalProperties: false
      required: [tracker, send, number, expires_ms, place, players, options]
      properties:
        type: { const: teleport_call }
        tracker: { $ref: "#/components/schemas/id" }
        send: { $ref: "#/components/schemas/id" }
        policy: { $ref: "#/components/schemas/policy_name" }
        number:
          description: Counts the calls of this send.
          $ref: "#/components/schemas/ordinal"
        expires_ms: { $ref: "#/components/schemas/clock_ms" }
        prepare_ms: { $ref: "#/components/schemas/span_ms", description: Preparation timeout. }
        place: { $ref: "#/components/schemas/place" }
        players:
          type: array
          items: { $ref: "#/components/schemas/player" }
          minItems: 1
          maxItems: 50
        options: { $ref: "#/components/schemas/options" }
    reserve_call:
      description: Call ReserveServerAsync.
      type: object
      additionalProperties: false
      required: [type, match, place, number]
      properties:
        type: { const: reserve_call }
        match: { $ref: "#/components/schemas/id" }
        place: { $ref: "#/components/schemas/place" }
        number: { $ref: "#/components/schemas/ordinal" }
    kick_player:
      description: Kick the player, if the visit has not ended.
      type: object
      additionalProperties: false
      required: [type, user, visit]
      properties:
        type: { const: kick_player }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        message: { type: string }
    search_ended:
      description: The ticket's outcome, which is sent exactly once.
      type: object
      additionalProperties: false
      required: [type, ticket, outcome]
      properties:
        type: { const: search_ended }
        ticket: { $ref: "#/components/schemas/id" }
        outcome: { $ref: "#/components/schemas/ticket_outcome" }
        reason: { $ref: "#/components/schemas/ticket_reason" }
        detail: { type: string }
        match: { $ref: "#/components/schemas/id" }
        match_age_ms: { type: number }
        user: { $ref: "#/components/schemas/user", description: The member who caused `reason`. }
        again:
          description: The rest of a party that lost a member, who search again.
          $ref: "#/components/schemas/players"
    search_again:
      description: These matched players could not be teleported, and must be requeued.
      type: object
      additionalProperties: false
      required: [type, ticket, players]
      properties:
        type: { const: search_again }
        ticket: { $ref: "#/components/schemas/id" }
        players: { $ref: "#/components/schemas/players" }
    handoff_failed:
      description: This player's handoff failed, with no requeue.
      type: object
      additionalProperties: false
      required: [type, ticket, user, visit, reason]
      properties:
        type: { const: handoff_failed }
        ticket: { $ref: "#/components/schemas/id" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        reason: { $ref: "#/components/schemas/ticket_reason" }
    send_answered:
      description: The response to a `send_request`. `Sent` does not imply arrival.
      type: object
      additionalProperties: false
      required: [type, tracker, send, answer]
      properties:
        type: { const: send_answered }
        tracker: { $ref: "#/components/schemas/id" }
        send: { $ref: "#/components/schemas/id" }
        answer: { $ref: "#/components/schemas/send_answer" }
        players: { $ref: "#/components/schemas/players" }
        skipped: { $ref: "#/components/schemas/players", description: Already teleporting. }
    teleport_failed:
      description: The teleport failed. The player stays and can be sent again.
      type: object
      additionalProperties: false
      required: [type, tracker, send, user, visit, reason]
      properties:
        type: { const: teleport_failed }
        tracker: { $ref: "#/components/schemas/id" }
        send: { $ref: "#/components/schemas/id" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        result: { $ref: "#/components/schemas/teleport_result" }
        message: { type: string }
        reason: { $ref: "#/components/schemas/failure_reason" }
    teleport_stuck:
      description: The deadline passed with no result. The teleport is still pending.
      type: object
      additionalProperties: false
      required: [type, tracker, send, user, visit]
      properties:
        type: { const: teleport_stuck }
        tracker: { $ref: "#/components/schemas/id" }
        send: { $ref: "#/components/schemas/id" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        result: { $ref: "#/components/schemas/teleport_result" }
        message: { type: string }
    match_hosted:
      description: This server hosts the match. The command repeats when the roster changes.
      type: object
      additionalProperties: false
      required: [type, match, teams]
      properties:
        type: { const: match_hosted }
        version: { $ref: "#/components/schemas/name", description: The version of the tickets. }
        absent: { type: array, items: { $ref: "#/components/schemas/absent_player" } }
        match: { $ref: "#/components/schemas/id" }
        queue: { $ref: "#/components/schemas/id" }
        teams: { type: array, items: { $ref: "#/components/schemas/users" }, maxItems: 700 }
        players: { type: array, items: { $ref: "#/components/schemas/facts" }, maxItems: 700 }
        picks: { $ref: "#/components/schemas/attributes" }
        data: { $ref: "#/components/schemas/data" }
    player_admitted:
      description: The player is on the roster.
      type: object
      additionalProperties: false
      required: [type, match, user, visit, team]
      properties:
        type: { const: player_admitted }
        match: { $ref: "#/components/schemas/id" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        team: { $ref: "#/components/schemas/count", description: An index into teams. }
    match_started:
      description: The match on this server has started.
      type: object
      additionalProperties: false
      required: [type, match, present]
      properties:
        type: { const: match_started }
        match: { $ref: "#/components/schemas/id" }
        present: { $ref: "#/components/schemas/users" }
        absent:
          type: array
          items: { $ref: "#/components/schemas/absent_player" }
          maxItems: 700
    match_ended:
      description: The match on this server has ended.
      type: object
      additionalProperties: false
      required: [type, reason, present]
      properties:
        type: { const: match_ended }
        match: { $ref: "#/components/schemas/id" }
        reason: { $ref: "#/components/schemas/end_reason" }
        present: { $ref: "#/components/schemas/users" }
        absent:
          type: array
          items: { $ref: "#/components/schemas/absent_player" }
          maxItems: 700
    search_status:
      description: The status of a waiting ticket.
      type: object
      additionalProperties: false
      required: [type, ticket, held_by]
      properties:
        type: { const: search_status }
        ticket: { $ref: "#/components/schemas/id" }
        estimated_wait_ms: { $ref: "#/components/schemas/span_ms" }
        held_by: { $ref: "#/components/schemas/hold_up_kind" }
        text: { type: string, description: The wait reason as text. }
    ready_check:
      description: The match forms if every player accepts within `wait_ms`.
      type: object
      additionalProperties: false
      required: [type, ticket, check, wait_ms]
      properties:
        type: { const: ready_check }
        ticket: { $ref: "#/components/schemas/id" }
        check: { $ref: "#/components/schemas/ordinal" }
        wait_ms: { $ref: "#/components/schemas/span_ms" }
    ready_check_off:
      description: The ready check was canceled, and the ticket keeps waiting.
      type: object
      additionalProperties: false
      required: [type, ticket]
      properties:
        type: { const: ready_check_off }
        ticket: { $ref: "#/components/schemas/id" }
    running_match:
      description: The match in which the player has a seat, if any.
      type: object
      additionalProperties: false
      required: [type, user, visit]
      properties:
        type: { const: running_match }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        match: { $ref: "#/components/schemas/id" }
    ping:
      description: Has no effect. The next poll acknowledges it.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: { const: ping }
    seat_revoked:
      description: The seat is gone. A teleport call still in preparation must be rejected.
      type: object
      additionalProperties: false
      required: [type, ticket, user, visit]
      properties:
        type: { const: seat_revoked }
        ticket: { $ref: "#/components/schemas/id" }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
    player_returned:
      description: Why the player came back from a match without finishing it.
      type: object
      additionalProperties: false
      required: [type, user, visit, match, reason]
      properties:
        type: { const: player_returned }
        user: { $ref: "#/components/schemas/user" }
        visit: { $ref: "#/components/schemas/visit" }
        match: { $ref: "#/components/schemas/id" }
        reason: { $ref: "#/components/schemas/return_reason" }
    resume_search:
      description: These players lost a match through no fault of their own, and search again.
      type: object
      additionalProperties: false
      required: [type, queue, players]
      properties:
        type: { const: resume_search }
        queue: { $ref: "#/components/schemas/id" }
        players: { type: array, items: { $ref: "#/components/schemas/searcher" }, minItems: 1 }
        attributes: { $ref: "#/components/schemas/attributes" }
        waited_ms: { $ref: "#/components/schemas/span_ms" }

    # For operators
    health:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: { const: ready }
    reloaded:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: { const: reloaded }
    active_config:
      type: object
      additionalProperties: false
      required: [digest, file_digest, settings]
      properties:
        revision: { type: integer, minimum: 1, description: Present only in a cluster. }
        digest: { type: string, description: The SHA-256 of the active config's text. }
        file_digest: { type: string, description: The SHA-256 of the file this node loaded last. }
        settings:
          type: [object, "null"]
          description: The TOML document without comments. Null for a config built in C++.
        error:
          type: string
          description: Why this node cannot parse the config. It applies its previous one.
    universe_list:
      type: object
      additionalProperties: false
      required: [universes]
      properties:
        universes: { type: array, items: { $ref: "#/components/schemas/id" } }
    cluster:
      type: object
      additionalProperties: false
      required: [self, nodes, universes]
      properties:
        self: { $ref: "#/components/schemas/id", description: The responding node. }
        nodes: { type: object, additionalProperties: { $ref: "#/components/schemas/node" } }
        universes: { type: object, additionalProperties: { $ref: "#/components/schemas/owner" } }
    node:
      type: object
      additionalProperties: false
      required: [address]
      properties:
        address: { type: string }
        standby_reason:
          type: string
          description: Present while the node must own no universe and fail /healthz.
    owner:
      description: Null while no node owns the universe.
      type: [object, "null"]
      additionalProperties: false
      required: [node, fence]
      properties:
        node: { $ref: "#/components/schemas/id" }
        fence: { $ref: "#/components/schemas/count", description: Increases on each takeover. }
    pause_order:
      type: object
      additionalProperties: false
      required: [queue]
      properties:
        queue: { $ref: "#/components/schemas/id" }
    drain_order:
      description: Selects the servers that match every given field. At least one is required.
      type: object
      additionalProperties: false
      properties:
        version: { oneOf: [{ $ref: "#/components/schemas/name" }, { type: "null" }] }
        place: { oneOf: [{ $ref: "#/components/schemas/place" }, { type: "null" }] }
        server: { oneOf: [{ $ref: "#/components/schemas/id" }, { type: "null" }] }
      minProperties: 1
    orders:
      type: object
      additionalProperties: false
      required: [paused, drains]
      properties:
        paused: { type: array, items: { $ref: "#/components/schemas/id" } }
        drains: { type: array, items: { $ref: "#/components/schemas/drain_order" } }
    timeline:
      type: object
      additionalProperties: false
      required: [remembers, entries]
      properties:
        remembers:
          description: The age up to which the timeline is known to be complete.
          $ref: "#/components/schemas/seconds"
        entries:
          description: The most recent entries, in chronological order.
          type: array
          items: { $ref: "#/components/schemas/timeline_entry" }
          maxItems: 500
    timeline_entry:
      description: >-
        `reason` says why a step failed. `text` is the queue of `searched` and `hosted`, the
        tracker of `called`, and otherwise a message.
      type: object
      additionalProperties: false
      required: [age, step, user, server, match, place, call, reason, text]
      properties:
        age: { $ref: "#/components/schemas/seconds" }
        step: { $ref: "#/components/schemas/trip_step" }
        user: { oneOf: [{ $ref: "#/components/schemas/digits" }, { type: "null" }] }
        server: { oneOf: [{ $ref: "#/components/schemas/id" }, { type: "null" }] }
        match: { oneOf: [{ $ref: "#/components/schemas/id" }, { type: "null" }] }
        place: { oneOf: [{ $ref: "#/components/schemas/digits" }, { type: "null" }] }
        call:
          description: The call's number. Calls after the first are retries.
          oneOf: [{ $ref: "#/components/schemas/ordinal" }, { type: "null" }]
        reason: { type: [string, "null"] }
        text: { type: [string, "null"], description: May contain text from the game. }
    tally:
      description: Counters by name. Names that have not occurred are omitted.
      type: object
      additionalProperties: { $ref: "#/components/schemas/count" }
    histogram:
      description: >-
        Each count covers values above the previous bound, up to its own. The last is unbounded.
      type: object
      additionalProperties: false
      required: [bounds, counts, sum]
      properties:
        bounds: { type: array, items: { $ref: "#/components/schemas/seconds" } }
        counts: { type: array, items: { $ref: "#/components/schemas/count" } }
        sum: { $ref: "#/components/schemas/seconds" }
    overview:
      description: A universe's statistics. Every list except `queues` has at most 100 rows.
      type: object
      additionalProperties: false
      required:
        [universe, uptime, queues, funnel, teleports, stuck, failures, servers, drains, matches]
      properties:
        universe: { $ref: "#/components/schemas/id" }
        uptime: { $ref: "#/components/schemas/seconds", description: The age of the counters. }
        queues: { type: array, items: { $ref: "#/components/schemas/queue_overview" } }
        funnel: { $ref: "#/components/schemas/funnel" }
        teleports: { $ref: "#/components/schemas/teleport_overview" }
        stuck:
          description: Sorted by time stuck, longest first.
          type: array
          items: { $ref: "#/components/schemas/stuck_player" }
          maxItems: 100
        failures:
          description: Sorted newest first.
          type: array
          items: { $ref: "#/components/schemas/timeline_entry" }
          maxItems: 100
        servers: { $ref: "#/components/schemas/server_overview" }
        drains:
          type: array
          items: { $ref: "#/components/schemas/drain_progress" }
          maxItems: 100
        matches: { $ref: "#/components/schemas/match_overview" }
    queue_overview:
      type: object
      additionalProperties: false
      required: [name, paused, tickets, players, longest_wait, usual_wait, held_by, matches, waits]
      properties:
        name: { $ref: "#/components/schemas/id" }
        paused: { type: boolean }
        tickets: { $ref: "#/components/schemas/count", description: Current value. }
        players: { $ref: "#/components/schemas/count", description: Current value. }
        longest_wait: { $ref: "#/components/schemas/seconds", description: Current value. }
        usual_wait: { oneOf: [{ $ref: "#/components/schemas/seconds" }, { type: "null" }] }
        held_by:
          description: Current wait reasons, for a sample of the oldest tickets.
          type: array
          items: { $ref: "#/components/schemas/hold_up" }
        matches: { $ref: "#/components/schemas/count", description: Matches formed. }
        waits: { $ref: "#/components/schemas/histogram", description: Matched tickets' waits. }
    hold_up:
      type: object
      additionalProperties: false
      required: [kind, tickets, example]
      properties:
        kind: { $ref: "#/components/schemas/hold_up_kind" }
        tickets: { $ref: "#/components/schemas/count" }
        example: { type: string, description: May quote the game. }
    funnel:
      description: >-
        The players who reached each step, and why the others did not. A requeue is another search.
      type: object
      additionalProperties: false
      required: [searched, matched, sent, arrived, started, lost_searching, lost_traveling, absent]
      properties:
        searched: { $ref: "#/components/schemas/count" }
        matched: { $ref: "#/components/schemas/count" }
        sent: { $ref: "#/components/schemas/count" }
        arrived: { $ref: "#/components/schemas/count" }
        started: { $ref: "#/components/schemas/count" }
        lost_searching:
          description: By ticket_reason, or expired or link_lost.
          $ref: "#/components/schemas/tally"
        lost_traveling:
          description: By ticket_reason, or requeued.
          $ref: "#/components/schemas/tally"
        absent: { $ref: "#/components/schemas/tally", description: By absence_reason. }
    teleport_overview:
      description: Teleport statistics, counted per player.
      type: object
      additionalProperties: false
      required: [calls, retries, results, given_up, became_stuck, stuck, departure_times]
      properties:
        calls: { $ref: "#/components/schemas/count", description: Includes retries. }
        retries: { $ref: "#/components/schemas/count" }
        results:
          description: By teleport_result, or departed, threw or refused.
          $ref: "#/components/schemas/tally"
        given_up: { $ref: "#/components/schemas/tally", description: By failure_reason. }
        became_stuck: { $ref: "#/components/schemas/count" }
        stuck: { $ref: "#/components/schemas/count", description: Current value. }
        departure_times:
          description: The time from the first call to the departure.
          $ref: "#/components/schemas/histogram"
    stuck_player:
      type: object
      additionalProperties: false
      required: [user, server, age, message]
      properties:
        user: { $ref: "#/components/schemas/digits" }
        server: { $ref: "#/components/schemas/id" }
        age: { $ref: "#/components/schemas/seconds" }
        message: { type: [string, "null"] }
    server_overview:
      type: object
      additionalProperties: false
      required: [count, players, draining, links_opened, groups, rows]
      properties:
        count: { $ref: "#/components/schemas/count", description: Current value. }
        players: { $ref: "#/components/schemas/count", description: Current value. }
        draining: { $ref: "#/components/schemas/count", description: Current value. }
        links_opened: { $ref: "#/components/schemas/count" }
        groups:
          description: Sorted largest first.
          type: array
          items: { $ref: "#/components/schemas/server_group" }
          maxItems: 100
        rows:
          description: Draining servers come first, then the fullest.
          type: array
          items: { $ref: "#/components/schemas/server_row" }
          maxItems: 100
    server_group:
      description: The servers that run one version of one place.
      type: object
      additionalProperties: false
      required: [place, version, servers, players, draining]
      properties:
        place: { $ref: "#/components/schemas/digits" }
        version: { $ref: "#/components/schemas/name" }
        servers: { $ref: "#/components/schemas/count" }
        players: { $ref: "#/components/schemas/count" }
        draining: { $ref: "#/components/schemas/count" }
    server_row:
      type: object
      additionalProperties: false
      required: [id, place, version, reserved, draining, players, match, age]
      properties:
        id: { $ref: "#/components/schemas/id" }
        place: { $ref: "#/components/schemas/digits" }
        version: { $ref: "#/components/schemas/name" }
        reserved: { type: boolean }
        draining: { type: boolean }
        players: { $ref: "#/components/schemas/count" }
        match: { oneOf: [{ $ref: "#/components/schemas/id" }, { type: "null" }] }
        age: { $ref: "#/components/schemas/seconds", description: The age of its link. }
    drain_progress:
      description: A drain is complete when its servers have no players.
      type: object
      additionalProperties: false
      required: [version, place, server, servers, players, matches]
      properties:
        version: { oneOf: [{ $ref: "#/components/schemas/name" }, { type: "null" }] }
        place: { oneOf: [{ $ref: "#/components/schemas/digits" }, { type: "null" }] }
        server: { oneOf: [{ $ref: "#/components/schemas/id" }, { type: "null" }] }
        servers: { $ref: "#/components/schemas/count" }
        players: { $ref: "#/components/schemas/count" }
        matches: { $ref: "#/components/schemas/count" }
    match_overview:
      type: object
      additionalProperties: false
      required: [gathering, running, started, ended, rows]
      properties:
        gathering: { $ref: "#/components/schemas/count", description: Current value. }
        running: { $ref: "#/components/schemas/count", description: Current value. }
        started: { $ref: "#/components/schemas/count" }
        ended: { $ref: "#/components/schemas/tally", description: By end_reason. }
        rows:
          description: Matches awaiting arrivals come first, then the newest.
          type: array
          items: { $ref: "#/components/schemas/match_row" }
          maxItems: 100
    match_row:
      type: object
      additionalProperties: false
      required: [id, queue, server, started, seats, players, age]
      properties:
        id: { $ref: "#/components/schemas/id" }
        queue: { $ref: "#/components/schemas/name", description: Empty for an external match. }
        server: { $ref: "#/components/schemas/id" }
        started: { type: boolean }
        seats: { $ref: "#/components/schemas/count" }
        players: { $ref: "#/components/schemas/count" }
        age: { $ref: "#/components/schemas/seconds" }
