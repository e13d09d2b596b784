#include <muster/bench/checker/match_check.hpp>

#include <algorithm>
#include <set>
#include <utility>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {

match_check::match_check(const scenario& config, const request_check& requests,
                         violation_log& violations)
    : config_(config), requests_(requests), violations_(violations) {}

const match_check::sent_player* match_check::reservation_state::find_sent_player(
    user_id user) const {
  const auto it = std::ranges::find(sent_players, user, &sent_player::user);
  return it == sent_players.end() ? nullptr : &*it;
}

// Platform events

void match_check::on_server_started(event_context context, const server_info& info) {
  servers_.resize(std::max(servers_.size(), to_index(context.server) + 1));
  get_server(context).type = info.type;
  get_server(context).start_time = context.time;
  if (!info.is_reserved()) return;
  reservation_state& reservation = get_reservation(info.private_server);
  ++reservation.server_count;
  get_server(context).reservation = &reservation;
}

void match_check::on_server_stopped(event_context context) {
  server_state& server = get_server(context);
  for (present_player& player : server.players) unseat_player(server, player);
  server = {};
}

void match_check::handle_message(event_context context, const player_joined& joined) {
  server_state& server = get_server(context);
  if (!server.reservation) return;
  server.players.push_back({joined.player});
  if (server.reservation->find_sent_player(joined.player.user)) ++server.sent_player_arrival_count;
  check_match_not_lost(context, server);
}

void match_check::handle_message(event_context context, const player_left& left) {
  server_state& server = get_server(context);
  const auto player_it = std::ranges::find(server.players, left.player, &present_player::player);
  if (player_it == server.players.end()) return;
  if (player_it->team) ++server.admitted_departure_count;
  unseat_player(server, *player_it);
  server.players.erase(player_it);
}

void match_check::unseat_player(server_state& server, present_player& player) {
  if (!player.team) return;
  auto& team = server.hosted_match->seated_users[*std::exchange(player.team, std::nullopt)];
  const auto seat_it = std::ranges::find(team, player.player.user);
  check_invariant(seat_it != team.end(), "an admitted player is seated on their team");
  team.erase(seat_it);
}

void match_check::handle_message(event_context, const server_reserved& reserved) {
  reservations_by_access_code_[reserved.reservation.access_code] =
      &get_reservation(reserved.reservation.id.text);
}

void match_check::handle_message(event_context context, const server_closing&) {
  get_server(context).is_shutting_down = true;
}

void match_check::handle_message(event_context context, const end_match&) {
  get_server(context).is_shutting_down = true;
}

void match_check::handle_message(event_context context, const release_seat& release) {
  get_server(context).released_users.push_back(release.user);
}

void match_check::handle_message(event_context, const handoff_request& handoff) {
  auto& team_sizes = matches_[handoff.match].team_sizes;
  if (!team_sizes.empty()) return;
  for (const auto& team : handoff.teams) team_sizes.push_back(team.size());
}

void match_check::on_match_stored(const match_record& record) {
  if (std::ranges::any_of(record.seats,
                          [](const seat& match_seat) { return match_seat.lost.has_value(); }))
    matches_[record.id].has_lost_seat = true;
}

// One reserved server per match

match_check::reservation_state& match_check::get_reservation(const small_string& id) {
  reservation_state*& entry = reservations_by_id_[id];
  if (!entry) entry = &reservations_.emplace_back();
  return *entry;
}

match_check::reservation_state* match_check::resolve_target(const teleport_target& target) {
  if (target.kind == server_kind::reserved) return &get_reservation(target.value);
  const auto it = reservations_by_access_code_.find(target.value);
  return target.kind == server_kind::access_code && it != reservations_by_access_code_.end()
             ? it->second
             : nullptr;
}

void match_check::bind_match(event_context context, const match_id& id,
                             reservation_state& reservation) {
  reservation_state*& bound_reservation = matches_[id].bound_reservation;
  if (!bound_reservation) bound_reservation = &reservation;
  if (bound_reservation != &reservation)
    violations_.add_violation(invariant::single_reserved_server, context, id,
                              "has a second reserved server");
  if (reservation.match.empty()) reservation.match = id;
  if (reservation.match != id)
    violations_.add_violation(invariant::single_reserved_server, context, id,
                              "shares its server with match " + reservation.match.text);
  if (reservation.is_transit)
    violations_.add_violation(invariant::single_reserved_server, context, id,
                              "is on a transit server");
}

