#include <muster/bench/checker/seat_check.hpp>

#include <algorithm>

namespace muster::bench {

seat_check::seat_check(const scenario& config, const request_check& requests,
                       violation_log& violations)
    : arrival_deadline_(config.get_arrival_timeout()),
      requests_(requests),
      violations_(violations),
      players_(config.player_count) {}

void seat_check::handle_message(event_context, const player_left& left) {
  players_.at(to_index(left.player.user)).has_left = true;
}

void seat_check::handle_message(event_context context, const search_request& search) {
  for (const ticket_member& member : search.players) {
    first_ticket_state& state = players_.at(to_index(member.player.user));
    if (++state.ticket_count == 1) state.check_deadline = context.time + arrival_deadline_;
  }
}

void seat_check::handle_message(event_context, const handoff_request& handoff) {
  for (const auto& team : handoff.teams) {
    for (const user_id user : team) players_.at(to_index(user)).ticket_count += 2;
  }
}

// A cancellation is not counted for a player who has left, since either outcome is then valid.
void seat_check::handle_message(event_context context, const search_ended& ended) {
  const request_check::request_state* ticket =
      requests_.find_request(context.server, ended.ticket.text);
  if (!ticket || ended.reason != ticket_reason::requested) return;
  for (const player_ref player : ticket->players)
    if (is_checkable(player.user, context.time) && !players_[to_index(player.user)].has_left)
      count_outcome(context, player.user);
}

void seat_check::handle_message(event_context context, const match_hosted& hosted) {
  std::vector<user_id> roster;
  for (const auto& team : hosted.teams) roster.insert(roster.end(), team.begin(), team.end());
  std::ranges::sort(roster);
  if (const auto duplicate_it = std::ranges::adjacent_find(roster); duplicate_it != roster.end())
    return violations_.add_violation(invariant::single_ticket_or_seat, context, *duplicate_it,
                                     "has two seats in " + hosted.match.text);
  std::erase_if(roster, [&](user_id user) { return !is_checkable(user, context.time); });
  rosters_[context.server] = std::move(roster);
}

void seat_check::handle_message(event_context context, const match_started& started) {
  const auto roster = rosters_.extract(context.server);
  if (!roster) return;
  for (const user_id user : roster.mapped()) {
    const auto absence_it = std::ranges::find(started.absent, user, &absent_player::user);
    const bool is_past_deadline = context.time >= players_[to_index(user)].check_deadline;
    if (absence_it == started.absent.end() ||
        (absence_it->reason == absence_reason::no_show && is_past_deadline))
      count_outcome(context, user);
  }
}

bool seat_check::is_checkable(user_id user, simulation_time now) const {
  const first_ticket_state& state = players_.at(to_index(user));
  return state.ticket_count == 1 && now < state.check_deadline;
}

void seat_check::count_outcome(event_context context, user_id user) {
  if (++players_[to_index(user)].outcome_count > 1)
    violations_.add_violation(invariant::single_ticket_or_seat, context, user,
                              "had one ticket, which got two seats, or a seat and a cancel");
}

}  // namespace muster::bench
