#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

run_bench --servers 10 --players 3100 --rate 50 --soak --faults none
# Retention starts deleting after 30 s. A leaked resource grows by 50% from sample 41 to sample 61.
for metric in actors memory_bytes sqlite_bytes; do
  expect_report "$metric must grow by less than 25%" \
    ".timeline | .[61].$metric < 1.25 * .[41].$metric"
done
