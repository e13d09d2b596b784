#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

# has_table_lock GRANTED
has_table_lock() {
  [[ -n $(run_sql "SELECT 1 FROM pg_locks JOIN pg_database ON oid = database
    WHERE datname = current_database() AND relation = 'muster.matches'::regclass AND granted = \
      $1") ]]
}

# Expires the lease in the database only, as if the node's clock had also been paused. Succeeds once
# the node's row has been deleted.
expire_lease_and_check_evicted() {
  [[ -z $(run_sql "UPDATE muster.nodes SET lease_ends = 'epoch' WHERE id = '${node_ids[a]}' RETURNING id") ]]
}

create_database "$instance_url_file"
start_two_nodes
select_node b
wait_until universe_is_served
form_match
open_link idle 'place: 100'
start_long_poll idle

# Stop the owner during the commit of a second match, while it holds its universe's row lock.
exec {psql_input}> >(psql -X -q "$store")
echo 'BEGIN; LOCK muster.matches;' >&"$psql_input"
wait_until has_table_lock true
for user in 3 4; do
  open_link "lobby-$user" 'place: 100'
  join_and_search "lobby-$user" $user
done
wait_until has_table_lock false
freeze_process "${node_pids[a]}"
echo 'COMMIT; \q' >&"$psql_input"

wait_until expire_lease_and_check_evicted
expect_long_poll_result unavailable
wait_until universe_is_served
expect_match_starts

kill -CONT "${node_pids[a]}"
wait_until grep -q 'universe default is no longer held under fence 1' a.log
wait_until grep -q 'stopped serving universe default' a.log
select_node a
wait_until universe_is_served
expect "a link to the old owner" "$(get_error_code poll lobby-3 0)" unknown_link
expect "a link to the new owner" "$(get_error_code poll arena 0)" ok
expect "the owner" "$(run_sql 'SELECT node, fence FROM muster.universes')" "${node_ids[b]}|2"
stop_node a TERM
expect "the stored matches" "$(run_sql "SELECT encode(id, 'escape') FROM muster.matches")" "$match"
stop_node b TERM
