#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

for signal in TERM INT; do
  start_backend --threads 2
  load_connector
  open_link lobby 'place: 100'

  # A second poll completes the first, so once one has returned the other is pending.
  : >poll_results
  get_error_code poll lobby 20000 >>poll_results &
  get_error_code poll lobby 20000 >>poll_results &
  wait_until grep -q ok poll_results

  stop_backend $signal
  wait
  expect "the poll results after SIG$signal" "$(xargs <poll_results)" 'ok unavailable'
done
