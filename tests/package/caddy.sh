#!/usr/bin/env bash
example_caddyfile=$(cd "$(dirname "$0")/../../docs/examples" && pwd)/Caddyfile
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/../app/cluster/harness.sh"

# Caddy's local CA signs the certificate, and only this test's curl trusts that CA.
export XDG_DATA_HOME=$temporary_directory XDG_CONFIG_HOME=$temporary_directory
export CURL_CA_BUNDLE=$temporary_directory/caddy/pki/authorities/local/root.crt
test_options='{
  admin off
  local_certs
  skip_install_trust
  auto_https disable_redirects
  servers {
    protocols h1 h2
  }
}'

caddy_is_listening() {
  kill -0 "${node_pids[caddy]}" || fail "Caddy exited during startup"
  MUSTER_URL=https://$(sed -n 's/.*"actual_address":"\([^"]*\)".*/\1/p' caddy.log)
  [[ $MUSTER_URL != https:// ]]
}

# get_path_status PATH [CURL_OPTION...]
get_path_status() { curl -s --path-as-is -o /dev/null -w '%{http_code}' "${@:2}" "$MUSTER_URL$1"; }
proxy_reaches_backend() { [[ $(get_path_status /v1/poll) == 401 ]]; }

# start_caddy NODE_URLS [SED_SCRIPT]: runs the example Caddyfile on a free loopback port.
start_caddy() {
  sed -e 's/^muster.example.com/127.0.0.1/' -e "s/127.0.0.1:6878/${1//http:\/\//}/" -e "${2:-}" \
    <(echo "$test_options") "$example_caddyfile" >Caddyfile
  caddy adapt --config Caddyfile 2>caddy.log |
    jq '.apps.http.servers[].listen = ["127.0.0.1:0"]' >caddy.json
  caddy run --config caddy.json 2>>caddy.log &
  node_pids[caddy]=$!
  wait_until caddy_is_listening
  wait_until proxy_reaches_backend
}

expect_not_found() {
  local path
  for path in "$@"; do expect "the status of $path" "$(get_path_status "$path")" 404; done
}

poll_command_types() { poll "$1" 20000 | jq -c '[.commands[]?.type]'; }

# A poll that timed out would return no commands, so this shows that the command completed it.
expect_command_completes_long_poll() {
  open_link "$1" 'place: 100' 'players: [{user: 1, visit: 1}]'
  # A second poll completes the first, so once one has returned the other is pending.
  : >poll_results
  poll_command_types "$1" >>poll_results &
  poll_command_types "$1" >>poll_results &
  wait_until test -s poll_results
  report "$1" '{type: "ask_match", user: 1, visit: 1}'
  expect_long_poll_result '["running_match"]'
}

test_single_node() {
  start_backend --threads 2
  local node=$MUSTER_URL
  start_caddy "$node"
  load_connector

  open_link idle 'place: 100'
  local start_time=$SECONDS
  (poll idle 20000 >idle-response && echo $((SECONDS - start_time)) >idle-seconds) &
  local idle_poll_pid=$!
  expect_command_completes_long_poll lobby
  expect_not_found / /healthz /metrics /dashboard /admin/cluster /node/default/v1/poll \
    /admin/../v1/poll /v1/../admin/cluster
  wait $idle_poll_pid || fail "a long poll failed before its timeout"
  (($(<idle-seconds) >= 19)) || fail "a 20 s long poll returned after $(<idle-seconds) s"
  stop_node caddy TERM

  local uncomment='/#@operator/,/^$/s/#//'
  start_caddy "$node" "$uncomment"
  expect_not_found /dashboard /admin/cluster
  stop_node caddy TERM

  start_caddy "$node" "$uncomment; s|203.0.113.0/24|127.0.0.1|"
  expect "an operator's dashboard" "$(get_path_status /dashboard)" 200
  expect "an operator's request" "$(get_path_status /admin/cluster \
    -H "Authorization: Bearer $(<muster-data/keys/operator.key)")" 200
  expect_not_found /metrics /node/default/v1/poll /node/../admin/cluster
  stop_node caddy TERM

  stop_backend TERM
  rm -r muster-data
}

# Caddy logs a failed health check before it marks the node unhealthy, so wait for the second.
caddy_marked_unhealthy() {
  (($(grep health_checker caddy.log | grep -cF "${node_urls[$1]#http://}") >= 2))
}

test_two_nodes() {
  create_database "$instance_url_file"
  start_two_nodes
  # Caddy may select either node, so wait until the owner accepts the other node's key.
  select_node b
  wait_until universe_is_served
  start_caddy "${node_urls[a]} ${node_urls[b]}"
  MUSTER_KEY_FILE=a/keys/default.key load_connector
  wait_until universe_is_served
  expect_command_completes_long_poll lobby

  stop_node a TERM
  wait_until grep -q 'acquired universe' b.log
  wait_until caddy_marked_unhealthy a
  wait_until universe_is_served
  expect_command_completes_long_poll other-lobby
  if grep -qF "$key" caddy.log; then fail "Caddy's log contains the key"; fi
}

test_single_node
test_two_nodes
