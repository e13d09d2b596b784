#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

# write_config UNIVERSE...
write_config() {
  printf 'universes.%s.queues.duel = { place_id = 200, teams = 2, team_size = 1 }\n' "$@" \
    >muster.toml
}

# expect_output EXPECTED ARGUMENT...: lines are joined with `|`.
expect_output() { expect "muster ${*:2}" "$("$muster" "${@:2}" | paste -sd '|')" "$1"; }

# expect_failure EXIT_CODE MESSAGE ARGUMENT...
expect_failure() {
  local exit_code=0
  "$muster" "${@:3}" 2>error_output || exit_code=$?
  expect "the exit code of muster ${*:3}" "$exit_code" "$1"
  grep -qF -- "$2" error_output || fail "expected '$2', got: $(cat error_output)"
  cat error_output >>log
}

# No other test listens on this address, so its port stays closed after the backend stops.
write_config arena
: >log
"$muster" serve --listen 127.0.0.78:0 --config muster.toml 2>>log &
backend_pid=$!
wait_until backend_is_listening
wait_until curl -sf -o /dev/null "$MUSTER_URL/healthz"
export MUSTER_URL
operator_key=$(<muster-data/keys/operator.key) game_key=$(<muster-data/keys/arena.key)
no_overrides='universe arena: nothing is paused or drained'

expect_output 'universe arena:|  paused: duel' pause duel
MUSTER_KEY_FILE=muster-data/keys/arena.key load_connector
for user in 1 2; do
  open_link "lobby-$user" 'place: 100'
  join_and_search "lobby-$user" "$user"
done
expect_output "$no_overrides" resume duel
await lobby-1 teleport_call

expect_output 'universe arena:|  drained: --version "a \"b\" é" --place "101"' \
  drain --place 101 --version 'a "b" é'
open_link old 'place: 101, version: "a \"b\" é"'
join_and_search old 3
await old search_ended
expect "a search on a drained server" "$(last .reason)" draining
expect_output "$no_overrides" undrain --version 'a "b" é' --place 101
expect_output 'universe arena:|  drained: --server "old"' drain --server old
expect_output "$no_overrides" undrain --server old
expect_cli_error 'At least 1 option' drain
expect_cli_error '--place: must be a place id' drain --place 12x
expect_failure 1 'no such queue' pause dual

write_config arena tycoon
expect_output 'reloaded the config' reload
expect_failure 1 'pass --universe with one of: arena, tycoon' pause duel
expect_output 'universe tycoon:|  paused: duel' pause duel --universe tycoon
for universe in other 'arena/pause?' '../reload#' .. '%61rena' 'a b'; do
  expect_failure 1 'no such universe' pause duel --universe "$universe"
done
echo 'ticket_ttl = 30s' >>muster.toml
expect_failure 1 'muster.toml:3: not valid TOML' reload

resume=(resume duel --universe arena)
expect_failure 1 'absent/keys/operator.key: does not exist' "${resume[@]}" --data absent
MUSTER_OPERATOR_KEY="$operator_key, $game_key" \
  expect_output "$no_overrides" "${resume[@]}" --data absent
MUSTER_OPERATOR_KEY=$game_key \
  expect_output "$no_overrides" "${resume[@]}" --key-file muster-data/keys/operator.key
MUSTER_OPERATOR_KEY=$game_key \
  expect_failure 3 'the key in MUSTER_OPERATOR_KEY is not a valid operator key' "${resume[@]}"
MUSTER_OPERATOR_KEY=$operator_key$'\r\nA: b' expect_failure 1 'a key is one line' "${resume[@]}"
expect_failure 3 'the key in muster-data/keys/arena.key is not a valid operator key' \
  reload --key-file muster-data/keys/arena.key
expect_failure 1 '--key-file takes a path' reload --key-file "$operator_key"

url=$MUSTER_URL
MUSTER_URL=invalid expect_output "$no_overrides" "${resume[@]}" --url "$url/"
for invalid_url in "${url#http://}" "${url/http/ftp}" "${url/\/\////a:$operator_key@}" \
  "$url/dashboard#key=$operator_key"; do
  expect_failure 1 '--url must be' reload --url "$invalid_url"
done

stop_backend TERM
expect_failure 2 "no response from $url" reload
expect_log_omits "$operator_key" "$game_key"
