#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/../end_to_end/harness.sh"

# has_sample SAMPLE: succeeds if a new scrape of /metrics contains the line SAMPLE.
has_sample() {
  [[ $(get_http_status "$operator_key" "$MUSTER_URL/metrics") == 200 ]] && grep -qxF "$1" response
}
extract_metric_names() {
  grep -oE '\b(muster|process)_[a-z_]+' "$@" | sed 's/_bucket$//' | sort -u
}

start_backend --data muster-data
operator_key=$(<muster-data/keys/operator.key)
expect "a scrape with a game key" \
  "$(get_http_status "$(<muster-data/keys/default.key)" "$MUSTER_URL/metrics")" 401
extract_protocol_examples 1 99 >protocol_example.sh
MUSTER_URL=$MUSTER_URL bash -euo pipefail protocol_example.sh >transcript

# Set every game-controlled string to "evil", to check that none becomes a label value.
load_connector
open_link evil 'place: 666, version: "evil"' 'players: [{user: 6, visit: 1}], events: [
  {type: "search_request", ticket: "evil", queue: "evil", players: [{user: 6, visit: 1}]}]'
report evil '{type: "send_request", tracker: "evil", send: "evil", place: 666, policy: "once",
  players: [{user: 6, visit: 1}]}'
await evil teleport_call
report evil "{type: \"call_returned\", token: $(token_of "${command:?}")},
  {type: \"teleport_init_failed\", user: 6, visit: 1, place: 666, result: \"evil\",
   message: \"evil\", options: $(last .options)}"
await evil teleport_failed
curl -s -o /dev/null -X EVIL "$MUSTER_URL/evil"

while read -r sample; do wait_until has_sample "$sample"; done <<'SAMPLES'
muster_queue_matches_total{universe="default",queue="duel"} 1
muster_queue_wait_seconds_bucket{universe="default",queue="duel",le="600"} 2
muster_queue_wait_seconds_bucket{universe="default",queue="duel",le="+Inf"} 2
muster_queue_wait_seconds_count{universe="default",queue="ranked"} 0
muster_funnel_players_total{universe="default",step="matched"} 2
muster_funnel_players_total{universe="default",step="arrived"} 2
muster_unmatched_players_total{universe="default",reason="unknown_queue"} 1
muster_teleport_calls_total{universe="default"} 5
muster_teleport_results_total{universe="default",result="departed"} 4
muster_teleport_results_total{universe="default",result="Failure"} 1
muster_teleport_failures_total{universe="default",reason="TeleportFailed"} 1
muster_matches_ended_total{universe="default",reason="finished"} 1
muster_http_requests_total{route="link",code="200"} 4
muster_http_requests_total{route="other",code="404"} 1
muster_config_reloads_total{outcome="refused"} 0
SAMPLES
stop_backend TERM

promtool check metrics <response
if grep -i evil response; then fail "a label contains a game-controlled string"; fi
grep '^# TYPE' response | extract_metric_names >exposed
grep '^| `' "$repository/docs/monitoring.md" | extract_metric_names | diff - exposed
alerts=$repository/app/api/alerts.yml
expect "metrics used in alerts but not exported" \
  "$(extract_metric_names "$alerts" | comm -23 - exposed)" ''

# A `reason` label has no series until that reason occurs, so also search the wire codec for it.
grep -oP '\b(route|step|outcome|reason)[!=~]+"\K[^"]+' "$alerts" | tr '|' '\n' >label_values
while read -r value; do
  grep -qF "\"$value\"" response "$repository/messages/wire/commands.hpp" ||
    fail "unknown label value $value"
done <label_values
