#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

start_backend --data muster-data
load_connector

# The second connector replaces the link, and the first polls its replaced session a second later.
for _ in 1 2; do
  open_link lobby 'place: 100'
  replaced_session=${session[lobby]:?}
  open_link lobby 'place: 100'
  SECONDS=$((SECONDS + 1))
  response=$(jq -n "{server: \"lobby\", session: \"$replaced_session\"}" | post poll 2>/dev/null) || true
  expect "the replaced session" "$(jq -r .error.code <<<"$response")" unknown_link
done

for attempt in 1 2 3; do
  response=$(jq -n "{protocol: 1, link: \"l$attempt\", server: {id: \"lobby\", place: 100}}" |
    post link 2>/dev/null) || true
  expect "a further open request" "$(jq -r .error.code <<<"$response")" duplicate_server
  expect "the current link" "$(poll lobby 0 | jq -c .commands)" '[]'
done

stop_backend TERM
expect "log entries" "$(grep -c 'two connectors use one server id.*server=lobby' log)" 1
