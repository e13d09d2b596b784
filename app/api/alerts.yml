# Example alerts. The thresholds are estimates: tune them to your game's normal traffic.
groups:
  - name: muster-players
    rules:
      - alert: MusterTeleportsFailing
        expr: |
          sum by (universe) (rate(muster_teleport_failures_total{reason!="HeldBack"}[5m]))
            / sum by (universe) (rate(muster_teleport_calls_total[5m]) - rate(muster_teleport_retries_total[5m]))
            > 0.05
          and sum by (universe) (increase(muster_teleport_calls_total[5m])) > 20
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.universe }}: {{ $value | humanizePercentage }} of teleports fail for good"

      - alert: MusterPlayersStuck
        expr: |
          muster_stuck_players > 5 and muster_stuck_players > 0.01 * muster_players
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.universe }}: Roblox has not answered the teleports of {{ $value }} players"

      - alert: MusterMatchedPlayersLost
        expr: |
          sum by (universe) (rate(muster_funnel_players_total{step="arrived"}[10m]))
            / sum by (universe) (rate(muster_funnel_players_total{step="matched"}[10m]))
            < 0.8
          and sum by (universe) (increase(muster_funnel_players_total{step="matched"}[10m])) > 50
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.universe }}: only {{ $value | humanizePercentage }} of matched players arrive"

      - alert: MusterSearchesTurnedAway
        expr: |
          sum by (universe, reason) (rate(muster_unmatched_players_total{reason=~"overloaded|universe_full"}[2m])) > 0
        for: 3m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.universe }}: searches are refused as {{ $labels.reason }}"

      - alert: MusterQueueSlow
        expr: |
          histogram_quantile(0.9, sum by (universe, queue, le) (rate(muster_queue_wait_seconds_bucket[10m]))) > 120
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.universe }}: a tenth of the tickets in {{ $labels.queue }} wait over 2 minutes"

      - alert: MusterQueueLeftPaused
        expr: muster_queue_paused == 1 and muster_queue_players > 0
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.universe }}: players wait in {{ $labels.queue }}, which is paused"

  - name: muster-backend
    rules:
      - alert: MusterNodeDown
        expr: up{job="muster"} == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses Prometheus's key"

      - alert: MusterUniverseUnserved
        expr: |
          group by (universe) (max_over_time(muster_servers[1h]) > 0)
            unless group by (universe) (muster_servers > 0)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.universe }}: no node has a link to any of its game servers"

      - alert: MusterStoreFailing
        expr: rate(muster_store_failed_writes_total[2m]) > 0 or min_over_time(muster_store_waiting_writes[1m]) > 100
        for: 3m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot store matches, so they do not start"

      - alert: MusterRequestsRefused
        expr: |
          sum by (instance, code) (rate(muster_http_requests_total{route=~"link|poll|events", code=~"400|401|413"}[5m])) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} answers game servers with {{ $labels.code }}: check their key and connector"

      - alert: MusterReloadRefused
        expr: increase(muster_config_reloads_total{outcome="refused"}[15m]) > 0
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} refused a new config and keeps the old one: its log says why"
