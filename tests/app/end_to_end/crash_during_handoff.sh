#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

start_backend --threads 2
load_connector
open_link lobby-a 'place: 100'
open_link lobby-b 'place: 100'
join_and_search lobby-a 1
join_and_search lobby-b 2

# Player 1's teleport call is in flight, and lobby-b has received no commands.
await lobby-a search_ended
match=$(last .match)
await lobby-a teleport_call
pending_call=$(last .)
reserved_server_id=$(last .options.reserved_server_id)

kill -KILL "$backend_pid"
wait "$backend_pid" || true
start_backend --threads 2
load_connector
expect "the old link" "$(get_error_code poll lobby-a 0)" unknown_link

open_link lobby-a 'place: 100' \
  "players: [{user: 1, visit: 1, age_ms: 5000}], teleports: [$pending_call],
  events: [{type: \"search_request\", ticket: \"t1\", queue: \"duel\", age_ms: 5000,
    players: [{user: 1, visit: 1}], match: \"$match\", sent: [{user: 1, visit: 1}]}]"
open_link lobby-b 'place: 100' 'players: [{user: 2, visit: 1, age_ms: 5000}],
  events: [{type: "search_request", ticket: "t1", queue: "duel", age_ms: 5000,
    players: [{user: 2, visit: 1}]}]'

await lobby-b search_ended
expect "lobby-b's match" "$(last .match)" "$match"
await lobby-b teleport_call
expect "lobby-b's server" "$(last .options.reserved_server_id)" "$reserved_server_id"

# Neither the match nor a game-initiated teleport may issue a second call for player 1.
report lobby-a '{type: "send_request", tracker: "portal", send: "s1", place: 300,
  players: [{user: 1, visit: 1}]}'
await lobby-a send_answered >lobby-a-commands
expect "the send_request result" "$(last .answer)" TeleportPending

open_link arena "place: $(jq .place <<<"$pending_call"), private_server: \"$reserved_server_id\",
  hosts_matches: true" \
  'players: [{user: 1, visit: 1}, {user: 2, visit: 2}]'
await arena match_started
expect "match_started" "$(last '[.match, (.present | sort)]')" "[\"$match\",[\"1\",\"2\"]]"

poll lobby-a 0 >>lobby-a-commands
if grep teleport_call lobby-a-commands; then fail "player 1 was teleported twice"; fi
stop_backend TERM
