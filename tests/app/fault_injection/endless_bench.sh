#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

: >log
TMPDIR=$temporary_directory "$muster" bench --http --endless --servers 2 --players 10 --faults \
  none >>log 2>&1 &
helper_pid=$!

second_batch_has_started() {
  curl -sSf -H "Authorization: Bearer ${dashboard_url#*#key=}" \
    "${dashboard_url%/dashboard*}/admin/universes/default/overview" |
      jq -e '.funnel.started > 10' >/dev/null
}

wait_until grep -q 'Ctrl-C ends the run' log
dashboard_url=$(grep -o 'http://.*/dashboard#key=.*' log) ||
  fail "the bench printed no dashboard URL"
wait_until second_batch_has_started

kill -TERM "$helper_pid"
wait "$helper_pid" || fail "the bench exited with $?"
helper_pid=
grep -q 'players in earlier batches' log || fail "the summary omits the first batch of players"
grep -q 'Muster violated no invariant' log || fail "the summary has no invariant check result"
expect "the files left in the temporary directory" "$(ls)" log
