#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

# write_config SKILL_SPREAD
write_config() {
  write_long_timeout_config
  printf '[queues.duel]\nplace_id = 2\nteams = 2\nteam_size = 1\nskill_spread = %s\n' "$1" \
    >>muster.toml
}

expect_blocked_by_skill() {
  report lobby '{type: "ask_status", ticket: "t1"}'
  await lobby search_status >>received_commands
  expect "the wait reason" "$(last .held_by)" skill
}

both_tickets_are_waiting() {
  get_http_status "$operator_key" "$MUSTER_URL/admin/universes/default/overview" >/dev/null
  [[ $(jq '[.queues[0].held_by[].tickets] | add' response) == 2 ]]
}

write_config 100
start_backend --config muster.toml
operator_key=$(<muster-data/keys/operator.key)
load_connector
open_link lobby 'place: 1'
for user in 1 2; do
  report lobby "{type: \"player_joined\", user: $user, visit: 1}, {type: \"search_request\",
    ticket: \"t$user\", queue: \"duel\", players: [{user: $user, visit: 1, skill: ${user}000}]}"
done
wait_until both_tickets_are_waiting
expect_blocked_by_skill

write_config '"wide"'
kill -HUP "$backend_pid"
wait_until grep -q 'muster.toml:[0-9]*: queues.duel.skill_spread: must be' log
expect_blocked_by_skill

write_config 5000
kill -HUP "$backend_pid"
await lobby search_ended >>received_commands
expect "the first search's outcome" "$(last .outcome)" matched
await lobby search_ended >>received_commands
expect "the second search's outcome" "$(last .outcome)" matched
stop_backend TERM

start_backend
kill -HUP "$backend_pid"
wait_until grep -q 'reload' log
stop_backend TERM
