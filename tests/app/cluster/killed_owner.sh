#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

create_database "$instance_url_file"
lease=10 start_two_nodes
select_node b
wait_until universe_is_served
form_match

stop_node a KILL
curl -s -o /dev/null -D headers -H "Authorization: Bearer $key" -d '{}' "${node_urls[b]}/v1/poll"
expect "503 and Retry-After while the owner is down" \
  "$(grep -c -e '^HTTP/1.1 503' -e '^Retry-After: 1' headers)" 2
grep -q "cannot forward to the node at ${node_urls[a]#http://}" b.log ||
  fail "the error was not logged"

wait_until universe_is_served
expect "the old link" "$(get_error_code poll lobby 0)" unknown_link
expect_match_starts
stop_node b TERM
