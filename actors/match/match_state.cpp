// The part of `match_state` that admits players and handles the requests of a host.

#include <muster/actors/match/match_state.hpp>

#include <algorithm>
#include <tuple>

#include <muster/actors/match/return_rules.hpp>

namespace muster {
namespace {

// A transit server waits this long after its latest arrival for the rest of the closing lobby.
constexpr duration transit_arrival_timeout = 15s;

}  // namespace

void match_state::load_match(match_record record, time_point deadlines_suspended_until) {
  deadlines_suspended_until_ = last_activity_at_ = deadlines_suspended_until;
  disconnected_hosts_.clear();
  for (const server_id& host_id : record.hosts)
    disconnected_hosts_.emplace(host_id, deadlines_suspended_until);
  const auto queue_it = std::ranges::find(settings_->queues, record.queue, &queue_rules::name);
  const bool is_queue_compatible =
      queue_it != settings_->queues.end() && queue_it->teams.size() == record.team_sizes.size();
  rules_ = is_queue_compatible ? &*queue_it : nullptr;
  for (const seat& player_seat : record.seats) {
    if (record.is_live(player_seat) && player_seat.came) reported_users_.insert(player_seat.user);
  }
  roster_.emplace(std::move(record), deadlines_suspended_until);
}

void match_state::start_measuring(std::optional<arrival_estimate> estimate, time_point now) {
  is_restored_ = false;
  if (get_record()->kind == match_kind::queued) roster_->start_measuring(estimate, now);
}

// -- Arrivals -------------------------------------------------------------------------------------

void match_state::handle_arrival(link_number link, const player_ref& player, time_point now,
                                 bool is_loading, duration age) {
  host_connection* connection = find_connection(link);
  if (connection == nullptr) return;
  if (is_loading) connection->loading_users.insert(player.user);
  admit_or_reject(*connection, player, now, age);
  advance(now);
}

void match_state::handle_player_loaded(link_number link, user_id user, time_point now) {
  host_connection* connection = find_connection(link);
  if (connection != nullptr && connection->loading_users.erase(user) > 0) advance(now);
}

void match_state::admit_or_reject(host_connection& connection, const player_ref& player,
                                  time_point now, duration age) {
  if (is_transit()) {
    connection.waiting[player.user] = player;
    roster_->record_arrival(player.user, now);
    // Once the others have left, there is nobody to wait for.
    if (transit_deadline_ > now) transit_deadline_ = now + transit_arrival_timeout;
    return;
  }
  if (connection.takeover_requested_at != never) {
    connection.waiting[player.user] = player;
    return;
  }
  if (roster_) roster_->measure_arrival(player.user, now - age);
  if (!is_host(connection.server) || !roster_->has_live_seat(player.user)) {
    return reject_player(connection, player, now);
  }
  if (!get_record()->arrival_deadline) {
    roster_->modify_record().arrival_deadline = now + settings_->handoff.arrival_deadline;
  }
  connection.admitted[player.user] = player;
  roster_->record_arrival(player.user, now);
  reported_users_.insert(player.user);
  sighted_users_.erase(player.user);
  // An admission needs only its own seat, so lost seats can wait for the next roster.
  if (has_new_seats_) flush_roster();
  append_notification(connection,
                      player_admitted{get_record()->id, player, find_user_seat(player.user)->team});
}

void match_state::reject_player(const host_connection& connection, const player_ref& player,
                                time_point now) {
  evict_players eviction{
      .kind = eviction_reason::send_back, .players = {player}, .reason = return_reason::no_seat};
  if (const seat* player_seat = find_user_seat(player.user)) {
    eviction.to = player_seat->home;
    eviction.reason = get_rejection_reason(*get_record(), player_seat, is_host(connection.server));
    if (eviction.reason == return_reason::wrong_server && connection.is_closing) {
      eviction.reason = return_reason::interrupted;
      if (get_record()->kind == match_kind::queued && !player_seat->lost &&
          roster_->get_absent_since().contains(player.user))
        release_user_seat(player.user, absence_reason::left, seat_outcome::not_at_fault);
    }
    if (eviction.reason == return_reason::replaced && !player_seat->came) {
      // The host's roster now shows a slow loader instead of a player who never came.
      roster_->record_arrival(player.user, now);
      has_roster_changed_ = true;
    }
    mark_unable_to_arrive(player.user, absence_reason::wrong_server);
    record_return(player.user, eviction.reason, true);
  }
  effects_.emplace_back(server_effect{connection.link, std::move(eviction)});
}

/// Forwards the players of a closing lobby in one teleport, so that they stay together.
void match_state::forward_transit_players(host_connection& connection, time_point now) {
  const match_record& record = *get_record();
  const bool is_complete = std::ranges::all_of(record.seats, &seat::came);
  if (connection.waiting.empty() ||
      !(is_complete || connection.is_closing || now >= transit_deadline_))
    return;
  transit_deadline_ = now;
  evict_players eviction{
      .kind = eviction_reason::transit,
      .to = record.seats.empty() ? home{record.place} : record.seats.front().home};
  for (const auto& [user, player] : std::exchange(connection.waiting, {}))
    eviction.players.push_back(player);
  effects_.emplace_back(server_effect{connection.link, std::move(eviction)});
}

void match_state::handle_departure(link_number link, const player_ref& player, time_point now) {
  host_connection* connection = find_connection(link);
  if (connection == nullptr) return;
  connection->loading_users.erase(player.user);
  connection->waiting.erase(player.user);
  if (connection->admitted.erase(player.user) == 0 || !is_host(connection->server)) return;
  roster_->record_departure(player.user, now);
  reported_users_.erase(player.user);
  sighted_users_.erase(player.user);
  advance(now);
}

// -- Host requests --------------------------------------------------------------------------------

void match_state::handle_host_request(link_number link, const host_request& request,
                                      time_point now) {
  host_connection* connection = find_connection(link);
  if (connection == nullptr) return;
  handle_host_request(*connection, request, now);
  advance(now);
}

void match_state::handle_host_request(host_connection& connection, const host_request& request,
                                      time_point now) {
  std::visit([&](const auto& message) { this->handle_host_request(connection, message, now); },
             request);
}

void match_state::handle_host_request(host_connection& connection, const end_match& request,
                                      time_point now) {
  remove_host(connection.server, end_reason::finished, now);
  if (!request.send_home) return;
  // An abandoned match that the game goes on to finish was played after all.
  const bool is_lost = roster_ && (get_record()->ending == end_reason::aborted ||
                                   get_record()->ending == end_reason::interrupted);
  return_players(connection, connection.admitted,
                 is_lost ? to_return_reason(get_record()->ending) : return_reason::finished);
}

void match_state::handle_host_request(host_connection& connection, const host_closing&,
                                      time_point now) {
  connection.is_closing = true;
  const bool is_over = !may_change_seats(connection);
  drop_host(connection.server, now);
  if (is_over) handle_host_request(connection, end_match{}, now);
}

void match_state::handle_host_request(host_connection& connection, const start_match&, time_point) {
  if (is_hosting_in_phase(connection, match_phase::gathering)) begin_match();
}

void match_state::handle_host_request(host_connection& connection, const release_seat& request,
                                      time_point) {
  const seat* player_seat =
      may_change_seats(connection) ? roster_->find_user_seat(request.user) : nullptr;
  if (player_seat != nullptr && player_seat->lost != absence_reason::released) {
    if (player_seat->lost) {
      roster_->exclude_player(request.user);
    } else {
      release_user_seat(request.user, absence_reason::released);
    }
    has_roster_changed_ = true;
  }
  const auto it = connection.admitted.find(request.user);
  if (it != connection.admitted.end()) return_players(connection, {*it}, return_reason::released);
}

void match_state::handle_host_request(host_connection& connection, const set_seating& request,
                                      time_point) {
  const seat_policy requested_policy = request.open ? seat_policy::open : seat_policy::locked;
  if (may_change_seats(connection) && get_record()->seating != requested_policy)
    roster_->modify_record().seating = requested_policy;
}

// -- Messages to servers --------------------------------------------------------------------------

/// Teleports `players` to their return destinations, grouped by party. They remain admitted until
/// they leave, because the game may veto a teleport and request it again later.
void match_state::return_players(const host_connection& connection,
                                 const user_map<player_ref>& players, return_reason reason) {
  const seat default_seat;
  std::map<std::tuple<server_id, ticket_id, std::string, home>, std::vector<player_ref>> parties;
  for (const auto& [user, player] : players) {
    record_return(user, reason, true);
    const seat* player_seat = find_user_seat(user);
    const seat& source_seat = player_seat != nullptr ? *player_seat : default_seat;
    parties[{source_seat.source, source_seat.ticket, source_seat.party, source_seat.home}]
        .push_back(player);
  }
  for (auto& [party_key, members] : parties) {
    effects_.emplace_back(
        server_effect{connection.link, evict_players{eviction_reason::home, std::move(members),
                                                     std::get<home>(party_key), reason}});
  }
}

void match_state::record_return(user_id user, return_reason reason, bool is_evicted) {
  const seat* player_seat = find_user_seat(user);
  auto details = player_seat == nullptr ? std::nullopt
                                        : make_match_return(*get_record(), *player_seat, reason);
  if (!details) return;
  details->is_evicted = is_evicted;
  // A player who never reached the server may have quit, and is only told the reason.
  if (!is_evicted && !player_seat->came) details->search.reset();
  effects_.emplace_back(player_effect{user, std::move(*details)});
}

void match_state::notify_game(const host_connection& connection, notification message) {
  flush_roster();  // Other notifications refer to the roster, so they must not overtake it.
  append_notification(connection, std::move(message));
}

void match_state::append_notification(const host_connection& connection, notification message) {
  effects_.emplace_back(server_effect{connection.link, notify{std::move(message)}});
}

void match_state::flush_roster() {
  has_new_seats_ = false;
  if (!std::exchange(has_roster_changed_, false) || !roster_) return;
  for (const server_id& host_id : get_record()->hosts) {
    if (const host_connection* connection = find_connection(host_id))
      append_notification(*connection, roster_->make_match_hosted());
  }
}

}  // namespace muster
