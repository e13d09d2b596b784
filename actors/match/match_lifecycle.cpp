// The part of `match_state` that decides when the match starts, when it ends, and when its record
// expires.

#include <algorithm>

#include <muster/actors/match/backfill.hpp>
#include <muster/actors/match/match_state.hpp>
#include <muster/actors/match/return_rules.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

/// Only a player who never came is at fault, and only if the match failed for lack of players. A
/// restored match may have lost track of who came.
seat_outcome get_seat_outcome(const seat& player_seat, end_reason reason, bool is_restored) {
  if (reason == end_reason::aborted && !player_seat.came && !is_restored)
    return seat_outcome::handoff_failed;
  if (reason == end_reason::finished && player_seat.came) return seat_outcome::neutral;
  return seat_outcome::not_at_fault;
}

}  // namespace

presence_summary match_state::summarize_presence(const host_connection* connection) const {
  return roster_->summarize_presence([connection](user_id user) {
    return connection != nullptr && connection->admitted.contains(user);
  });
}

void match_state::advance(time_point now) {
  if (is_transit()) {
    for (auto& [link, connection] : connections_) forward_transit_players(connection, now);
    return;
  }
  resolve_takeovers(now);
  if (!roster_) return;
  check_for_crashed_host(now);
  check_start_conditions(now);
}

/// Starts or aborts the match at the arrival deadline, or earlier if no more players can arrive and
/// all have loaded. Begins the grace period once the quorum has loaded.
void match_state::check_start_conditions(time_point now) {
  if (get_record()->phase != match_phase::gathering) return;
  if (roster_->get_seated_count() == 0) return finish_match(end_reason::aborted, now);
  // The hosts must first confirm who was present at the deadline.
  if (const time_point deadline = get_start_deadline();
      now >= deadline &&
      (get_record()->hosts.empty() || confirm_hosts(deadline, now) == host_status::confirmed))
    return start_or_abort(now);
  std::size_t quorum = limits::max_players_per_match + 1;
  if (rules_ != nullptr && rules_->match.start_quorum) quorum = *rules_->match.start_quorum;
  const std::size_t min_present_count = std::min(roster_->get_seated_count(), quorum);
  for (const server_id& host_id : get_record()->hosts) {
    const host_connection* connection = find_connection(host_id);
    if (connection == nullptr || connection->admitted.size() < min_present_count) continue;
    const presence_summary presence = summarize_presence(connection);
    const bool can_backfill = rules_ != nullptr && accepts_backfill(*get_record(), *rules_);
    const std::size_t loaded_count = std::ranges::count_if(
        presence.present, [&](user_id user) { return !connection->loading_users.contains(user); });
    if (loaded_count == roster_->get_seated_count() && (presence.is_full || !can_backfill))
      return start_or_abort(now);
    if (presence.can_start && loaded_count >= quorum) {
      grace_deadline_ = std::min(grace_deadline_, now + rules_->match.start_grace);
    }
  }
}

void match_state::start_or_abort(time_point now) {
  // Those who are missing may have left a running match, which must not be aborted.
  if (is_record_outdated_ && !get_record()->hosts.empty()) return begin_match();
  std::vector<server_id> hosts_below_minimum;
  for (const server_id& host_id : get_record()->hosts) {
    if (!summarize_presence(find_connection(host_id)).can_start)
      hosts_below_minimum.push_back(host_id);
  }
  if (hosts_below_minimum.size() == get_record()->hosts.size())
    return finish_match(end_reason::aborted, now);
  for (const server_id& host_id : hosts_below_minimum)
    remove_host(host_id, end_reason::aborted, now);
  begin_match();
}

void match_state::begin_match() {
  roster_->modify_record().phase = match_phase::started;
  for (const server_id& host_id : get_record()->hosts) {
    if (const host_connection* connection = find_connection(host_id)) notify_start(*connection);
  }
}

/// Ends the match on `server`. If that is the last host, the whole match ends.
void match_state::remove_host(const server_id& server, end_reason reason, time_point now) {
  if (!is_host(server) || get_record()->phase == match_phase::ended) return;
  if (get_record()->hosts.size() == 1) return finish_match(reason, now);
  std::erase(roster_->modify_record().hosts, server);
  disconnected_hosts_.erase(server);
  if (const host_connection* connection = find_connection(server)) notify_end(*connection, reason);
}

void match_state::finish_match(end_reason reason, time_point now) {
  for (const seat& player_seat : get_record()->seats) {
    if (player_seat.lost) continue;
    const seat_outcome outcome = get_seat_outcome(player_seat, reason, is_restored_);
    effects_.emplace_back(
        player_effect{player_seat.user, roster_->make_seat_freed(player_seat, outcome)});
    // After a restart, a host that never came back may have finished its match during the outage.
    if (reason == end_reason::abandoned && !host_types_.empty() &&
        reported_users_.contains(player_seat.user))
      record_return(player_seat.user, return_reason::interrupted, false);
    if (reason != end_reason::finished && !player_seat.came)
      record_return(player_seat.user, to_return_reason(reason), false);
  }
  match_record& match = roster_->modify_record();
  match.phase = match_phase::ended;
  match.ending = reason;
  last_activity_at_ = now;
  for (const server_id& host_id : match.hosts) {
    if (const host_connection* connection = find_connection(host_id))
      notify_end(*connection, reason);
  }
}

