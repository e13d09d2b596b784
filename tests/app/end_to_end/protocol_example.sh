#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

start_backend --data muster-data
extract_protocol_examples 1 99 >protocol_example.sh
MUSTER_URL=$MUSTER_URL bash -euo pipefail protocol_example.sh | tee transcript
stop_backend TERM

# query_commands SERVER JQ_FILTER: filters the array of commands that SERVER received.
query_commands() { sed -n "s/^$1 <- //p" transcript | jq -sc "$2"; }

for lobby in lobby-a lobby-b; do
  expect "the commands for $lobby" \
    "$(query_commands $lobby 'map(.outcome // .type)')" '["matched","teleport_call"]'
done
expect "the commands for the match server" \
  "$(query_commands arena 'map(.tracker // .type) | sort')" \
  '["match_ended","match_hosted","match_started","muster.home","muster.home","player_admitted","player_admitted"]'
expect "the players present at the start" \
  "$(query_commands arena 'map(.present // empty | sort) | first')" '["1","2"]'
expect "the players returned to the lobby" \
  "$(query_commands arena 'map(select(.place == "100").players[].user) | sort')" '["1","2"]'

reserved_server_id=$(query_commands lobby-a '.[1].options.reserved_server_id')
expect "lobby-b's server" \
  "$(query_commands lobby-b '.[1].options.reserved_server_id')" "$reserved_server_id"

expect "the key file's mode" "$(stat -c %a muster-data/keys/default.key)" 600
grep -qF muster-data/keys/default.key log || fail "the key file's path was not logged"
expect_log_omits "$(cat muster-data/keys/default.key)" "${reserved_server_id//\"/}"
