# Sourced by each end-to-end test. The test's first argument is the path of the muster executable.
# shellcheck shell=bash

set -euo pipefail

unset MUSTER_STORE MUSTER_OPERATOR_KEY "${!MUSTER_GAME_KEY@}"
muster=$1
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
protocol_document=$repository/docs/protocol.md
temporary_directory=$(mktemp -d)
backend_pid=
helper_pid= # An additional process to kill when the test exits.
cd "$temporary_directory"

clean_up() {
  local status=$?
  if [[ -n $backend_pid ]]; then kill -KILL "$backend_pid" 2>/dev/null || true; fi
  if [[ -n $helper_pid ]] && kill -KILL "$helper_pid"; then wait "$helper_pid" 2>/dev/null ||
    true; fi
  if ((status != 0)) && [[ -f log ]]; then cat log >&2; fi
  rm -rf "$temporary_directory"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect DESCRIPTION ACTUAL EXPECTED
expect() {
  [[ $2 == "$3" ]] || fail "$1: expected '$3', got '$2'"
}

# wait_until COMMAND...: retries COMMAND until it succeeds, with a timeout of 60 s.
wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "timed out waiting for: $*"
    sleep 0.02
  done
}

# extract_protocol_examples FIRST LAST: prints bash blocks FIRST to LAST (1-based) of protocol.md.
extract_protocol_examples() {
  awk -v first="$1" -v last="$2" '
    /^```/ { inside = ($0 == "```bash"); block += inside; next }
    inside && block >= first && block <= last' "$protocol_document"
}

backend_is_listening() {
  kill -0 "$backend_pid" || fail "the backend exited during startup"
  MUSTER_URL=$(sed -n 's/.*listening on \([^"]*\).*/\1/p' log)
  [[ -n $MUSTER_URL ]]
}

# start_backend OPTION...
start_backend() {
  : >log
  "$muster" serve --listen 127.0.0.1:0 "$@" 2>>log &
  backend_pid=$!
  wait_until backend_is_listening
  wait_until curl -sf -o /dev/null "$MUSTER_URL/healthz"
}

# Writes a muster.toml with long timeouts and no queues. The test appends its own queues.
write_long_timeout_config() {
  grep -v '^queues' "$repository/tests/app/long_timeouts.toml" >muster.toml
}

# stop_backend SIGNAL
stop_backend() {
  kill "-$1" "$backend_pid"
  wait "$backend_pid" || fail "the backend exited with $?"
  backend_pid=
}

# Defines the example connector of docs/protocol.md: `post`, `open_link`, `report`, `poll`, `await`
# and `token_of`, and the variable `key`.
load_connector() {
  # shellcheck source=/dev/null
  source <(extract_protocol_examples 1 1 | sed 's/^declare -A/declare -gA/')
}

# join_and_search SERVER USER
join_and_search() {
  report "$1" "{type: \"player_joined\", user: $2, visit: 1},
    {type: \"search_request\", ticket: \"t1\", queue: \"duel\", players: [{user: $2, visit: 1}]}"
}

# last JQ_FILTER: applies JQ_FILTER to the command that the most recent `await` received.
last() {
  jq -cr "$1" <<<"${command:?}"
}

# get_error_code COMMAND...: prints `.error.code` of COMMAND's JSON output, or "ok" if it has none.
get_error_code() {
  { "$@" 2>/dev/null || true; } | jq -r '.error.code // "ok"'
}

# expect_cli_error MESSAGE ARGUMENT...: muster fails and prints MESSAGE to the file `error_output`.
expect_cli_error() {
  if "$muster" "${@:2}" 2>error_output; then fail "expected a failure with arguments: ${*:2}"; fi
  grep -qF -- "$1" error_output || fail "expected '$1', got: $(cat error_output)"
}

# get_http_status KEY CURL_ARGUMENT...: prints the status; writes the body to the file `response`.
get_http_status() { curl -s -o response -w '%{http_code}' -H "Authorization: Bearer $1" "${@:2}"; }

# An empty poll returns 400 if the key is valid, and 401 otherwise.
link_accepts_key() { [[ $(get_http_status "$1" -d '{}' "$MUSTER_URL/v1/poll") == 400 ]]; }
link_rejects_key() { [[ $(get_http_status "$1" -d '{}' "$MUSTER_URL/v1/poll") == 401 ]]; }
admin_accepts_key() { [[ $(get_http_status "$1" "$MUSTER_URL/admin/cluster") == 200 ]]; }

get_key_id() { printf %s "$1" | sha256sum | cut -c 1-12; }

expect_log_omits() {
  local secret
  for secret in "$@"; do
    ((${#secret} >= 8)) ||
      fail "'$secret' is too short to search for: expected at least 8 characters"
    if grep -qiF -- "$secret" log; then fail "the log contains $secret"; fi
  done
}
