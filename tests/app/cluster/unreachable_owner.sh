#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

# owns_universes NAME COUNT
owns_universes() {
  [[ $(run_sql "SELECT count(*) FROM muster.universes WHERE node = '${node_ids[$1]}'") == "$2" ]]
}

echo 'universes.extra.queues.duel = { place_id = 1, teams = 2, team_size = 1 }' >>muster.toml
create_database "$instance_url_file"
node "$app_tests_directory/cluster/tcp_proxy.js" a.log >proxy_port &
node_pids[proxy]=$!
wait_until test -s proxy_port

lease=3
launch_node a --advertise "127.0.0.1:$(<proxy_port)"
launch_node b
wait_for_nodes a b
wait_until owns_universes a 1

# The kernel still accepts connections for the stopped proxy, and nothing answers them.
freeze_process "${node_pids[proxy]}"
# Node c advertises an address at which another node answers.
launch_node c --advertise "${node_urls[b]#http://}"
wait_until node_is_listening c
wait_until owns_universes b 2
wait_until is_ready b
is_unready a || fail "the unreachable node passes its health check"
select_node b
wait_until universe_is_served
wait_until grep -q "on standby: node ${node_ids[b]} cannot reach it" a.log
wait_until grep -q "cannot reach node ${node_ids[c]} .*another process answers there" b.log
get_http_status "$(cat ./*/keys/operator.key)" "${node_urls[b]}/admin/cluster" >/dev/null
expect "the active nodes" \
  "$(jq -r '.nodes | map_values(select(.standby_reason == null)) | keys[]' response)" "${node_ids[b]}"

kill -CONT "${node_pids[proxy]}"
wait_until owns_universes a 1
wait_until is_ready a
is_unready c || fail "the node with a wrong --advertise passes its health check"
if grep 'acquired universe' c.log; then fail "a node that was never reachable owned a universe"; fi
for name in c a b; do stop_node $name TERM; done
