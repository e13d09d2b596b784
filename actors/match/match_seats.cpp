// The part of `match_state` that decides who may join, and how seats are released and backfilled.

#include <algorithm>
#include <set>
#include <string_view>

#include <muster/actors/match/backfill.hpp>
#include <muster/actors/match/match_state.hpp>
#include <muster/actors/match/overdue.hpp>

namespace muster {
namespace {

// A rejoin usually follows the query that found the match, and both share one ping.
constexpr duration max_confirmation_age = 2s;
constexpr duration rejoin_probe_timeout = 2min;

}  // namespace

bool match_state::confirm_seat(user_id user, const server_id& source, const ticket_id& ticket,
                               const home& return_destination) {
  if (!roster_ || !roster_->has_live_seat(user)) return false;
  if (get_record()->kind == match_kind::external)
    roster_->record_source(user, source, ticket, return_destination);
  const seat& player_seat = *roster_->find_user_seat(user);
  return player_seat.source == source && player_seat.ticket == ticket;
}

void match_state::record_dispatch(time_point now) {
  if (!is_restored_ || now > deadlines_suspended_until_ || !get_record()->arrival_deadline) return;
  const auto queue_timeout = rules_ != nullptr ? rules_->match.arrival_deadline : std::nullopt;
  min_start_deadline_ = now + queue_timeout.value_or(settings_->handoff.arrival_deadline);
}

bool match_state::may_rejoin(user_id user, matchmaking_type type) const {
  return roster_ && roster_->has_live_seat(user) &&
         (get_record()->kind == match_kind::external || get_record()->type == type);
}

match_state::rejoin_decision match_state::decide_rejoin(user_id user, time_point asked_at,
                                                        time_point now) {
  if (!roster_ || !roster_->has_live_seat(user)) return rejoin_decision::deny;
  // Before the start, a new server would take the match over.
  if (get_record()->phase == match_phase::gathering) return rejoin_decision::allow;
  const host_status status = confirm_hosts(asked_at - max_confirmation_age, now);
  if (status == host_status::confirmed) return rejoin_decision::allow;
  if (status == host_status::silent &&
      (!probing_user_ || probing_user_ == user || now >= probe_expiry_)) {
    if (std::exchange(probing_user_, user) != user) probe_expiry_ = now + rejoin_probe_timeout;
    return rejoin_decision::allow;
  }
  return now < asked_at + max_rejoin_wait ? rejoin_decision::wait : rejoin_decision::deny;
}

void match_state::handle_preemption(const match_id& match, user_id user, const server_id& source,
                                    time_point joined_at, time_point now) {
  if (!roster_ || !roster_->has_live_seat(user)) {
    effects_.emplace_back(player_effect{user, seat_freed{match}});
    return;
  }
  // The request is stale: the player arrived here later, and `source` has not seen the departure
  // yet.
  if (!source.empty() && !is_host(source) && !roster_->get_absent_since().contains(user) &&
      roster_->has_arrived_after(user, joined_at)) {
    effects_.emplace_back(player_effect{user, seat_release_rejected{match, true}});
    return;
  }
  // A match whose hosts are silent may never return, so it must not block its players' new searches
  // until it is abandoned.
  if (get_record()->phase == match_phase::started && rules_ != nullptr &&
      rules_->match.reject_new_search && confirm_hosts(now, now) != host_status::silent) {
    effects_.emplace_back(player_effect{user, seat_release_rejected{match}});
    return;
  }
  // The host has not reported that the player left, so it has probably crashed.
  const bool is_host_at_fault = reported_users_.contains(user) && !is_host(source);
  release_user_seat(user, absence_reason::moved_on,
                    is_host_at_fault ? seat_outcome::not_at_fault : seat_outcome::neutral);
  advance(now);
}

void match_state::handle_source_failure(user_id user, const server_id& source,
                                        const ticket_id& ticket, absence_reason reason,
                                        time_point now) {
  const seat* player_seat = find_user_seat(user);
  if (player_seat == nullptr || player_seat->source != source || player_seat->ticket != ticket)
    return;
  // Only the destination observes arrivals, so a recorded arrival overrides the source's report.
  if (player_seat->came) return;
  mark_unable_to_arrive(user, reason);
  advance(now);
}

void match_state::mark_unable_to_arrive(user_id user, absence_reason reason) {
  if (!roster_->has_live_seat(user) || !roster_->get_absent_since().contains(user)) return;
  // In an external match the game may retry the handoff, so the player keeps the seat.
  if (get_record()->kind == match_kind::external)
    return roster_->record_absence_reason(user, reason);
  const bool is_failure =
      reason == absence_reason::teleport_failed || reason == absence_reason::wrong_server;
  release_user_seat(user, reason,
                    is_failure ? seat_outcome::handoff_failed : seat_outcome::neutral);
}

void match_state::release_user_seat(user_id user, absence_reason reason, seat_outcome outcome) {
  roster_->release_user_seat(user, reason);
  has_roster_changed_ = true;
  effects_.emplace_back(
      player_effect{user, roster_->make_seat_freed(*roster_->find_user_seat(user), outcome)});
}

time_point match_state::get_seat_expiry(user_id user, time_point absent_since) const {
  if (rules_ == nullptr || get_record()->phase != match_phase::started ||
      are_all_hosts_disconnected())
    return never;
  const duration seat_retention = rules_->match.keep_seats;
  if (roster_->has_arrived(user)) return absent_since + seat_retention;
  return absent_since + std::max(seat_retention, settings_->handoff.arrival_deadline);
}

// -- Backfill -------------------------------------------------------------------------------------

bool match_state::is_backfilling(time_point now) const {
  return roster_ && rules_ != nullptr && accepts_backfill(*get_record(), *rules_) &&
         !are_all_hosts_disconnected() && now < get_backfill_deadline(*roster_);
}

std::optional<backfill_request> match_state::get_backfill_request(time_point now) const {
  if (!is_backfilling(now)) return std::nullopt;
  const host_connection* host = find_first_host();
  if (host != nullptr && now >= host->get_ping_deadline()) return std::nullopt;
  return make_backfill_request(*roster_, *rules_,
                               host != nullptr ? host->confirmed_at : time_point::min());
}

void match_state::confirm_overdue_players(time_point now) {
  if (!is_backfilling(now)) return;
  for (const auto& [user, overdue_at] : get_overdue_times(*roster_, rules_->match)) {
    if (overdue_at <= now) confirm_hosts(overdue_at, now);
  }
}

time_point match_state::get_next_backfill_change(time_point now) const {
  if (!is_backfilling(now)) return never;
  time_point next_change = get_backfill_deadline(*roster_);
  for (const auto& [user, overdue_at] : get_overdue_times(*roster_, rules_->match)) {
    if (overdue_at > now) next_change = std::min(next_change, overdue_at);
  }
  return next_change;
}

std::vector<user_id> match_state::get_displaced_users(const std::vector<seat>& seats,
                                                      time_point now) const {
  const backfill_request request = get_backfill_request(now).value();
  std::vector<user_id> users = find_displaced_players(seats, request, rules_->roles);
  // The overdue members of a party are replaced together, so that they search again together.
  std::set<std::string_view> parties;
  for (const user_id user : users) parties.insert(roster_->find_user_seat(user)->party);
  for (const auto& player : request.seated_players) {
    const std::string& party = roster_->find_user_seat(player.user)->party;
    if (player.overdue && !party.empty() && parties.contains(party) &&
        !std::ranges::contains(users, player.user))
      users.push_back(player.user);
  }
  return users;
}

void match_state::apply_backfill(const std::vector<seat>& seats, time_point now) {
  for (const user_id user : get_displaced_users(seats, now)) {
    if (roster_->has_arrived(user)) {
      release_user_seat(user, absence_reason::left);
    } else {
      release_user_seat(user, absence_reason::replaced, seat_outcome::handoff_failed);
      record_return(user, return_reason::replaced, false);
    }
  }
  roster_->add_seats(seats, now);
  has_roster_changed_ = has_new_seats_ = true;
}

std::vector<duration> match_state::take_arrival_delays() {
  if (!roster_ || get_record()->phase == match_phase::gathering) return {};
  return roster_->take_arrival_delays();
}

void match_state::start_arrival_timer(user_id user, time_point now) {
  roster_.value().restart_absence_timer(user, now);
}

}  // namespace muster
