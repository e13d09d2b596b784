#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/../fault_injection/harness.sh"
# shellcheck source=tests/app/api/admin_client.sh
source "$repository/tests/app/api/admin_client.sh"

query_matches() { sqlite3 -cmd '.timeout 10000' "$1/muster.db" "$2"; }
get_match_count() { query_matches "$1" 'SELECT count(*) FROM matches'; }
has_more_matches() { (($(get_match_count muster-data) > $1)); }

# Creates external matches of two players, 20 per request, until the file `stop_load` exists.
generate_write_load() {
  local first_user
  for ((first_user = 1000; ; first_user += 20)); do
    [[ ! -e stop_load ]] || return 0
    open_link "load-$first_user" 'place: 100'
    report "load-$first_user" "(range($first_user; $first_user + 20) |
      {type: \"player_joined\", user: ., visit: .},
      {type: \"handoff_request\", ticket: \"t\(.)\", match: \"m\(.)\", place: 7,
       teams: [[.], [. + 1000000]], players: [{user: ., visit: .}]})"
  done
}

expect_no_output() {
  expect "the files of a failed backup" "$(find . -maxdepth 1 -name 'failed*')" ''
}

umask 000 # The backup's permissions must not depend on it.
restart_backend
operator_key=$(<muster-data/keys/operator.key)
form_duel 1 2
post_override drain '{"version": "old"}' >/dev/null
# 20 MB of padding, so that commits happen during each copy.
query_matches muster-data 'CREATE TABLE padding AS SELECT randomblob(1000) FROM generate_series(1, 20000)'

generate_write_load >/dev/null &
helper_pid=$!
match_count=1
for backup in first second third/; do
  wait_until has_more_matches "$match_count"
  match_count=$(get_match_count muster-data)
  "$muster" backup "$backup"
  expect "the modes" "$(stat -c %a "$backup" "$backup"/* | xargs)" '700 600 600 600'
  expect "the integrity check" "$(query_matches "$backup" 'PRAGMA integrity_check')" ok
  (($(get_match_count "$backup") >= match_count)) || fail "$backup lacks committed matches"
  expect "the seat count" "$(query_matches "$backup" 'SELECT count(*) FROM live_seats')" \
    $((2 * $(get_match_count "$backup")))
done
touch stop_load
wait "$helper_pid"
helper_pid=
if grep 'a commit of' log; then fail "a backup made a commit fail"; fi

checksums=$(sha256sum first/*)
expect_cli_error 'first: already exists' backup first
expect "the existing backup" "$(sha256sum first/*)" "$checksums"
expect_cli_error 'missing/failed: cannot create the directory' backup missing/failed
expect_cli_error 'missing: has no SQLite store' backup failed --data missing
MUSTER_STORE=postgres://127.0.0.1/muster expect_cli_error 'selects PostgreSQL' backup failed
(
  trap '' XFSZ
  ulimit -f 1000 # Simulates a disk that fills up during the last file.
  expect_cli_error 'muster.db: cannot copy to' backup failed
)
expect_no_output
truncate --size 8192 second/muster.db
expect_cli_error 'muster.db: is damaged' backup failed --data second
expect_no_output

# After a crash, the newest commits are only in the write-ahead log.
form_duel 3 4
crash_backend
"$muster" backup after_crash
mv muster-data lost-data
cp -a after_crash muster-data
start_backend --config muster.toml
MUSTER_KEY_FILE=lost-data/keys/default.key load_connector
expect_duel_starts 3 4
stop_backend TERM

rm -r muster-data
cp -a first muster-data
start_backend --config muster.toml
expect "the restored drain" "$(post_override resume '{"queue": "duel"}' | jq -r '.drains[].version')" old
stop_backend TERM
