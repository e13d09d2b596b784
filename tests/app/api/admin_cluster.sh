#!/usr/bin/env bash
script_directory=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/app/cluster/harness.sh
source "$script_directory/../cluster/harness.sh"
# shellcheck source=tests/app/api/admin_client.sh
source "$script_directory/admin_client.sh"

# on_node NODE COMMAND...: runs COMMAND with MUSTER_URL set to the URL of NODE.
on_node() { MUSTER_URL=${node_urls[$1]} "${@:2}"; }
override_succeeds() { [[ $(get_error_code post_override "$@") == ok ]]; }

create_database "$instance_url_file"
write_config default
start_two_nodes
operator_key=$(<a/keys/operator.key)
[[ ! -e b/keys/operator.key ]] || fail "the second node also generated an operator key"

select_node b
wait_until universe_is_served
form_match
expect_match_starts
wait_until on_node b admin_response_equals default/overview '[.funnel.started, .matches.running]' \
  '[2,1]'
wait_until on_node b admin_response_equals "default/matches/$match" '[.entries[].step] | unique' \
  '["arrived","called","hosted","matched","started"]'
wait_until on_node b override_succeeds pause '{"queue": "duel"}'
wait_until on_node a admin_response_equals default/overview '.queues[0].paused' true

# A node with two universes releases the first in name order to a node with none.
write_config default extra
stop_node b TERM
on_node a reload_config
wait_until grep -q 'acquired universe extra' a.log
launch_node b
wait_for_nodes b
wait_until grep -q 'acquired universe default' b.log
wait_until on_node a admin_response_equals default/overview '.queues[0].paused' true
wait_until on_node b admin_response_equals extra/overview .universe '"extra"'
wait_until on_node a override_succeeds resume '{"queue": "duel"}'
wait_until on_node b admin_response_equals default/overview '.queues[0].paused' false

has_store_metrics() {
  admin_request /metrics | grep "^muster_store_writes_total{universe=\"$1\"} "
}
wait_until on_node a has_store_metrics extra
if on_node a has_store_metrics default; then
  fail "the previous owner still exports store metrics"
fi

stop_node a TERM
stop_node b TERM

MUSTER_STORE=$store start_backend --config muster.toml --data c --lease 60
operator_key=$(MUSTER_STORE=$store "$muster" keys new --operator)
wait_until admin_response_equals extra/overview .universe '"extra"'
grep -q 'acquired universe extra' log || fail "MUSTER_STORE did not enable cluster mode"
stop_backend TERM
