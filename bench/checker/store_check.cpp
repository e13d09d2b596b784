#include <muster/bench/checker/store_check.hpp>

#include <algorithm>

namespace muster::bench {

void store_check::on_match_stored(simulation_time now, const match_record& record) {
  match_history& history = matches_[record.id];
  if (history.revision > 0 && (record.revision < history.revision || record.phase < history.phase))
    violations_.add_violation(invariant::match_durability, now, record.id,
                              "was overwritten with an earlier state");
  history.revision = record.revision;
  history.phase = record.phase;
  // One commit can move a match through `started` to `ended`.
  history.has_started = history.has_started || record.phase != match_phase::gathering;
  for (const seat& match_seat : record.seats)
    if (!std::ranges::contains(history.ever_seated, match_seat.user))
      history.ever_seated.push_back(match_seat.user);
}

void store_check::on_match_erased(simulation_time now, const match_record& record) {
  match_history& history = matches_[record.id];
  if (record.kind != match_kind::transit && history.phase != match_phase::ended)
    violations_.add_violation(invariant::match_durability, now, record.id,
                              "was erased before it had ended");
  history.revision = 0;
}

void store_check::handle_message(event_context context, const search_ended& ended) {
  if (ended.outcome == ticket_outcome::matched && !matches_.contains(ended.match))
    violations_.add_violation(invariant::match_durability, context, ended.match,
                              "was announced before it was stored");
}

void store_check::handle_message(event_context context, const teleport_call& call) {
  if (call.order.tracker != trackers::match) return;
  if (const request_check::request_state* ticket =
          requests_.find_request(context.server, call.order.send.text))
    for (const player_ref player : call.players) check_seat(context, ticket->match, player.user);
}

void store_check::handle_message(event_context context, const player_admitted& admitted) {
  check_seat(context, admitted.match, admitted.player.user);
}

void store_check::handle_message(event_context context, const match_started& started) {
  if (!matches_[started.match].has_started)
    violations_.add_violation(invariant::match_durability, context, started.match,
                              "started before that was stored");
}

void store_check::check_seat(event_context context, const match_id& match, user_id user) {
  const auto it = matches_.find(match);
  if (it == matches_.end() || !std::ranges::contains(it->second.ever_seated, user))
    violations_.add_violation(invariant::match_durability, context, user,
                              "was given a seat that was not stored");
}

}  // namespace muster::bench
