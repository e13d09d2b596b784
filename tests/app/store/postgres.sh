#!/usr/bin/env bash
# Controls a private PostgreSQL instance on loopback, with a random port and password.
#
#   postgres.sh start FILE    Creates it, and writes its URL (without a database name) to FILE.
#   postgres.sh crash FILE    Stops it immediately, without a clean shutdown.
#   postgres.sh recover FILE  Restarts it after a crash.
#   postgres.sh stop FILE     Stops and deletes it.
set -euo pipefail

url_file=$(realpath -m "$2")
# A symlink into /tmp, because PostgreSQL's user may lack access to the build tree.
directory=$url_file.directory
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH

# PostgreSQL does not run as root.
run_as_owner=()
if ((EUID == 0)); then
  run_as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
run_in_directory() { (cd -P "$directory" && "${run_as_owner[@]}" "$@" >/dev/null); }

start_server() { run_in_directory pg_ctl start --pgdata data --log log; }
crash_server() { run_in_directory pg_ctl stop --pgdata data --mode immediate; }

delete_instance() {
  [[ -L $directory ]] || return 0
  if [[ -e $directory/data/postmaster.pid ]]; then crash_server || true; fi
  rm -rf "$(readlink "$directory")" "$directory" "$url_file"
}

create_instance() {
  delete_instance # An interrupted run may have left one.
  umask 077
  ln -s "$(mktemp -d /tmp/muster-postgres-XXXXXX)" "$directory"
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$directory/password"
  if ((EUID == 0)); then chown -R nobody "$directory/"; fi
  run_in_directory initdb --pgdata data --username muster --pwfile password --auth scram-sha-256 \
    --encoding UTF8 --no-locale --no-sync
  # fsync is off because no test simulates a power loss.
  printf '%s\n' "listen_addresses = '127.0.0.1'" "unix_socket_directories = ''" 'fsync = off' \
    'shared_buffers = 32MB' >>"$directory/data/postgresql.conf"

  for _ in {1..10}; do
    local port=$((20000 + RANDOM % 10000)) # Below the ephemeral port range.
    echo "port = $port" >>"$directory/data/postgresql.conf"
    start_server || continue
    printf 'postgres://muster:%s@127.0.0.1:%s/' "$(<"$directory/password")" $port >"$url_file"
    return
  done
  cat "$directory/log" >&2
  return 1
}

case $1 in
  start) create_instance ;;
  crash) crash_server ;;
  recover) start_server ;;
  stop) delete_instance ;;
  *) exit 2 ;;
esac
