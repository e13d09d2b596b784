#!/usr/bin/env bash
# Usage: bench_test.sh MUSTER CASE
set -euo pipefail

muster=$1
TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

expect_json() {
  local report
  report=$("$muster" bench --json "${@:2}")
  echo "$report"
  jq -e "$1" <<<"$report"
}

expect_bench_error() {
  local message
  if message=$("$muster" bench "${@:2}" 2>&1); then return 1; fi
  grep -F -- "$1" <<<"$message"
}

expect_empty_temporary_directory() {
  [[ -z $(ls -A "$TMPDIR") ]]
}

is_running() {
  grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"
}

# Starts a long run. Sets `bench_pid`, and `backend_pid` to the process id of its child backend.
start_long_run() {
  "$muster" bench --http --json --servers 1 --players 1000000 &
  bench_pid=$!
  until backend_pid=$(awk '{ print $1 }' "/proc/$bench_pid/task/$bench_pid/children") &&
    [[ $backend_pid ]] && grep -qs 'listening on' "$TMPDIR"/*/log; do
    is_running "$bench_pid"
    sleep 0.05
  done
}

case $2 in
  no_faults)
    expect_json '.players == 200 and .admitted == 200 and .matches == 20 and .short_handed == 0
      and .violations == 0 and .backend_cpu_s > 0 and .wall_s > 0 and .bytes_per_idle_server > 0
      and .match_to_teleport_ms.p99 >= .match_to_teleport_ms.p50' \
      --http --servers 10 --players 200 --faults none
    expect_empty_temporary_directory
    ;;
  faults)
    expect_json '.violations == 0 and .admitted > 0 and .retries > 0' \
      --http --servers 10 --players 200 --faults storm
    ;;
  replay)
    options=(--seed 7 --servers 3 --players 100 --faults storm --strategy muster)
    trace=$("$muster" bench --json "${options[@]}" | jq .trace_hash)
    expect_json ".trace_hash == $trace and (.trace_hash | length) == 16" "${options[@]}"
    ;;
  reasons)
    for strategy in muster recipe; do
      expect_json '.never_played_by_reason.quit > 0 and .sent_back_by_reason.no_seat > 0
        and (.never_played_by_reason | add) == .never_played
        and (.sent_back_by_reason | add) == .sent_back' \
        --servers 5 --players 500 --faults storm --strategy "$strategy"
    done
    ;;
  threads)
    options=(--seed 7 --servers 100 --players 5000 --faults storm)
    first_core=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    trace=$(taskset -c "$first_core" "$muster" bench --json "${options[@]}" | jq .trace_hash)
    expect_json ".trace_hash == $trace and .violations == 0" "${options[@]}"
    ;;
  random_testing)
    expect_json '.passed and .seeds == 500 and .reruns == 25 and all(.paths[]; . > 0)' --campaign \
      500
    ;;
  short_random_testing)
    expect_json '.passed and .seeds == 40 and .matches > 0' --campaign 40
    ;;
  invalid_options)
    expect_bench_error '--campaign: must be a whole number from 1' --campaign 0
    expect_bench_error 'excludes' --campaign 5 --faults storm
    expect_bench_error '--players: must be a whole number from 1' --players -5
    expect_bench_error '--servers: must be a whole number from 1' --servers 0
    expect_bench_error '--seed: must be a whole number from 0' --seed 1.5
    expect_bench_error 'none,typical,storm' --faults mild
    ulimit -n 256
    expect_bench_error '1000 lobbies need 2200 open files' --http --servers 1000
    ;;
  terminated)
    start_long_run
    kill -TERM "$bench_pid"
    wait "$bench_pid" || true
    if is_running "$backend_pid"; then exit 1; fi
    expect_empty_temporary_directory
    ;;
  killed)
    start_long_run
    kill -KILL "$bench_pid"
    while is_running "$backend_pid"; do sleep 0.05; done
    ;;
  backend_crash)
    start_long_run 2>"$TMPDIR/errors"
    kill -KILL "$backend_pid"
    if wait "$bench_pid"; then exit 1; fi
    grep 'the backend exited unexpectedly with status 137' "$TMPDIR/errors"
    ;;
  *) exit 2 ;;
esac
