#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

# expect_startup_error MESSAGE OPTION...
expect_startup_error() {
  expect_cli_error "$1" serve --listen 127.0.0.1:0 "${@:2}"
}

create_database "$instance_url_file"
start_backend --data old
rotated_key=$("$muster" keys rotate "$(get_key_id "$(<old/keys/default.key)")" --overlap 0s --data old)
stop_backend TERM
expect_startup_error 'a cluster does not read these keys' --data old --store "$store"
rm old/keys.db*
expect_startup_error 'another store has used this key' --data old --store "$store"
rm -r old

(umask 077 && mkdir -p a/keys && echo "$rotated_key" >a/keys/default.key)
launch_node a
wait_for_nodes a
select_node a
wait_until universe_is_served
"$muster" keys revoke "$(get_key_id "$rotated_key")" --store "$store"
stop_node a TERM
expect_startup_error 'another store has used this key' --data a
