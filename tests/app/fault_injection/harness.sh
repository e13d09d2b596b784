# Sourced by each fault-injection test. Extends the end-to-end harness.
# shellcheck shell=bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../end_to_end/harness.sh"

# form_duel USER_A USER_B: matches the two users from separate lobbies and waits for USER_A's
# teleport call. Sets $match, and $match_server_fields for `open_link` on the match's server.
form_duel() {
  search_from_separate_lobbies "$1" "$2"
  await "lobby-$1" search_ended
  match=$(last .match)
  await "lobby-$1" teleport_call
  match_server_fields="place: $(last .place), private_server: \"$(last .options.reserved_server_id)\",
    hosts_matches: true, lobby_place: 100"
}

search_from_separate_lobbies() {
  local user
  for user in "$@"; do
    open_link "lobby-$user" 'place: 100'
    join_and_search "lobby-$user" "$user"
  done
}

# expect_duel_starts USER_A USER_B: joins both users to the server of the last `form_duel`.
expect_duel_starts() {
  open_link "arena-$1" "$match_server_fields" \
    "players: [{user: $1, visit: 1}, {user: $2, visit: 2}]"
  await "arena-$1" match_started
  expect "the match that started" "$(last .match)" "$match"
}

crash_backend() {
  kill -KILL "$backend_pid"
  wait "$backend_pid" || true
  backend_pid=
}

restart_backend() {
  [[ -e muster.toml ]] || cp "$repository/tests/app/long_timeouts.toml" muster.toml
  start_backend --config muster.toml
  load_connector
}

# run_bench OPTION...: writes report.json for `expect_report`. Fails on an invariant violation.
run_bench() {
  "$muster" bench --http --json "$@" >report.json || fail "the bench failed: $(cat report.json)"
}

# expect_report DESCRIPTION JQ_FILTER
expect_report() {
  jq -e "$2" report.json >/dev/null || fail "$1, in: $(cat report.json)"
}
