#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

real_muster=$muster
exec_with_resource_limits() {
  # AddressSanitizer reserves terabytes of address space, so it cannot run under `ulimit -v`.
  if [[ ${MUSTER_SANITIZE:-OFF} == OFF ]]; then ulimit -v 1048576 -t 60; fi
  exec "$real_muster" "$@"
}
muster=exec_with_resource_limits

cat >muster.toml <<'END'
link.lease = "10m"
handoff.arrival_deadline = "1h"
limits.lag = "1h"
[universes.large]
queues.duel = { place_id = 1, teams = 2, team_size = 1 }
[universes.small]
queues.duel = { place_id = 1, teams = 2, team_size = 50 }
limits = { servers = 2, tickets = 10 }
END
start_backend --config muster.toml --threads 1
select_universe() { MUSTER_KEY_FILE=muster-data/keys/$1.key load_connector; }

# post_request PATH [CURL_OPTION...]: posts standard input; prints the status and error code.
post_request() {
  cat >body
  curl -s -o response -D headers -w '%{http_code} ' -H "Authorization: Bearer ${key:?}" \
    --data-binary @body "${@:2}" "$MUSTER_URL/v1/$1"
  jq -r '.error.code // "ok"' response
}

# make_link_request SERVER [EVENTS] [PLAYER_COUNT]
make_link_request() {
  jq -cn "def player(\$user): {user: \$user, visit: 1}; def players(\$n): [player(range(\$n) + 1)];
    {protocol: 1, link: \"l$RANDOM$RANDOM\", clock_ms: 0, server: {id: \"$1\", place: 100},
     snapshot: {events: [${2:-}], players: players(${3:-0})}}"
}

# expect_limit DESCRIPTION VALID_SIZE EXCESSIVE_SIZE EXPECTED_ERROR COMMAND
# COMMAND takes a size, sends a request of that size, and prints the result of `post_request`.
expect_limit() {
  expect "$1 of $2" "$("$5" "$2")" '200 ok'
  expect "$1 of $3" "$("$5" "$3")" "$4"
}
send_events() { make_link_request lobby "$1" | post_request link; }
send_teleport_request() {
  send_events "{type: \"send_request\", tracker: \"t\", send: \"s\", place: 1, $1}"
}

send_sized_header() {
  make_link_request lobby | post_request link -H "X-Filler: $(printf "%$1s" '' | tr ' ' x)"
}
send_sized_body() { { make_link_request lobby && printf "%$1s" ''; } | post_request link; }
send_sized_events() { send_events "range($1) | {type: \"restart_scheduled\"}"; }
send_sized_snapshot() { make_link_request lobby '' "$1" | post_request link; }
send_sized_joins() { send_events "players($1)[] + {type: \"player_joined\"}"; }
send_sized_party() {
  send_events "{type: \"search_request\", ticket: \"t\", queue: \"duel\", players: players($1)}"
}
send_sized_id() { send_events "{type: \"cancel_search\", ticket: (\"x\" * $1)}"; }
send_sized_data() { send_teleport_request "players: [], options: {data: {x: (\"x\" * $1)}}"; }
send_nested_data() {
  send_teleport_request "players: [], options: {data: (reduce range($1) as \$_ (1; {x: .}))}"
}

select_universe large
expect_limit "a header" 7900 60000 '431 header_too_large' send_sized_header
expect_limit "a body" 4194000 40000000 '413 body_too_large' send_sized_body
expect_limit "a list of events" 8000 100000 '400 over_limit' send_sized_events
expect_limit "a snapshot's players" 1000 50000 '400 over_limit' send_sized_snapshot
expect_limit "a server's players" 1000 8000 '409 too_many_players' send_sized_joins
expect_limit "a party" 700 50000 '400 over_limit' send_sized_party
expect_limit "an id" 128 1000000 '400 over_limit' send_sized_id
expect_limit "teleport data" 16370 1000000 '400 over_limit' send_sized_data
expect_limit "nested data" 16 200 '400 over_limit' send_nested_data

# open_stalled_clients COUNT CONTENT_LENGTH: opens COUNT connections that send headers but no body.
clients=()
open_stalled_clients() {
  local count client
  for ((count = 0; count < $1; ++count)); do
    exec {client}<>"/dev/tcp/127.0.0.1/${MUSTER_URL##*:}"
    clients+=("$client")
    printf 'POST /v1/link HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %s\r\n\r\n' \
      "$key" "$2" >&"$client"
  done
}
close_stalled_clients() {
  for client in "${clients[@]}"; do exec {client}>&-; done
  clients=()
}
output_equals() { [[ $("${@:2}") == "$1" ]]; }
# exceeds_quota EXPECTED_ERROR CONTENT_LENGTH BODY_SIZE
# The probe request can take quota ahead of a stalled client, so each attempt adds another client.
exceeds_quota() { open_stalled_clients 1 "$2" && output_equals "$1" send_sized_body "$3"; }

open_stalled_clients 15 4194304
expect "the last body that fits" "$(send_sized_body 4000000)" '200 ok'
open_stalled_clients 300 4194304
wait_until exceeds_quota '503 too_many_bytes' 4194304 4000000
expect "a small body while the byte quota is full" "$(send_sized_body 0)" '200 ok'
select_universe small
expect "a body in another universe" "$(send_sized_body 4000000)" '200 ok'
close_stalled_clients

open_stalled_clients 104 10
expect "a connection that fits" "$(send_sized_body 0)" '200 ok'
open_stalled_clients 500 10
wait_until exceeds_quota '503 too_many_connections' 10 0
select_universe large
expect "a connection in another universe" "$(send_sized_body 0)" '200 ok'
close_stalled_clients
select_universe small
wait_until output_equals '200 ok' send_sized_body 0

open_link second 'place: 100'
for server in {1..20}; do
  expect "a server over the limit" \
    "$(make_link_request "extra-$server" | post_request link)" '503 too_many_servers'
done
grep -qi '^Retry-After: ' headers || fail "the response has no Retry-After header"

report second 'range(1000) + 1 | {user: ., visit: 1} | . + {type: "player_joined"},
  {type: "search_request", ticket: "t\(.user)", queue: "duel", players: [.]}'
summarize_rejections() { poll second 0 | jq -c '[.commands[].reason] | [length, unique]'; }
wait_until output_equals '[990,["universe_full"]]' summarize_rejections

select_universe large
form_duel 1 2
expect_duel_starts 1 2
stop_backend TERM
