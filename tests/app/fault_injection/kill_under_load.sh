#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

run_bench --servers 10 --players 300 --rate 40 --faults none --chaos kill --rounds 4
expect_report "players must be online at each kill" \
  '[.mishaps[].players_online > 0] | length == 4 and all'
expect_report "more than half of the players must be admitted" '.admitted > .players / 2'
