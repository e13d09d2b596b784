#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

export MUSTER_OPERATOR_KEY=operator-key-with-at-least-32-characters
export MUSTER_GAME_KEY_EXTRA=game-key-that-has-at-least-32-characters

# write_node_config NAME PLACE_ID [LINE]
write_node_config() {
  { sed "s/place_id = 1,/place_id = $2,/" muster.toml && echo "${3:-}"; } >"$1.toml"
}

# send_admin_request NAME PATH [CURL_OPTION...]: prints the status and writes the file `response`.
send_admin_request() { get_http_status "$MUSTER_OPERATOR_KEY" "${@:3}" "${node_urls[$1]}/admin/$2"; }

# query_config NAME JQ_FILTER
query_config() { send_admin_request "$1" config >/dev/null && jq -r "$2" response; }
has_place_id() { [[ $(query_config "$1" .settings.queues.duel.place_id) == "$2" ]]; }
has_config_error() { [[ $(query_config "$1" .error) == *future_key* ]]; }
extra_universe_has_status() { [[ $(send_admin_request "$1" universes/extra/overview) == "$2" ]]; }

# The node has chosen its config once it listens.
start_node() {
  config_file=$1.toml launch_node "$1"
  wait_until node_is_listening "$1"
}

restart_node() {
  stop_node "$1" TERM
  start_node "$1"
}

create_database "$instance_url_file"
write_node_config a 1
write_node_config b 1
start_node a
wait_until grep -q 'acquired universe' a.log
start_node b
wait_for_nodes a b

# A reload on the node that does not own the universe.
write_node_config b 2 'universes.extra.queues.duel = { place_id = 9, teams = 2, team_size = 1 } # hunter2'
expect "a reload" "$(send_admin_request b reload -X POST)" 200
expect "the owner's config" "$(query_config a '"\(.digest) \(.file_digest)"')" \
  "$(sha256sum b.toml a.toml | cut -d ' ' -f 1 | xargs)"
if grep hunter2 response; then fail "the response contains a comment of the config"; fi
select_node a
link_accepts_extra_key() { MUSTER_URL=${node_urls[a]} link_accepts_key "$MUSTER_GAME_KEY_EXTRA"; }
wait_until link_accepts_extra_key

# Neither a failover nor a restart with a stale file reverts it.
stop_node b TERM
restart_node a
grep -q 'config file is stale' a.log || fail "the stale file was not logged"
wait_until extra_universe_has_status a 200
select_node a
wait_until universe_is_served
form_match
expect "the match's place" "$place" 2
start_node b

# A rolling deploy applies at the first restart, and removes the universe that the file omits.
for name in a b; do write_node_config $name 3; done
restart_node a
wait_until has_place_id b 3
expect "the removed universe" "$(send_admin_request b universes/extra/overview)" 404
restart_node b
wait_for_nodes a b

# A rolling rollback applies at the last restart.
for name in a b; do write_node_config $name 1; done
restart_node a
has_place_id a 3 || fail "one node with an earlier file reverted the config"
restart_node b
wait_until has_place_id a 1
grep -q 'warning .* rolls back revision' b.log || fail "the rollback was not logged"

# No node can parse a newer version's config, so they serve with the previous one until a reload.
run_sql "INSERT INTO muster.configs SELECT max(revision) + 1, 'newer', 'future_key = 1'
  FROM muster.configs"
wait_until has_config_error a
wait_until has_config_error b
select_node b
wait_until universe_is_served
write_node_config a 4
kill -HUP "${node_pids[a]}"
wait_until grep -q 'reloaded the config' a.log
wait_until has_place_id b 4

# This is the row that a node of version 0.1 writes.
run_sql "INSERT INTO muster.nodes (id, key_hash, address, universes, lease_ends)
  VALUES ('previous', '', '${node_urls[b]#http://}', '{other}', now() + interval '1h')"
expect "a reload that a node ignores" "$(send_admin_request a reload -X POST)" 409
grep -q 'node previous at .* reads only its own file' response || fail "got: $(<response)"
for name in a b; do stop_node $name TERM; done