void match_state::notify_start(const host_connection& connection) {
  presence_summary presence = summarize_presence(&connection);
  notify_game(connection, match_started{get_record()->id, std::move(presence.present),
                                        std::move(presence.absent)});
}

void match_state::notify_end(const host_connection& connection, end_reason reason) {
  match_ended message{.reason = reason};
  if (roster_) {
    presence_summary presence = summarize_presence(&connection);
    message = {get_record()->id, reason, std::move(presence.present), std::move(presence.absent)};
  }
  notify_game(connection, std::move(message));
  // After any other end reason, including a host disconnect, players stay until the game asks to
  // return them.
  if (reason == end_reason::aborted || reason == end_reason::interrupted) {
    return_players(connection, connection.admitted, to_return_reason(reason));
  }
}

// -- Deadlines ------------------------------------------------------------------------------------

void match_state::process_deadlines(time_point now) {
  if (!roster_) return;
  for (const auto& [server, disconnected_since] : std::map{disconnected_hosts_}) {
    if (now >= get_abandon_deadline(disconnected_since))
      remove_host(server, end_reason::abandoned, now);
  }
  advance(now);
  if (now >= grace_deadline_) {
    grace_deadline_ = never;
    check_invariant(!get_record()->hosts.empty(), "a match in its grace period has a host");
    const host_connection* connection = find_connection(get_record()->hosts.front());
    if (connection != nullptr && is_hosting_in_phase(*connection, match_phase::gathering) &&
        summarize_presence(connection).can_start)
      begin_match();
  }
  for (const auto& [user, absent_since] : user_map<time_point>{roster_->get_absent_since()}) {
    if (now < get_seat_expiry(user, absent_since)) continue;
    release_user_seat(user,
                      roster_->has_arrived(user) ? absence_reason::left : absence_reason::no_show);
  }
}

time_point match_state::get_next_deadline(time_point now) const {
  if (!roster_) return never;
  if (get_record()->phase == match_phase::ended) return get_expiry_time();
  time_point next_deadline = std::min(grace_deadline_, get_expiry_time());
  // Once one of these has passed, the match waits for an event instead.
  const auto include_if_future = [&](time_point deadline) {
    if (deadline > now) next_deadline = std::min(next_deadline, deadline);
  };
  include_if_future(get_start_deadline());
  // With no host to ping, no event follows a deadline that passed during the first commit.
  if (get_record()->hosts.empty()) next_deadline = std::min(next_deadline, get_start_deadline());
  include_if_future(transit_deadline_);
  include_if_future(deadlines_suspended_until_);
  for (const auto& [link, connection] : connections_)
    include_if_future(connection.get_ping_deadline());
  for (const auto& [server, disconnected_since] : disconnected_hosts_)
    next_deadline = std::min(next_deadline, get_abandon_deadline(disconnected_since));
  if (rules_ == nullptr) return next_deadline;
  if (get_record()->phase == match_phase::started) {
    for (const auto& [user, absent_since] : roster_->get_absent_since())
      next_deadline = std::min(next_deadline, get_seat_expiry(user, absent_since));
  }
  return std::min(next_deadline, get_next_backfill_change(now));
}

time_point match_state::get_start_deadline() const {
  const match_record& match = *get_record();
  // While all hosts are disconnected, it is unknown which players have arrived.
  if (is_transit() || match.phase != match_phase::gathering || are_all_hosts_disconnected())
    return never;
  return std::max(
      {deadlines_suspended_until_, min_start_deadline_,
       match.arrival_deadline.value_or(match.claimed + settings_->handoff.claim_lifetime)});
}

time_point match_state::get_abandon_deadline(time_point disconnected_since) const {
  const handoff_settings& handoff_config = settings_->handoff;
  const bool is_started = get_record()->phase == match_phase::started;
  return disconnected_since +
         (is_started ? handoff_config.started_host_absence : handoff_config.host_absence);
}

time_point match_state::get_expiry_time() const {
  if (!roster_ || !connections_.empty()) return never;
  const match_record& match = *get_record();
  if (!is_transit() && match.phase != match_phase::ended) return never;
  // Retain the record for a host that lost its link before it was notified of the end, and for the
  // return destinations of late arrivals.
  const time_point retention_deadline = last_activity_at_ + settings_->handoff.host_absence;
  if (match.kind == match_kind::queued) return retention_deadline;
  return std::max(retention_deadline, match.claimed + settings_->handoff.claim_lifetime);
}

}  // namespace muster
