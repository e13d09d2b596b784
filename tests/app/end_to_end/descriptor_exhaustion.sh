#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

# The backend should raise its soft limit on open files (20) to the hard limit (40).
real_muster=$muster
exec_with_low_descriptor_limit() {
  ulimit -Sn 20 && ulimit -Hn 40 && exec "$real_muster" "$@"
}
muster=exec_with_low_descriptor_limit
start_backend --threads 1
grep -Eq 'open files +40 ' "/proc/$backend_pid/limits" || fail "the limit was not raised"

clients=()
for _ in {1..50}; do
  exec {client}<>"/dev/tcp/127.0.0.1/${MUSTER_URL##*:}"
  clients+=("$client")
done
wait_until grep -q 'cannot accept connections' log

for client in "${clients[@]}"; do exec {client}>&-; done
curl -sSf "$MUSTER_URL/healthz"
stop_backend TERM
