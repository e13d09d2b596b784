#!/usr/bin/env bash
script_directory=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/app/end_to_end/harness.sh
source "$script_directory/../end_to_end/harness.sh"
# shellcheck source=tests/app/api/admin_client.sh
source "$script_directory/admin_client.sh"

write_config default
start_backend --config muster.toml
operator_key=$(<muster-data/keys/operator.key)
expect "the key file's mode" "$(stat -c %a muster-data/keys/operator.key)" 600

for path in /metrics /admin/universes/default/overview /node/default/admin/universes/default/overview; do
  expect "$path with a game key" \
    "$(operator_key=$(<muster-data/keys/default.key) get_error_code admin_request $path)" wrong_key
done
expect "an unknown universe" \
  "$(get_error_code admin_request /admin/universes/other/overview)" unknown_universe
expect "a non-numeric user id" \
  "$(get_error_code admin_request /admin/universes/default/players/ann)" bad_value
expect "invalid percent-encoding" \
  "$(get_error_code admin_request /admin/universes/default/matches/%zz)" not_found
expect "GET on an override endpoint" \
  "$(get_error_code admin_request /admin/universes/default/pause)" method_not_allowed
expect "an unknown queue" "$(get_error_code post_override pause '{"queue": "dual"}')" unknown_queue
expect "a drain without a selector" "$(get_error_code post_override drain '{}')" missing_field
expect "a drain with a misspelled field" \
  "$(get_error_code post_override drain '{"place": 1, "verison": "2"}')" unknown_field

expect "a pause" "$(get_error_code post_override pause '{"queue": "duel"}')" ok
expect "a drain" "$(post_override drain '{"place": 101}')" \
  '{"paused":["duel"],"drains":[{"version":null,"place":"101","server":null}]}'
stop_backend TERM
start_backend --config muster.toml
load_connector

open_link old 'place: 101'
join_and_search old 3
await old search_ended
expect "a search on a drained server" "$(last .reason)" draining
for user in 1 2; do
  open_link "lobby-$user" 'place: 100'
  join_and_search "lobby-$user" "$user"
done
wait_until admin_response_equals default/overview '[.queues[0].held_by[] | .kind, .tickets]' \
  '["paused",2]'
expect "an undrain" "$(post_override undrain '{"place": "101"}' | jq -c .drains)" '[]'

write_config default extra
reload_config
wait_until admin_response_equals extra/overview .servers.count 0
[[ -s muster-data/keys/extra.key ]] || fail "the new universe has no key"
echo 'nonsense' >muster.toml
expect "an invalid config" "$(get_error_code admin_request /admin/reload -X POST)" bad_config
expect "the universes of the active config" \
  "$(admin_request /admin/config | jq -c '.settings.universes | keys')" '["default","extra"]'
write_config default
reload_config
expect "the removed universe" \
  "$(get_error_code admin_request /admin/universes/extra/overview)" unknown_universe

expect "a resume" "$(get_error_code post_override resume '{"queue": "duel"}')" ok
await lobby-1 teleport_call
wait_until admin_response_equals default/players/1 '[.entries[].step]' \
  '["joined","searched","matched","called"]'

report old '{type: "handoff_request", ticket: "own", match: "a/b é", place: 200, teams: [[3]],
  players: [{user: 3, visit: 1}]}'
wait_until admin_response_equals 'default/matches/a%2Fb%20%C3%A9' '.entries[0] | [.step, .user]' \
  '["matched","3"]'
expect_log_omits "$operator_key"
stop_backend TERM
