#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

fill_disk() { prlimit --pid "$backend_pid" --fsize="$(stat -c %s muster-data/muster.db-wal):"; }
free_disk() { prlimit --pid "$backend_pid" --fsize=unlimited:; }

lock_database() {
  exec {session_input}> >(sqlite3 muster-data/muster.db >lock_acquired)
  printf '.timeout 10000\nBEGIN IMMEDIATE;\nSELECT 1;\n' >&"$session_input"
  wait_until test -s lock_acquired
}
unlock_database() { exec {session_input}>&-; }

# run_fault_case INJECT_COMMAND RECOVER_COMMAND EXPECTED_ERROR
run_fault_case() {
  rm -rf muster-data
  restart_backend
  form_duel 1 2
  "$1"
  search_from_separate_lobbies 3 4
  wait_until grep -q "a commit of [0-9]* matches failed: $3" log
  expect "the commands sent before the match is committed" \
    "$(poll lobby-3 0 | jq -c .commands)" '[]'

  "$2"
  await lobby-3 search_ended
  expect "the search after recovery" "$(last .outcome)" matched
  crash_backend
  restart_backend
  expect_duel_starts 1 2
  stop_backend TERM
}

run_fault_case fill_disk free_disk 'disk I/O error'
run_fault_case lock_database unlock_database 'database is locked'
