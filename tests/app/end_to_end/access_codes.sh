#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

cat >muster.toml <<'END'
handoff.access_codes = true
queues.duel = { place_id = 1, teams = 2, team_size = 1 }
END
start_backend --config muster.toml
load_connector
open_link lobby 'place: 100'
# shellcheck disable=SC2016  # $user is a jq variable.
report lobby '(1, 2) as $user | {type: "player_joined", user: $user, visit: 1},
  {type: "search_request", ticket: "t\($user)", queue: "duel", players: [{user: $user, visit: 1}]}'

code=secret-access-code reserved_server_id=secret-reserved-id
await lobby reserve_call
report lobby "{type: \"server_reserved\", match: \"$(last .match)\",
  reserved_id: \"$reserved_server_id\", access_code: \"$code\"}"
await lobby teleport_call
expect "the destination" "$(last .options.reserved_server_access_code)" $code

open_link arena "place: 1, private_server: \"$reserved_server_id\", hosts_matches: true" \
  'players: [{user: 1, visit: 1}, {user: 2, visit: 2}]'
await arena match_started
stop_backend TERM
expect_log_omits $code $reserved_server_id
