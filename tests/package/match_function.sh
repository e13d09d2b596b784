#!/usr/bin/env bash
# shellcheck source=tests/package/harness.sh
source "$(dirname "$0")/harness.sh"

build_example match-function

cp example/muster.toml .
built/mentoring 127.0.0.1:0 >log 2>&1 &
backend_pid=$!
wait_until backend_is_listening
wait_until curl -sf -o /dev/null "$MUSTER_URL/healthz"
load_connector

echo 'ticket_ttl = "1h"' >>muster.toml
kill -HUP "$backend_pid"
wait_until grep -q 'reloaded the config' log

# start_search USER SKILL: searches from a separate lobby for USER.
start_search() {
  open_link "lobby-$1" 'place: 100' "players: [{user: $1, visit: 1}]"
  report "lobby-$1" "{type: \"search_request\", ticket: \"t1\", queue: \"mentoring\",
    players: [{user: $1, visit: 1, skill: $2}]}"
}

# If the reload restored the built-in matcher, it would pair the two low-skill players.
start_search 1 800
start_search 2 810
start_search 3 2400
start_search 4 2410

for user in 1 2 3 4; do
  await "lobby-$user" search_ended
  expect "the outcome of search $user" "$(last .outcome)" matched
  last .match >"match-$user"
done
expect "the low-skill players' match count" "$(sort -u match-{1,2} | wc -l)" 2
expect "the high-skill players' matches" "$(sort match-{3,4})" "$(sort match-{1,2})"

stop_backend TERM
