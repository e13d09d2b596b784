#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

control_private_postgres start
create_database private.url
lease=10 start_two_nodes
select_node b
wait_until universe_is_served
form_match
open_link idle 'place: 100'
start_long_poll idle

control_private_postgres crash
expect_long_poll_result unavailable
wait_until is_unready a
wait_until is_unready b

control_private_postgres recover
wait_for_nodes a b
wait_until universe_is_served
expect_match_starts
stop_node b TERM

control_private_postgres crash
stop_node a TERM
grep -q 'cannot release the lease' a.log || fail "the failed handover was not logged"
