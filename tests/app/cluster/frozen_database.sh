#!/usr/bin/env bash
# shellcheck source=tests/app/cluster/harness.sh
source "$(dirname "$0")/harness.sh"

sessions_are_idle() {
  [[ -z $(run_sql "SELECT 1 FROM pg_stat_activity WHERE application_name LIKE 'muster%' AND state = 'active'") ]]
}

# freeze_sessions PID...: sends SIGSTOP to each PID and to the PostgreSQL processes of Muster's
# sessions. The kernel still acknowledges their TCP segments, so the connections stay open.
freeze_sessions() {
  local sessions pid
  mapfile -t sessions < <(run_sql "SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND application_name LIKE 'muster%'")
  frozen_pids+=("${sessions[@]}" "$@")
  for pid in "$@" "${sessions[@]}"; do freeze_process "$pid"; done
}
has_stopped() { grep -q 'info stopped$' a.log; }

control_private_postgres start
create_database private.url
lease=2 launch_node a
wait_for_nodes a
select_node a
wait_until universe_is_served

# The node opens new sessions, so it reads the key revocation and resumes serving.
freeze_process "${node_pids[a]}" # Otherwise a session could be stopped while it holds a lock.
wait_until sessions_are_idle
freeze_sessions
kill -CONT "${node_pids[a]}"
"$muster" keys revoke "$(get_key_id "$key")" --store "$store"
wait_until key_is_rejected
grep -q 'cannot read the keys: PostgreSQL: the request timed out' a.log ||
  fail "the timeout was not logged"
key=$("$muster" keys new --universe default --store "$store")
wait_until universe_is_served

freeze_sessions "$(head -n 1 private.url.directory/data/postmaster.pid)"
kill -TERM "${node_pids[a]}"
wait_until has_stopped
wait "${node_pids[a]}" || fail "the node exited with an error"
unset 'node_pids[a]'
