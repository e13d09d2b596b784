#include <muster/actors/session/handoff_handler.hpp>

#include <algorithm>
#include <set>
#include <unordered_map>

#include <muster/actors/match/roster_size.hpp>
#include <muster/messages/limits.hpp>

namespace muster {
namespace {

match_record make_external_match_record(const handoff_request& request, time_point now) {
  match_record record{.id = request.match,
                      .kind = match_kind::external,
                      .place = request.place,
                      .formed = now,
                      .data = request.data};
  std::unordered_map<user_id, roster_entry> entries_by_user;
  for (const roster_entry& entry : request.facts) entries_by_user.emplace(entry.user, entry);
  for (const auto& team : request.teams) {
    const auto team_size = static_cast<int>(team.size());
    for (const user_id user : team) {
      roster_entry& entry = entries_by_user[user];
      record.seats.push_back({.user = user,
                              .team = static_cast<int>(record.team_sizes.size()),
                              .skill = entry.skill,
                              .home = std::move(entry.home),
                              .party = std::move(entry.party),
                              .role = std::move(entry.role),
                              .attributes = std::move(entry.attributes),
                              .data = std::move(entry.data)});
    }
    record.start_minimums.push_back(std::min(request.min_team_size, team_size));
    record.team_sizes.push_back(team_size);
  }
  return record;
}

}  // namespace

void handoff_handler::start_handoff(const ticket_id& ticket, const match_id& match,
                                    const std::vector<player_ref>& players,
                                    const std::vector<player_ref>& sent_players,
                                    const restored_calls& restored) {
  const auto progress =
      restored.get_progress(context_, trackers::match, {ticket.text}, players, sent_players);
  send_join_request(add_party(ticket, {match}, progress));
}

void handoff_handler::handle_handoff_request(const handoff_request& request,
                                             const restored_calls& restored) {
  const ticket_id& ticket = request.ticket;
  if (parties_.contains(ticket)) return;
  auto progress = restored.get_progress(context_, trackers::match, {ticket.text}, request.players,
                                        request.sent);
  if (const auto reason = check_request_limits(request)) {
    for (const player_ref& player : std::exchange(progress.unsent, {})) {
      context_.notify_game(handoff_failed{ticket, player, *reason});
    }
  }
  join_match_request join_request = add_party(ticket, {request.match, true}, progress);
  join_request.rejoin = request.rejoin;
  if (!request.rejoin && !join_request.players.empty()) {
    join_request.proposal = make_external_match_record(request, context_.self.now());
    join_request.proposal->version = context_.server.pool();
  }
  send_join_request(std::move(join_request));
}

std::optional<ticket_reason> handoff_handler::check_request_limits(const handoff_request& request) {
  // After the entry window the claim may have been deleted, and a second claim would split the
  // match across two servers.
  if (request.age > context_.universe->settings.handoff.entry_window)
    return ticket_reason::handoff_expired;
  std::size_t attribute_bytes = 0;
  for (const roster_entry& entry : request.facts)
    attribute_bytes += get_attribute_bytes(entry.attributes);
  if (attribute_bytes > limits::max_attribute_bytes_per_roster) return ticket_reason::cannot_match;
  // An external match stays stored long after its players leave, so the player limit does not bound
  // the number of matches. Limit the request rate instead.
  if (const time_point now = context_.self.now(); now >= rate_window_end_) {
    rate_window_end_ = now + 1min;
    requests_in_window_ = 0;
  }
  if (++requests_in_window_ > limits::max_external_matches_per_minute)
    return ticket_reason::overloaded;
  return std::nullopt;
}

/// Tracks the party and resumes its restored teleports. Returns the request for their seats and
/// teleport target.
join_match_request handoff_handler::add_party(const ticket_id& ticket, party new_party,
                                              const restored_calls::request_progress& progress) {
  join_match_request request{.ticket = ticket, .match = new_party.match};
  party& party_state = parties_[ticket] = std::move(new_party);
  const auto try_add_member = [&](const player_ref& player, member_stage stage) {
    if (tickets_by_user_.try_emplace(player.user, ticket).second)
      return party_state.members.emplace(player, stage).second;
    if (!party_state.members.contains(player)) {
      context_.notify_game(handoff_failed{ticket, player, ticket_reason::already_teleporting});
    }
    return false;
  };
  for (const player_ref& player : progress.in_flight) {
    if (try_add_member(player, member_stage::teleporting))
      request.teleporting_players.push_back(player.user);
  }
  if (progress.params) context_.start_teleport(*progress.params, progress.in_flight);
  for (const player_ref& player : progress.failed) {
    if (try_add_member(player, member_stage::teleporting))
      handle_member_failure(ticket, party_state, player);
  }
  for (const player_ref& player : progress.unsent) {
    if (try_add_member(player, member_stage::awaiting_target))
      request.players.push_back(player.user);
  }
  requeue_if_complete(ticket);
  return request;
}

void handoff_handler::send_join_request(join_match_request request) const {
  if (request.players.empty() && request.teleporting_players.empty()) return;
  request.session = context_.get_session();
  request.server = context_.server.id;
  request.home = context_.make_return_destination();
  request.type = context_.server.type;
  const match_id match = request.match;
  context_.universe->claims.tell(match, std::move(request));
}

void handoff_handler::free_player_seat(const player_ref& player, const ticket_id& ticket,
                                       const match_id& match, absence_reason reason) const {
  context_.universe->claims.tell(
      match,
      free_seat{
          match, player.user, reason, context_.server.id, ticket, {}, context_.server.studio});
}

void handoff_handler::handle_join_response(const join_match_response& response) {
  const auto it = parties_.find(response.ticket);
  if (it == parties_.end() || it->second.match != response.match) return;
  party& party_state = it->second;
  const std::set<user_id> seated_users{response.seated.begin(), response.seated.end()};
  std::vector<player_ref> seated_players;
  std::vector<player_ref> unseated_players;
  for (auto& [player, stage] : party_state.members) {
    if (stage == member_stage::teleporting && !seated_users.contains(player.user))
      revoke_teleport(response.ticket, player);
    if (stage != member_stage::awaiting_target) continue;
    stage = member_stage::teleporting;
    (seated_users.contains(player.user) ? seated_players : unseated_players).push_back(player);
  }
  for (const player_ref& player : unseated_players) {
    requeue_or_fail_player(response.ticket, party_state, player,
                           response.refused.value_or(ticket_reason::no_seat));
  }
  if (!seated_players.empty()) {
    teleport_params params =
        context_.make_teleport_params(trackers::match, {response.ticket.text}, response.place);
    params.policy = context_.universe->settings.teleports.match_policy;
    params.options.server = response.server;
    context_.start_teleport(std::move(params), std::move(seated_players));
  }
  requeue_if_complete(response.ticket);
}

void handoff_handler::handle_send_result(const send_answered& response) {
  const ticket_id ticket{response.send.text};
  for (const player_ref& player : response.skipped) {
    party* party_state = find_party(ticket, player);
    if (party_state == nullptr) continue;
    free_player_seat(player, ticket, party_state->match, absence_reason::already_teleporting);
    fail_player(ticket, *party_state, player, ticket_reason::already_teleporting);
    requeue_if_complete(ticket);
  }
}

void handoff_handler::handle_teleport_failure(const teleport_failed& report) {
  const ticket_id ticket{report.send.text};
  party* party_state = find_party(ticket, report.player);
  if (party_state == nullptr) return;
  if (report.reason == failure_reason::held_back) {
    free_player_seat(report.player, ticket, party_state->match, absence_reason::held_back);
    fail_player(ticket, *party_state, report.player, ticket_reason::held_back);
  } else {
    handle_member_failure(ticket, *party_state, report.player);
  }
  requeue_if_complete(ticket);
}

void handoff_handler::handle_teleport_stuck(const teleport_stuck& report) {
  const ticket_id ticket{report.send.text};
  if (party* party_state = find_party(ticket, report.player)) {
    party_state->members.at(report.player) = member_stage::stuck;
    requeue_if_complete(ticket);
  }
}

void handoff_handler::handle_player_left(const player_ref& player) {
  const auto it = tickets_by_user_.find(player.user);
  if (it == tickets_by_user_.end()) return;
  const ticket_id ticket = std::move(it->second);
  tickets_by_user_.erase(it);
  party& party_state = parties_.at(ticket);
  // After the teleport call, a player who quits is indistinguishable from one who teleported, so
  // the seat is freed only before it.
  if (party_state.members.at(player) == member_stage::awaiting_target)
    free_player_seat(player, ticket, party_state.match, absence_reason::no_show);
  party_state.members.erase(player);
  requeue_if_complete(ticket);
}

void handoff_handler::handle_seat_loss(const seat_lost& message) {
  const auto it = tickets_by_user_.find(message.user);
  const auto player = context_.find_player(message.user);
  if (it == tickets_by_user_.end() || !player) return;
  const party& party_state = parties_.at(it->second);
  if (party_state.match == message.match &&
      party_state.members.at(*player) == member_stage::teleporting)
    revoke_teleport(it->second, *player);
}

/// Stops whatever part of the teleport has not reached the engine. The tracker then reports a
/// failure, unless the player leaves.
void handoff_handler::revoke_teleport(const ticket_id& ticket, const player_ref& player) {
  tell(context_.get_or_spawn_tracker(trackers::match), stop_retries{player});
  context_.self.send_with_sender(context_.link, expire_teleports{ticket, player});
  if (context_.has_feature(link_feature::seat_revocation))
    context_.notify_game(seat_revoked{ticket, player});
}

handoff_handler::party* handoff_handler::find_party(const ticket_id& ticket,
                                                    const player_ref& player) {
  const auto it = parties_.find(ticket);
  return it != parties_.end() && it->second.members.contains(player) ? &it->second : nullptr;
}

void handoff_handler::handle_member_failure(const ticket_id& ticket, party& party_state,
                                            const player_ref& player) {
  free_player_seat(player, ticket, party_state.match, absence_reason::teleport_failed);
  requeue_or_fail_player(ticket, party_state, player, ticket_reason::teleport_failed);
}

void handoff_handler::requeue_or_fail_player(const ticket_id& ticket, party& party_state,
                                             const player_ref& player, ticket_reason reason) {
  if (party_state.is_external) return fail_player(ticket, party_state, player, reason);
  party_state.members.at(player) = member_stage::awaiting_requeue;
}

void handoff_handler::fail_player(const ticket_id& ticket, party& party_state,
                                  const player_ref& player, ticket_reason reason) {
  context_.notify_game(handoff_failed{ticket, player, reason});
  tickets_by_user_.erase(player.user);
  party_state.members.erase(player);
}

void handoff_handler::requeue_if_complete(const ticket_id& ticket) {
  auto& members = parties_.at(ticket).members;
  if (std::ranges::any_of(members,
                          [](const auto& member) { return member.second < member_stage::stuck; })) {
    return;
  }
  search_again requeue{ticket};
  for (const auto& [player, stage] : members) {
    if (stage == member_stage::awaiting_requeue) requeue.players.push_back(player);
  }
  for (const player_ref& player : requeue.players) {
    tickets_by_user_.erase(player.user);
    members.erase(player);
  }
  if (!requeue.players.empty()) context_.notify_game(std::move(requeue));
  if (members.empty()) parties_.erase(ticket);
}

}  // namespace muster
