# Sourced by each cluster test. Arguments: the muster executable, and a file that contains the URL
# of a PostgreSQL instance. The node NAME logs to NAME.log and uses the data directory NAME.
# shellcheck shell=bash disable=SC2034  # The tests read these variables.

app_tests_directory=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=tests/app/end_to_end/harness.sh
source "$app_tests_directory/end_to_end/harness.sh"

instance_url_file=$2
declare -A node_pids node_urls node_ids
key='' # Set by `select_node`.
frozen_pids=() # Stopped processes of the private PostgreSQL instance.
# Options for the next `launch_node`. Only tests that wait for lease expiry shorten `lease`.
lease=60
threads=1
config_file=muster.toml
cp "$app_tests_directory/long_timeouts.toml" muster.toml

clean_up_cluster() {
  local status=$?
  kill -KILL "${node_pids[@]}" 2>/dev/null || true
  kill -CONT "${frozen_pids[@]}" 2>/dev/null || true
  control_private_postgres stop
  if ((status != 0)); then tail -n 50 ./*.log >&2; fi
  clean_up
}
trap clean_up_cluster EXIT

# control_private_postgres start|crash|recover|stop: controls a test-private instance.
control_private_postgres() {
  bash "$app_tests_directory/store/postgres.sh" "$1" "$temporary_directory/private.url"
}

# create_database URL_FILE
create_database() {
  local instance_url
  instance_url=$(<"$1")
  store=${instance_url}test_$$_$RANDOM
  psql -X -q "${instance_url}postgres" -c "CREATE DATABASE ${store##*/}"
}

run_sql() { psql -X -qAt "$store" -c "$1"; }

node_is_listening() {
  kill -0 "${node_pids[$1]}" || fail "node $1 exited during startup"
  node_urls[$1]=$(sed -n 's/.* listening on //p' "$1.log")
  node_ids[$1]=$(sed -n 's/.* as node \([0-9a-f]*\) .*/\1/p' "$1.log")
  [[ -n ${node_urls[$1]} ]]
}

# launch_node NAME [OPTION...]
launch_node() {
  : >"$1.log"
  "$muster" serve --listen 127.0.0.1:0 --store "$store" --data "$1" --config "$config_file" \
    --lease "$lease" --threads "$threads" "${@:2}" 2>>"$1.log" &
  node_pids[$1]=$!
}

is_ready() { curl -sf -o /dev/null "${node_urls[$1]}/healthz"; }
is_unready() { ! is_ready "$1"; }

wait_for_nodes() {
  local name
  for name in "$@"; do
    wait_until node_is_listening "$name"
    wait_until is_ready "$name"
  done
}

# Starts the nodes a and b. Node a starts first, so it owns the universe.
start_two_nodes() {
  launch_node a
  wait_until grep -q 'acquired universe' a.log
  launch_node b
  wait_for_nodes a b
}

# stop_node NAME SIGNAL
stop_node() {
  kill "-$2" "${node_pids[$1]}"
  wait "${node_pids[$1]}" || [[ $2 == KILL ]] || fail "node $1 exited with an error"
  unset "node_pids[$1]"
}

all_threads_stopped() { ! grep -qv ') T ' /proc/"$1"/task/*/stat; }

# freeze_process PID: sends SIGSTOP and waits until every thread has stopped. Signal delivery is
# asynchronous, so under load the threads can keep running after `kill` returns.
freeze_process() {
  kill -STOP "$1" || return 0 # The process of a database session may already have exited.
  wait_until all_threads_stopped "$1"
}

# select_node NAME: sends subsequent connector requests to the node NAME.
select_node() {
  MUSTER_URL=${node_urls[$1]} MUSTER_KEY_FILE=$(echo ./*/keys/default.key) load_connector
}

universe_is_served() {
  [[ $(get_error_code post poll <<<'{"server": "probe", "session": "none"}') == unknown_link ]]
}

key_is_rejected() { [[ $(get_error_code post poll <<<'{}') == wrong_key ]]; }

# start_long_poll SERVER: returns once a long poll is pending. Its result will be line 2 of the file
# `poll_results`.
start_long_poll() {
  # A second poll completes the first, so once one has returned the other is pending.
  : >poll_results
  get_error_code poll "$1" 20000 >>poll_results &
  get_error_code poll "$1" 20000 >>poll_results &
  wait_until grep -q ok poll_results
}

both_polls_returned() { (($(wc -l <poll_results) == 2)); }

# expect_long_poll_result EXPECTED
expect_long_poll_result() {
  wait_until both_polls_returned
  expect "the long poll's result" "$(tail -n 1 poll_results)" "$1"
}

# Matches users 1 and 2. Sets $match, $place and $reserved_server_id.
form_match() {
  open_link lobby 'place: 100'
  join_and_search lobby 1
  open_link other-lobby 'place: 100'
  join_and_search other-lobby 2
  await lobby search_ended
  match=$(last .match)
  await lobby teleport_call
  place=$(last .place) reserved_server_id=$(last .options.reserved_server_id)
}

# Joins both players to the reserved server, and expects their match to start.
expect_match_starts() {
  open_link arena "place: $place, private_server: \"$reserved_server_id\", hosts_matches: true" \
    'players: [{user: 1, visit: 1}, {user: 2, visit: 1}]'
  await arena match_started
  expect "match_started" "$(last '[.match, (.present | sort)]')" "[\"$match\",[\"1\",\"2\"]]"
}
