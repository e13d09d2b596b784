#!/usr/bin/env bash
set -- "$1" '' # The harness expects a shared instance, but this test reconfigures a private one.
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/../cluster/harness.sh"

unset PGSSLMODE PGSSLROOTCERT PGOPTIONS PGSERVICE
control_private_postgres start
create_database private.url
launch_node a
wait_for_nodes a
stop_node a TERM

expect_connection() { "$muster" keys list --store "$1" >/dev/null || fail "cannot connect"; }
expect_connection_error() { expect_cli_error "$1" keys list --store "$2"; }

# PGOPTIONS applies unless the URL has options, and cannot override Muster's settings.
PGOPTIONS='-c role=missing' expect_connection_error 'role "missing" does not exist' "$store"
PGOPTIONS='-c role=missing' expect_connection "$store?options=-c%20role%3Dmuster"
run_sql "ALTER TABLE muster.keys ADD CHECK (current_setting('synchronous_commit') = 'on')"
PGOPTIONS='-c synchronous_commit=off' "$muster" keys new --operator --store "$store" >/dev/null

# The host name is remote, but `hostaddr` keeps every connection on loopback.
remote_store="${store/127.0.0.1/db.invalid}?hostaddr=127.0.0.1"
advice='must pass sslmode=verify-full by default'
expect_connection_error "$advice" "$remote_store"
expect_connection "$remote_store&sslmode=disable"
PGSSLMODE=prefer expect_connection "$remote_store"
printf '[plain]\nsslmode=disable\n' >services.conf
PGSERVICEFILE=services.conf expect_connection "$remote_store&service=plain"

server_directory=private.url.directory/data
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db.invalid \
  -keyout $server_directory/server.key -out $server_directory/server.crt 2>/dev/null
chown --reference $server_directory $server_directory/server.*
run_sql 'ALTER SYSTEM SET ssl = on'
control_private_postgres crash
control_private_postgres recover
root_certificate="sslrootcert=$server_directory/server.crt"
expect_connection "$remote_store&$root_certificate"
expect_connection_error "$advice" "$remote_store&sslrootcert=missing.crt"
expect_connection_error "$advice" "${remote_store/db.invalid/other.invalid}&$root_certificate"

# expect_pooler_rejected POOL_MODE IGNORED_STARTUP_PARAMETERS
expect_pooler_rejected() {
  local directory port=${store##*:} user_option=()
  directory=$(realpath private.url.directory)
  cat >"$directory/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=${port%/*} user=muster password=$(<"$directory/password")
[pgbouncer]
unix_socket_dir = $directory
auth_type = any
pool_mode = $1
ignore_startup_parameters = $2
END
  if ((EUID == 0)); then user_option=(--user nobody); fi
  chmod 644 "$directory/pgbouncer.ini"
  /usr/sbin/pgbouncer "${user_option[@]}" "$directory/pgbouncer.ini" 2>pgbouncer.log &
  helper_pid=$!
  wait_until grep -qs 'process up' pgbouncer.log
  expect_cli_error 'not through a pooler' serve --listen 127.0.0.1:0 --data a \
    --store "postgres://muster@/${store##*/}?host=$directory&port=6432"
  kill "$helper_pid"
  wait "$helper_pid" || true # SIGTERM makes it exit with 1.
  helper_pid=
  rm pgbouncer.log
}

expect_pooler_rejected session ''
expect_pooler_rejected session options
expect_pooler_rejected transaction options
