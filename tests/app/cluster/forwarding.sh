#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

create_database "$instance_url_file"
password=${store#*muster:} password=${password%@*}
PGPASSWORD=$password store=${store/:$password/} threads=2 start_two_nodes
[[ ! -e b/keys/default.key ]] || fail "the second node also generated a game key"

select_node b
wait_until universe_is_served
form_match
expect_match_starts
expect "a forwarded error response" "$(get_error_code post poll <<<'{"server": 7}')" wrong_type

gzip <<<'{"server": "probe", "session": "none", "clock_ms": 0}' >poll.gz
expect "a forwarded gzip body" "$(get_http_status "$key" -H 'Content-Encoding: gzip' \
  --data-binary @poll.gz "${node_urls[b]}/v1/poll") $(jq -r .error.code response)" '409 unknown_link'

open_link idle 'place: 100'
start_long_poll idle
select_node a
join_and_search idle 3
report idle '{type: "cancel_search", ticket: "t1"}'
expect_long_poll_result ok
if grep 'acquired universe' b.log; then fail "the second node served the universe itself"; fi

# Connections are reused: each of the 2 threads needs at most 2 for all these requests, and each of
# the 2 nodes can have a probe in flight.
port=$(printf '%04X' "${node_urls[a]##*:}")
connection_count=$(awk -v to="0100007F:$port" '$3 == to && $4 == "01" { print $2 }' /proc/net/tcp |
  sort -u | wc -l) # /proc/net/tcp can repeat a line if it changes during the read.
((connection_count >= 1 && connection_count <= 6)) ||
  fail "expected 1 to 6 connections between the nodes, got $connection_count"

operator_key=$("$muster" keys new --operator --store "$store")
cluster_endpoint_responds() {
  [[ $(get_http_status "$operator_key" "${node_urls[$1]}/admin/cluster") == 200 ]]
}
wait_until cluster_endpoint_responds b
expect "the cluster state" \
  "$(jq -r '[.self, .universes.default.node, (.nodes | length)] | @tsv' response | xargs)" \
  "${node_ids[b]} ${node_ids[a]} 2"
for non_node_key in "$key" "$operator_key"; do
  expect "/node with a non-node key" \
    "$(get_http_status "$non_node_key" -d '{}' "${node_urls[a]}/node/default/v1/poll")" 401
done

"$muster" keys revoke "$(get_key_id "$key")" --store "$store"
for name in a b; do
  select_node $name
  wait_until key_is_rejected
  stop_node $name TERM
done

if run_sql 'TABLE muster.keys' | grep -e "$key" -e "$operator_key"; then
  fail "a key is stored in plain text"
fi
cat a.log b.log >log
"$muster" serve "$store" 2>>log && fail "a database URL was accepted without --store"
expect_log_omits "$password" "$key" "$operator_key" "$reserved_server_id"
