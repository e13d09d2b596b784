#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

for universe in red blue; do
  echo "universes.$universe.queues.duel = { place_id = 1, teams = 2, team_size = 1 }"
done >>muster.toml

universe_counts_equal() {
  [[ $(run_sql 'SELECT count(*) FROM muster.universes WHERE node IS NOT NULL GROUP BY node' |
    sort | xargs) == "$1" ]]
}

# Both nodes start concurrently on an empty database.
create_database "$instance_url_file"
launch_node a
launch_node b
wait_for_nodes a b
wait_until universe_counts_equal '1 2'
launch_node c
wait_for_nodes c
wait_until universe_counts_equal '1 1 1'

open_link_with_search() {
  open_link lobby 'place: 100' 'players: [{user: 1, visit: 1}],
    events: [{type: "search_request", ticket: "t1", queue: "duel", players: [{user: 1, visit: 1}]}]'
}

for node_pair in a:b b:c c:a; do
  name=${node_pair%:*}
  select_node "${node_pair#*:}"
  wait_until universe_is_served
  open_link_with_search
  stop_node "$name" TERM
  wait_until universe_counts_equal '1 2'
  [[ $({ poll lobby 0 || true; } 2>/dev/null) != *search_ended* ]] || fail "the search ended"
  launch_node "$name"
  wait_for_nodes "$name"
  wait_until universe_counts_equal '1 1 1'
done

wait_until universe_is_served
open_link_with_search
open_link other-lobby 'place: 100'
join_and_search other-lobby 2
await lobby teleport_call

for name in a b c; do stop_node $name TERM; done
if grep evicted ./*.log; then fail "a node was evicted instead of handing over"; fi
if grep ' error ' ./*.log; then fail "a node logged an error"; fi
expect "the remaining node count" "$(run_sql 'SELECT count(*) FROM muster.nodes')" 0
