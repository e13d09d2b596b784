#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/../end_to_end/harness.sh"

prometheus_is_listening() {
  address=$(sed -n 's/.*msg="Listening on" address=//p' prometheus.log)
  [[ -n $address ]]
}

# query_prometheus PATH JQ_FILTER CURL_ARGUMENT...: succeeds if JQ_FILTER yields true.
query_prometheus() { [[ $(curl -sf "http://$address/api/v1/$1" "${@:3}" | jq "$2") == true ]]; }
metric_equals() {
  query_prometheus query ".data.result[0].value[1] == \"$2\"" --data-urlencode "query=$1"
}

write_long_timeout_config
echo 'queues.duel = { place_id = 2, teams = 2, team_size = 1 }' >>muster.toml
start_backend --config muster.toml
load_connector
open_link lobby 'place: 1'
join_and_search lobby 1

cp "$repository/app/api/alerts.yml" .
sed "s/127.0.0.1:6878/${MUSTER_URL#http://}/; s/15s/1s/" "$repository/app/api/prometheus.yml" \
  >prometheus.yml
"$muster" keys new --metrics >muster.key
promtool check rules --lint-fatal alerts.yml
promtool check config prometheus.yml

: >prometheus.log
prometheus --config.file prometheus.yml --storage.tsdb.path series \
  --web.listen-address 127.0.0.1:0 2>>prometheus.log &
helper_pid=$!
wait_until prometheus_is_listening
wait_until metric_equals 'muster_queue_tickets{job="muster",universe="default",queue="duel"}' 1
wait_until metric_equals 'process_resident_memory_bytes > bool 1e6' 1
wait_until query_prometheus rules '[.data.groups[].rules[].health] | unique == ["ok"]'
stop_backend TERM