void match_check::handle_message(event_context context, const teleport_call& call) {
  const tracker_id& tracker = call.order.tracker;
  if (tracker == trackers::match) return handle_match_call(context, call);
  if (tracker == trackers::shutdown) {
    reservation_state* transit_reservation = resolve_target(call.order.options.server);
    if (!transit_reservation) return;
    transit_reservation->is_transit = true;
    if (!transit_reservation->match.empty())
      violations_.add_violation(invariant::single_reserved_server, context,
                                transit_reservation->match, "is on a transit server");
  }
  server_state& server = get_server(context);
  if (tracker != trackers::send_back || !server.reservation) return;
  for (const player_ref player : call.players)
    if (server.reservation->find_sent_player(player.user)) server.has_rejected_sent_player = true;
  check_match_not_lost(context, server);
}

void match_check::handle_match_call(event_context context, const teleport_call& call) {
  const request_check::request_state* ticket =
      requests_.find_request(context.server, call.order.send.text);
  reservation_state* reservation = resolve_target(call.order.options.server);
  for (const player_ref player : call.players) {
    if (!ticket || ticket->match.empty() || !std::ranges::contains(ticket->players, player))
      violations_.add_violation(invariant::single_ticket_or_seat, context, player.user,
                                "was sent to a match with no seat in it");
    else if (!reservation)
      violations_.add_violation(invariant::single_reserved_server, context, player.user,
                                "was not sent to a reserved server");
    else if (!reservation->find_sent_player(player.user))
      reservation->sent_players.push_back({player.user, ticket->created_at});
  }
  if (!reservation || !ticket || ticket->match.empty()) return;
  reservation->type = get_server(context).type;
  bind_match(context, ticket->match, *reservation);
}

// Admission

std::size_t match_check::get_seat_count(const observed_match& match, std::size_t team) const {
  if (!match.team_sizes.empty()) return team < match.team_sizes.size() ? match.team_sizes[team] : 0;
  const auto& teams = config_.get_queue().teams;
  return team < teams.size() ? teams[team].max : 0;
}

void match_check::handle_message(event_context context, const match_hosted& hosted) {
  server_state& server = get_server(context);
  if (!server.reservation)
    return violations_.add_violation(invariant::single_reserved_server, context, hosted.match,
                                     "is on a public server");
  bind_match(context, hosted.match, *server.reservation);
  if (!server.hosted_match) server.hosted_match = &matches_[hosted.match];

  observed_match& match = *server.hosted_match;
  server.teams = hosted.teams;
  match.seated_users.resize(std::max(match.seated_users.size(), hosted.teams.size()));
  for (std::size_t team = 0; team < hosted.teams.size(); ++team)
    if (hosted.teams[team].size() > get_seat_count(match, team))
      violations_.add_violation(invariant::roster_only_admission, context, hosted.match,
                                "lists more players than seats on a team");

  // A player who is removed from the roster without a valid reason still counts toward the team's
  // size.
  for (present_player& player : server.players) {
    const bool was_provisional = std::exchange(player.is_provisional, false);
    if (player.team && !std::ranges::contains(server.teams.at(*player.team), player.player.user) &&
        (was_provisional || may_have_lost_seat(server, player.player.user)))
      unseat_player(server, player);
  }
}

void match_check::on_local_admission(event_context context, player_ref player) {
  for (present_player& present : get_server(context).players)
    if (present.player == player) present.is_provisional = true;
}

bool match_check::may_have_lost_seat(const server_state& server, user_id user) const {
  const sent_player* sent = server.reservation->find_sent_player(user);
  return std::ranges::contains(server.released_users, user) || !sent ||
         requests_.get_last_request_time(user) > sent->ticket_created_at;
}

