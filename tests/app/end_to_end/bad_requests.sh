#!/usr/bin/env bash
# shellcheck source=tests/app/end_to_end/harness.sh
source "$(dirname "$0")/harness.sh"

start_backend --data muster-data
load_connector
open_link lobby 'place: 100'

# post_events KEY BODY_FILE: prints the response's HTTP status, error code and error field.
post_events() {
  curl -s -o response -w '%{http_code} ' -H "Authorization: Bearer $1" --data-binary "@$2" \
    "$MUSTER_URL/v1/events"
  jq -r '.error | "\(.code) \(.field // "-")"' response
}

# make_batch FIELDS: prints two valid events, then a copy of the second with FIELDS overridden.
make_batch() {
  jq -n "{server: \"lobby\", session: \"${session[lobby]:?}\", clock_ms: 0, first: 1, events: [
    {type: \"player_joined\", user: 1, visit: 1},
    ({type: \"search_request\", ticket: \"bad\", queue: \"duel\", players: [{user: 1, visit: 1}]}
      | ., . + {$1})]}"
}

make_batch '' >valid_batch
expect "no key" "$(post_events '' valid_batch)" '401 missing_key -'
expect "a wrong key" "$(post_events "x${key:?}" valid_batch)" '401 wrong_key -'
expect "a truncated body" "$(post_events "$key" <(head -c 200 valid_batch))" '400 malformed_json -'
expect "an oversized body" \
  "$(post_events "$key" <(cat valid_batch; printf '%5000000s' ''))" '413 body_too_large -'
expect "deep JSON" "$(post_events "$key" <(printf '%100000s' '' | tr ' ' '['))" '400 over_limit -'
expect "a wrong type" \
  "$(post_events "$key" <(make_batch 'age_ms: "old"'))" '400 wrong_type events[2].age_ms'
expect "a misspelled field" "$(post_events "$key" <(make_batch 'atributes: {}'))" \
  '400 unknown_field events[2].atributes'
expect "a sequence gap" \
  "$(post_events "$key" <(jq '.first = 2' valid_batch))" '409 out_of_sequence -'

report lobby ''
expect "events applied" "${reported[lobby]:?}" 0

# An unknown queue fails only that ticket, in a snapshot and in a report.
open_link stale 'place: 100' 'players: [{user: 2, visit: 1}],
  events: [{type: "search_request", ticket: "old", queue: "gone", players: [{user: 2, visit: 1}]}]'
await stale search_ended
expect "the old ticket" "$(last .reason)" unknown_queue
report stale '{type: "search_request", ticket: "typo", queue: "dual", players: [{user: 2, visit: 1}]}'
await stale search_ended
expect "the new ticket" "$(last '.ticket + " " + .reason')" 'typo unknown_queue'
timeline_has_queue() {
  curl -s -H "Authorization: Bearer $(cat muster-data/keys/operator.key)" \
    "$MUSTER_URL/admin/universes/default/players/2" | grep -q '"dual"'
}
wait_until timeline_has_queue

join_and_search lobby 1
join_and_search stale 2
await lobby search_ended
expect "the valid search" "$(last '.ticket + " " + .outcome')" 't1 matched'
stop_backend TERM
expect_log_omits "$key"
