#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

game_key='game-0123456789abcdef0123456789abcdef'
operator_key='operator-0123456789abcdef0123456789abcdef'

MUSTER_GAME_KEY_DEFAULT=$game_key MUSTER_OPERATOR_KEY=$operator_key start_backend --log-level debug
link_accepts_key $game_key || fail "the link API rejects the game key"
admin_accepts_key $operator_key || fail "the admin API rejects the operator key"
link_rejects_key $operator_key || fail "the link API accepts the operator key"
if admin_accepts_key $game_key; then fail "the admin API accepts the game key"; fi
expect "the key files" "$(find muster-data -name '*.key')" ''

stored_key=$("$muster" keys new --operator)
wait_until admin_accepts_key "$stored_key"
link_accepts_key $game_key || fail "reloading stored keys dropped the environment's keys"
stop_backend TERM
expect_log_omits $game_key $operator_key
if grep -r -e $game_key -e $operator_key muster-data; then fail "a key is stored in plain text"; fi

start_backend
link_rejects_key $game_key || fail "a key is still valid after its variable was unset"
first_key=$(<muster-data/keys/default.key)
"$muster" keys revoke "$(get_key_id "$first_key")"
stop_backend TERM

MUSTER_GAME_KEY_DEFAULT=$game_key,$first_key start_backend
link_accepts_key $game_key || fail "a key in a comma-separated list is rejected"
link_rejects_key "$first_key" || fail "a revoked key in the environment is accepted"
stop_backend TERM

MUSTER_STORE=hunter22 expect_cli_error 'must be a URL' serve --listen 127.0.0.1:0 --data node
MUSTER_STORE=hunter22 expect_cli_error 'must be a URL' keys list

# The bench must not pass MUSTER_STORE to its child backend, which would reject this invalid URL.
mkdir bench
: >log
bench_has_started() { grep -q 'Ctrl-C ends the run' log; }
TMPDIR=$PWD/bench MUSTER_STORE=hunter22 "$muster" bench --http --endless --servers 1 >log 2>&1 &
helper_pid=$!
wait_until bench_has_started