void match_check::handle_message(event_context context, const player_admitted& admitted) {
  server_state& server = get_server(context);
  const user_id user = admitted.player.user;
  const auto team = static_cast<std::size_t>(admitted.team);
  if (team >= server.teams.size() || !std::ranges::contains(server.teams[team], user) ||
      admitted.match != server.reservation->match)
    return violations_.add_violation(invariant::roster_only_admission, context, user,
                                     "was admitted off the roster");
  // The roster comes from the backend, so also verify the admission against the observed teleport
  // calls.
  if (!server.reservation->find_sent_player(user))
    violations_.add_violation(invariant::roster_only_admission, context, user,
                              "was admitted, and no ticket of the match sent them");

  observed_match& match = *server.hosted_match;
  const auto player_it =
      std::ranges::find(server.players, admitted.player, &present_player::player);
  if (player_it == server.players.end() || player_it->team) return;
  // A server that is cut off, or that is closing and gets its commands late, cannot know that
  // another has taken the match over.
  if (match.host.value_or(context.server) != context.server && match.team_sizes.empty() &&
      (player_it->is_provisional || server.is_shutting_down))
    return;
  check_single_host(context, admitted.match, match);
  player_it->team = team;
  auto& seated = match.seated_users[team];
  seated.push_back(user);
  if (seated.size() > get_seat_count(match, team) &&
      std::set(seated.begin(), seated.end()).size() > get_seat_count(match, team))
    violations_.add_violation(invariant::roster_only_admission, context, admitted.match,
                              "holds more players than seats on a team");
}

void match_check::check_single_host(event_context context, const match_id& id,
                                    observed_match& match) {
  const server_index previous_host =
      std::exchange(match.host, context.server).value_or(context.server);
  if (previous_host == context.server) return;
  server_state& previous = servers_[to_index(previous_host)];
  const bool is_previous_host_gone = !previous.reservation || previous.is_shutting_down;
  if (is_previous_host_gone && match.started_on != previous_host) {
    for (present_player& player : previous.players) unseat_player(previous, player);
  } else if (match.team_sizes.empty()) {
    // An external match may contain players of two matchmaking types, who cannot share a server.
    violations_.add_violation(invariant::single_reserved_server, context, id,
                              "admits players on two servers");
  }
}

// Match durability

void match_check::handle_message(event_context context, const match_started& started) {
  get_server(context).is_playing = true;
  observed_match& match = matches_[started.match];
  if (std::exchange(match.started_on, context.server).value_or(context.server) != context.server &&
      match.team_sizes.empty())
    violations_.add_violation(invariant::single_reserved_server, context, started.match,
                              "started on two servers");
}

void match_check::handle_message(event_context context, const match_ended& ended) {
  const server_state& server = get_server(context);
  const std::size_t player_count = std::ranges::count_if(
      server.players, [](const auto& player) { return player.team && !player.is_provisional; });
  // A silent host also counts as gone once most of its players are on other servers.
  const bool may_be_abandoned =
      context.time - server.start_time >= config_.backend.handoff.started_host_absence ||
      server.admitted_departure_count > player_count;
  if (ended.match.empty() && server.is_playing && player_count > 0 && !server.is_shutting_down &&
      !may_be_abandoned)
    violations_.add_violation(invariant::match_durability, context, server.reservation->match,
                              "was lost by the backend while in progress");
}

// A match can be canceled for many valid reasons, but not if all of its players reach one server
// before the arrival deadline.
void match_check::check_match_not_lost(event_context context, server_state& server) {
  const reservation_state& reservation = *server.reservation;
  if (!server.has_rejected_sent_player || server.hosted_match || server.is_shutting_down ||
      reservation.server_count > 1 || server.type != reservation.type ||
      server.sent_player_arrival_count != config_.get_seats_per_match())
    return;
  // The match was claimed no earlier than its tickets were created, which gives a lower bound for
  // its deadline.
  const auto has_arrived_in_time = [&](const sent_player& sent) {
    return context.time < sent.ticket_created_at + config_.get_arrival_timeout() &&
           !may_have_lost_seat(server, sent.user);
  };
  if (!matches_[reservation.match].has_lost_seat &&
      std::ranges::all_of(reservation.sent_players, has_arrived_in_time)) {
    violations_.add_violation(invariant::match_durability, context, reservation.match,
                              "was unknown to the backend when all its players arrived");
    server.sent_player_arrival_count = 0;
  }
}

void match_check::check_final_state(simulation_time now, const teleport_check& teleports) {
  for (std::size_t index = 0; index < servers_.size(); ++index) {
    const event_context context{now, static_cast<server_index>(index)};
    for (const present_player& stuck_player : servers_[index].players)
      if (teleports.is_idle_on_server(context.server, stuck_player.player))
        violations_.add_violation(
            invariant::liveness, context, stuck_player.player.user,
            stuck_player.team ? "was admitted, and never left the match server"
                              : "was neither admitted to a reserved server nor teleported away");
  }
}

}  // namespace muster::bench
