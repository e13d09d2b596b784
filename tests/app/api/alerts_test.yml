# Input for `promtool test rules`. In each test, the universe or node "healthy" must fire no alert.
rule_files:
  - ../../../app/api/alerts.yml

tests:
  - name: teleports fail or stall, and players do not arrive
    interval: 1m
    input_series:
      - { series: 'muster_teleport_calls_total{universe="failing"}', values: 0+150x30 }
      - { series: 'muster_teleport_retries_total{universe="failing"}', values: 0+50x30 }
      - { series: 'muster_teleport_failures_total{universe="failing",reason="GameFull"}', values: 0+10x30 }
      - { series: 'muster_teleport_calls_total{universe="healthy"}', values: 0+150x30 }
      - { series: 'muster_teleport_retries_total{universe="healthy"}', values: 0+50x30 }
      - { series: 'muster_teleport_failures_total{universe="healthy",reason="GameFull"}', values: 0+1x30 }
      - { series: 'muster_teleport_failures_total{universe="healthy",reason="HeldBack"}', values: 0+20x30 }
      - { series: 'muster_stuck_players{universe="failing"}', values: 20x30 }
      - { series: 'muster_players{universe="failing"}', values: 100x30 }
      - { series: 'muster_stuck_players{universe="healthy"}', values: 20x30 }
      - { series: 'muster_players{universe="healthy"}', values: 100000x30 }
      - { series: 'muster_funnel_players_total{universe="failing",step="matched"}', values: 0+100x30 }
      - { series: 'muster_funnel_players_total{universe="failing",step="arrived"}', values: 0+50x30 }
      - { series: 'muster_funnel_players_total{universe="healthy",step="matched"}', values: 0+100x30 }
      - { series: 'muster_funnel_players_total{universe="healthy",step="arrived"}', values: 0+97x30 }
    alert_rule_test:
      - alertname: MusterTeleportsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, universe: failing }
            exp_annotations: { summary: "failing: 10% of teleports fail for good" }
      - alertname: MusterPlayersStuck
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, universe: failing }
            exp_annotations: { summary: "failing: Roblox has not answered the teleports of 20 players" }
      - alertname: MusterMatchedPlayersLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, universe: failing }
            exp_annotations: { summary: "failing: only 50% of matched players arrive" }

  - name: searches are rejected, slow or paused
    interval: 1m
    input_series:
      - { series: 'muster_unmatched_players_total{universe="failing",reason="overloaded"}', values: 0+9x40 }
      - { series: 'muster_unmatched_players_total{universe="healthy",reason="requested"}', values: 0+9x40 }
      - { series: 'muster_queue_wait_seconds_bucket{universe="failing",queue="duel",le="120"}', values: 0+5x40 }
      - { series: 'muster_queue_wait_seconds_bucket{universe="failing",queue="duel",le="300"}', values: 0+10x40 }
      - { series: 'muster_queue_wait_seconds_bucket{universe="failing",queue="duel",le="+Inf"}', values: 0+10x40 }
      - { series: 'muster_queue_wait_seconds_bucket{universe="healthy",queue="duel",le="120"}', values: 0+10x40 }
      - { series: 'muster_queue_wait_seconds_bucket{universe="healthy",queue="duel",le="+Inf"}', values: 0+10x40 }
      - { series: 'muster_queue_paused{universe="failing",queue="duel"}', values: 1x40 }
      - { series: 'muster_queue_players{universe="failing",queue="duel"}', values: 3x40 }
      - { series: 'muster_queue_paused{universe="healthy",queue="duel"}', values: 1x40 }
      - { series: 'muster_queue_players{universe="healthy",queue="duel"}', values: 0x40 }
    alert_rule_test:
      - alertname: MusterSearchesTurnedAway
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: page, universe: failing, reason: overloaded }
            exp_annotations: { summary: "failing: searches are refused as overloaded" }
      - alertname: MusterQueueSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: ticket, universe: failing, queue: duel }
            exp_annotations: { summary: "failing: a tenth of the tickets in duel wait over 2 minutes" }
      - alertname: MusterQueueLeftPaused
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: ticket, universe: failing, queue: duel }
            exp_annotations: { summary: "failing: players wait in duel, which is paused" }

  - name: a node crashes, and another takes over only one of its universes
    interval: 1m
    input_series:
      - { series: 'up{job="muster",instance="failing"}', values: 1x4 0x15 }
      - { series: 'up{job="muster",instance="healthy"}', values: 1x20 }
      - { series: 'muster_servers{instance="failing",universe="failing"}', values: 9x4 stale }
      - { series: 'muster_servers{instance="failing",universe="healthy"}', values: 9x4 stale }
      - { series: 'muster_servers{instance="healthy",universe="healthy"}', values: _x5 9x15 }
    alert_rule_test:
      - alertname: MusterNodeDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: page, job: muster, instance: failing }
            exp_annotations: { summary: "failing does not answer, or refuses Prometheus's key" }
      - alertname: MusterUniverseUnserved
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: page, universe: failing }
            exp_annotations: { summary: "failing: no node has a link to any of its game servers" }

  - name: a node fails to store or to reload, and rejects requests
    interval: 1m
    input_series:
      - { series: 'muster_store_failed_writes_total{instance="failing"}', values: 0+3x20 }
      - { series: 'muster_store_failed_writes_total{instance="healthy"}', values: 0 1x19 }
      - { series: 'muster_store_waiting_writes{instance="slow"}', values: 0+50x20 }
      - { series: 'muster_store_waiting_writes{instance="healthy"}', values: 2x20 }
      - { series: 'muster_http_requests_total{instance="failing",route="link",code="401"}', values: 0+600x20 }
      - { series: 'muster_http_requests_total{instance="healthy",route="other",code="400"}', values: 0+600x20 }
      - { series: 'muster_config_reloads_total{instance="failing",outcome="refused"}', values: 0x14 1x5 }
      - { series: 'muster_config_reloads_total{instance="healthy",outcome="applied"}', values: 0x14 1x5 }
    alert_rule_test:
      - alertname: MusterStoreFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: page, instance: failing }
            exp_annotations: { summary: "failing cannot store matches, so they do not start" }
          - exp_labels: { severity: page, instance: slow }
            exp_annotations: { summary: "slow cannot store matches, so they do not start" }
      - alertname: MusterRequestsRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: ticket, instance: failing, code: "401" }
            exp_annotations: { summary: "failing answers game servers with 401: check their key and connector" }
      - alertname: MusterReloadRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: ticket, instance: failing, outcome: refused }
            exp_annotations: { summary: "failing refused a new config and keeps the old one: its log says why" }
