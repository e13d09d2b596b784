# Admin API helpers. They send requests to $MUSTER_URL with the key in $operator_key.
# shellcheck shell=bash

# admin_request PATH CURL_OPTION...
admin_request() { curl -s -H "Authorization: Bearer ${operator_key:?}" "${@:2}" "$MUSTER_URL$1"; }

# post_override ACTION JSON_BODY
post_override() { admin_request "/admin/universes/default/$1" -d "$2"; }

# admin_response_equals PATH JQ_FILTER EXPECTED: PATH is relative to /admin/universes/.
admin_response_equals() {
  [[ $(admin_request "/admin/universes/$1" | jq -c "$2" 2>/dev/null) == "$3" ]]
}

# write_config UNIVERSE...
write_config() {
  write_long_timeout_config
  printf 'universes.%s.queues.duel = { place_id = 200, teams = 2, team_size = 1 }\n' "$@" \
    >>muster.toml
}

reload_config() { expect "a reload" "$(get_error_code admin_request /admin/reload -X POST)" ok; }
