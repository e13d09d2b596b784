#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

injection_message=$'"}\n2030-01-01T00:00:00.000Z error forged\e[2J {} %v \\'

# Makes a game-initiated teleport fail permanently with $injection_message, on a server whose id
# needs quoting in the log.
cause_teleport_failure() {
  load_connector
  open_link 'job =1' 'place: 1'
  report 'job =1' '{type: "player_joined", user: 156, visit: 1}, {type: "send_request",
    tracker: "portal", send: "s1", place: 2, players: [{user: 156, visit: 1}], policy: "once"}'
  await 'job =1' teleport_call
  report 'job =1' "{type: \"call_threw\", token: $(token_of "${command:?}"),
    message: $(jq -n --arg text "$injection_message" '$text')}"
  await 'job =1' teleport_failed
  wait_until grep -q 'gave up' log
}

start_backend --log-format json --log-level debug
cause_teleport_failure
stop_backend TERM
expect "the count of valid JSON entries" \
  "$(jq -s 'map(select(.time and .level and .message)) | length' log)" "$(wc -l <log)"
jq 'select(.message == "gave up")' log >entry
expect "the failure" "$(jq -c '[.level, .universe, .server, .player, .reason]' entry)" \
  '["info","default","job =1","156","TeleportFailed"]'
expect "the failure's text" "$(jq -r .text entry)" "${injection_message//[[:cntrl:]]/ }"
grep -q '"level":"debug"' log || fail "the log has no debug entry"

start_backend
cause_teleport_failure
stop_backend TERM
grep -q 'Z info gave up .*player=156.* server="job =1"' log || fail "the failure has no fields"
if grep -Ev '^[-0-9T:.]+Z (info|warning) [[:print:]]+$' log; then fail "a log line is malformed"; fi

expect_cli_error absent.toml serve --log-format json --log-level error --config absent.toml
expect "the level of a startup error" "$(jq -r .level error_output)" error
