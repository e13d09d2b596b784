#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

# 1% of a core serves about 120 players per second, and the surge sends 500. The surge lasts 6 s,
# because shedding starts after three consecutive high lag samples and an overloaded backend samples
# infrequently.
run_bench --servers 40 --players 3120 --rate 10 --surge 50 --cpu-percent 1 --faults none
expect_report "the surge must be shed" '.shed_searches > 0'
expect_report "each match must start full" '.admitted > 0 and .short_handed == 0'
expect_report "memory must stay bounded" '[.timeline[].memory_bytes] | max < 200e6'
