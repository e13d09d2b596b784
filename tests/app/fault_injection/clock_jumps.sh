#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

libfaketime=$(find /usr/lib /usr/local/lib -name libfaketimeMT.so.1 -print -quit)
[[ -n $libfaketime ]] || fail "this test needs libfaketime"
real_muster=$muster
exec_with_fake_wall_clock() {
  LD_PRELOAD=$libfaketime FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_NO_CACHE=1 \
    FAKETIME_DONT_FAKE_MONOTONIC=1 exec "$real_muster" "$@"
}
muster=exec_with_fake_wall_clock
set_clock_offset() { echo "$1" >next-offset && mv next-offset offset; }

start_with_empty_store() {
  rm -rf muster-data
  set_clock_offset +0
  restart_backend
}

restart_with_clock_offset() {
  crash_backend
  set_clock_offset "$1"
  restart_backend
}

for jump in +30d -30d; do
  start_with_empty_store
  form_duel 1 2
  set_clock_offset $jump
  wait_until grep -q 'the system clock jumped by' log
  expect_duel_starts 1 2
  stop_backend TERM

  start_with_empty_store
  form_duel 1 2
  restart_with_clock_offset $jump
  expect_duel_starts 1 2
  stop_backend TERM
done

# After a backward jump, a new search is not delayed until the clock reaches its old value.
start_with_empty_store
form_duel 1 2
restart_with_clock_offset -30d
grep -q 'the clock was set back' log || fail "the clock jump was not logged"
open_link other-lobby 'place: 100'
join_and_search other-lobby 1
search_from_separate_lobbies 5
await other-lobby search_ended
expect "a new search of a player with a seat" "$(last .outcome)" matched
stop_backend TERM

# Deadlines are not delayed either. After a restart they are suspended for one lease, so shorten the
# lease too.
sed -i -e 's/^handoff.arrival_deadline.*/handoff.arrival_deadline = "12s"/' \
  -e 's/^link.lease.*/link = { lease = "12s", max_poll_wait = "11s" }/' muster.toml
start_with_empty_store
form_duel 1 2
restart_with_clock_offset -30d
open_link arena "$match_server_fields" 'players: [{user: 1, visit: 1}]'
match_is_aborted() { poll arena 1000 | grep -q '"reason":"aborted"'; }
wait_until match_is_aborted
stop_backend TERM
