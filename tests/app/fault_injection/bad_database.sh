#!/usr/bin/env bash
# shellcheck source=tests/app/fault_injection/harness.sh
source "$(dirname "$0")/harness.sh"

restart_backend
form_duel 1 2
(
  umask 077
  mkdir backup
  for file in muster-data/*.db; do sqlite3 "$file" ".backup backup/${file##*/}"; done
)
stop_backend TERM

# expect_database_rejected MESSAGE: startup fails with MESSAGE and leaves muster.db unchanged.
expect_database_rejected() {
  cp muster-data/muster.db before
  expect_cli_error "muster.db: $1" serve --listen 127.0.0.1:0
  cmp before muster-data/muster.db
}

sqlite3 muster-data/muster.db 'PRAGMA user_version = 1000'
expect_database_rejected 'was written by a newer Muster'
cp backup/muster.db muster-data
printf '%4096s' '' | dd of=muster-data/muster.db bs=4096 seek=1 conv=notrunc status=none
expect_database_rejected 'is damaged'

# The backup is sufficient for a restore, and the existing game key remains valid.
mv muster-data damaged
mv backup muster-data
start_backend --config muster.toml
MUSTER_KEY_FILE=damaged/keys/default.key load_connector
expect_duel_starts 1 2
stop_backend TERM
