#!/usr/bin/env bash
postgres_script=$(realpath "$(dirname "$0")/../store/postgres.sh")
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

# This test crashes PostgreSQL, so it uses a private instance.
stop_postgres() {
  local status=$?
  bash "$postgres_script" stop postgres.url
  return $status
}
trap 'stop_postgres && clean_up || clean_up' EXIT
bash "$postgres_script" start postgres.url

run_bench --servers 10 --players 800 --rate 40 --faults none --nodes 3 \
  --store "$(<postgres.url)postgres" \
  --lease 2 --chaos restart,store,freeze,kill \
  --restart-store "bash '$postgres_script' crash postgres.url && bash '$postgres_script' recover postgres.url"
expect_report "all four faults must be injected" '.mishaps | length == 4'
expect_report "no search may fail" '.failed_searches == 0 and .admitted > 0'
