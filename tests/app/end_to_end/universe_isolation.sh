#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

cat >muster.toml <<'END'
universes.red.queues.duel = { place_id = 1, teams = 2, team_size = 1 }
universes.blue.queues.duel = { place_id = 2, teams = 2, team_size = 1 }
END
start_backend --config muster.toml
select_universe() { MUSTER_KEY_FILE=muster-data/keys/$1.key load_connector; }

select_universe red
open_link lobby 'place: 100'
join_and_search lobby 1

select_universe blue
expect "red's session with blue's key" "$(get_error_code poll lobby 0)" unknown_link
open_link blue-lobby 'place: 100'
join_and_search blue-lobby 2
open_link other-blue-lobby 'place: 100'
join_and_search other-blue-lobby 1
await blue-lobby teleport_call
expect "blue's place" "$(last .place)" 2
blue_server=$(last .options.reserved_server_id)

# Universes share no state: user 1 is still queued in red, and blue's roster does not apply there.
select_universe red
expect "red's commands" "$(poll lobby 0 | jq -c .commands)" '[]'
open_link arena \
  "place: 2, private_server: \"$blue_server\", hosts_matches: true, lobby_place: 100" \
  'players: [{user: 2, visit: 1}]'
await arena teleport_call
expect "the eviction in red" "$(last .tracker)" muster.send_back

open_link other-lobby 'place: 100'
join_and_search other-lobby 3
await lobby teleport_call
expect "red's place" "$(last .place)" 1
stop_backend TERM
