#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

mkfifo pipe
: >log
cat pipe >>log &
helper_pid=$!
"$muster" serve --listen 127.0.0.1:0 --log-level debug 2>pipe &
backend_pid=$!
wait_until backend_is_listening
wait_until curl -sf -o /dev/null "$MUSTER_URL/healthz"
operator_key=$(<muster-data/keys/operator.key)
load_connector

# admin_request PATH CURL_OPTION...
admin_request() {
  curl -sf -m 60 -H "Authorization: Bearer $operator_key" "$MUSTER_URL/admin/$1" "${@:2}"
}
has_joined() {
  [[ $(admin_request "universes/default/players/$1" | jq -r '.entries[0].step') == joined ]]
}

kill -STOP "$helper_pid"
# One log entry per player exceeds the pipe's capacity.
server=$(printf 'x%.0s' {1..120})
open_link "$server" 'place: 1'
report "$server" 'range(1; 1001) | {type: "player_joined", user: ., visit: 1}'
wait_until has_joined 1000

dropped_entries_are_logged() {
  admin_request universes/default/resume -d '{"queue": "duel"}' >/dev/null
  grep -q 'warning dropped [0-9]* entries' log
}
kill -CONT "$helper_pid"
wait_until dropped_entries_are_logged
stop_backend TERM
wait "$helper_pid"
helper_pid=
