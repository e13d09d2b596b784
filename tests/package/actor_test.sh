#!/usr/bin/env bash
# shellcheck source=tests/package/harness.sh
source "$(dirname "$0")/harness.sh"

build_example actor-test

built/idle_watch_test | tee results
grep -q '^All tests passed' results || fail "the example ran no tests"
