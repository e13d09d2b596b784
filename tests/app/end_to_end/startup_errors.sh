#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

# expect_startup_error MESSAGE OPTION...
expect_startup_error() { expect_cli_error "$1" serve "${@:2}"; }
listen_options=(--listen 127.0.0.1:0)

printf '[queues.duel]\nplace_id = 1\nteams = 2\nteam_size = "one"\n' >bad.toml
expect_startup_error 'bad.toml:4: queues.duel.team_size' "${listen_options[@]}" --config bad.toml
expect_startup_error 'absent.toml' "${listen_options[@]}" --config absent.toml
expect_startup_error '--threads' "${listen_options[@]}" --threads 0
[[ ! -e muster-data ]] || fail "a failed startup created the data directory"

start_backend --data muster-data
expect_startup_error 'muster-data' "${listen_options[@]}"
expect_startup_error 'Address already in use' --listen "${MUSTER_URL#http://}" --data other
stop_backend TERM

chmod 644 muster-data/keys/default.key
expect_startup_error 'default.key' "${listen_options[@]}"
