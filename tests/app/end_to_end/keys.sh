#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

get_key_state() { "$muster" keys list | grep "^$(get_key_id "$1")" | cut -c 65-; }

# expect_keys_error MESSAGE ARGUMENT...
expect_keys_error() { expect_cli_error "$1" keys "${@:2}"; }

expect_keys_error 'keys.db: does not exist' new --operator
start_backend --data muster-data
first_key=$(<muster-data/keys/default.key)
expect_keys_error 'has never been served' new --universe defualt
expect_keys_error 'Exactly 1 option' new
expect_keys_error 'no key has that id' revoke "$first_key"
expect_keys_error 'unit' rotate "$(get_key_id "$first_key")" --overlap 5
expect_keys_error 'whole number of seconds' rotate "$(get_key_id "$first_key")" --overlap 365d1s

operator_key=$("$muster" keys new --operator)
wait_until admin_accepts_key "$operator_key"
expect "the universe's node" "$(jq -r .universes.default.node response)" local
link_rejects_key "$operator_key" || fail "the link API accepts an operator key"
if admin_accepts_key "$first_key"; then fail "the admin API accepts a game key"; fi

metrics_key=$("$muster" keys new --metrics)
metrics_accepts_key() { [[ $(get_http_status "$1" "$MUSTER_URL/metrics") == 200 ]]; }
wait_until metrics_accepts_key "$metrics_key"
link_rejects_key "$metrics_key" || fail "the link API accepts a metrics key"
for path in cluster reload universes/default/pause; do
  expect "/admin/$path with a metrics key" \
    "$(get_http_status "$metrics_key" -d '{}' "$MUSTER_URL/admin/$path")" 401
done

second_key=$("$muster" keys rotate "$(get_key_id "$first_key")" --overlap 1h60m)
wait_until link_accepts_key "$second_key"
link_accepts_key "$first_key" || fail "the old key is rejected during the overlap"
expect "the old key" "$(get_key_state "$first_key")" 'ends in 2h00m'

third_key=$("$muster" keys rotate "$(get_key_id "$second_key")" --overlap 1s)
"$muster" keys revoke "$(get_key_id "$first_key")"
wait_until link_rejects_key "$second_key"
wait_until link_rejects_key "$first_key"
expect_log_omits "$first_key" "$second_key" "$third_key" "$operator_key"

stop_backend TERM
start_backend --data muster-data
link_rejects_key "$first_key" || fail "a revoked key in the key file is accepted"
link_accepts_key "$third_key" || fail "a restart lost a key"
grep -q 'default.key is not active' log || fail "no warning for the stale key file"
if grep -r -e "$third_key" -e "$operator_key" muster-data; then
  fail "a key is stored in plain text"
fi
stop_backend TERM
