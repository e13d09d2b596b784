#include <muster/bench/checker/penalty_check.hpp>

#include <algorithm>
#include <format>

#include <muster/bench/simulation/duration_conversion.hpp>

namespace muster::bench {

penalty_check::penalty_check(const scenario& config, const presence_table& presence,
                             const request_check& requests, violation_log& violations)
    : settings_(config.backend.handoff),
      presence_(presence),
      requests_(requests),
      violations_(violations),
      players_(config.player_count) {}

// The backend keeps a carried wait in memory only. After an unconfirmed commit it restarts the
// universe from the store.
void penalty_check::on_backend_fault(simulation_time now, backend_fault fault) {
  if (fault != backend_fault::resync_during_call) last_backend_failure_at_ = now;
}

void penalty_check::on_match_stored(simulation_time now, const match_record& record) {
  match_state& match = matches_[record.id];
  const match_state previous = std::exchange(match, {.hosts = record.hosts});
  const bool is_aborted =
      record.phase == match_phase::ended && record.ending == end_reason::aborted;
  const bool is_host_dropped = !previous.hosts.empty() && previous.hosts != record.hosts;
  for (const seat& match_seat : record.seats) {
    match.seats.emplace_back(match_seat.user, match_seat.ticket, match_seat.waited);
    if (!std::ranges::contains(previous.seats, match.seats.back()))
      check_new_seat(now, record, match_seat);
    if (record.is_live(match_seat)) {
      match.live_users.push_back(match_seat.user);
      continue;
    }
    const bool is_lost_with_others =
        match_seat.lost ? is_host_dropped && match_seat.lost == absence_reason::left : is_aborted;
    player_state& player = players_.at(to_index(match_seat.user));
    if (record.kind == match_kind::queued && is_lost_with_others &&
        player.admitted_to == record.id &&
        std::ranges::contains(previous.live_users, match_seat.user) &&
        presence_.find_visit(match_seat.user, previous.hosts)) {
      --player.chargeable_seat_count;
      player.carried = {match_seat.waited, now};
    }
  }
}

void penalty_check::check_new_seat(simulation_time now, const match_record& record,
                                   const seat& new_seat) {
  if (record.kind == match_kind::transit) return;
  player_state& player = players_.at(to_index(new_seat.user));
  const std::optional<carried_wait> carried = std::exchange(player.carried, std::nullopt);
  if (record.kind != match_kind::queued) return;
  ++player.chargeable_seat_count;
  player.admitted_to = {};
  if (carried && new_seat.waited < carried->waited && carried->lost_at > last_backend_failure_at_ &&
      now < carried->lost_at + settings_.requeue_memory)
    violations_.add_violation(
        invariant::fair_return, now, new_seat.user,
        std::format("lost a match through no fault, and their wait fell from {:.1f} s to {:.1f} s",
                    to_seconds(carried->waited), to_seconds(new_seat.waited)));
}

void penalty_check::handle_message(event_context, const player_admitted& admitted) {
  player_state& player = players_.at(to_index(admitted.player.user));
  if (!std::exchange(player.is_next_admission_local, false)) player.admitted_to = admitted.match;
}

void penalty_check::handle_message(event_context context, const search_ended& ended) {
  if (ended.reason != ticket_reason::too_many_requeues) return;
  const request_check::request_state* ticket =
      requests_.find_request(context.server, ended.ticket.text);
  if (!ticket || ticket->players.empty()) return;
  const auto may_exceed_limit = [&](player_ref player) {
    return ended.user.value_or(player.user) == player.user &&
           players_.at(to_index(player.user)).chargeable_seat_count > settings_.max_requeues;
  };
  if (std::ranges::none_of(ticket->players, may_exceed_limit))
    violations_.add_violation(
        invariant::fair_return, context, ended.user.value_or(ticket->players.front().user),
        "was refused with too_many_requeues for matches lost through no fault");
}

}  // namespace muster::bench
