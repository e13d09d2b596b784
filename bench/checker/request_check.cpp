#include <muster/bench/checker/request_check.hpp>

#include <algorithm>
#include <utility>

#include <boost/range/algorithm_ext/erase.hpp>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {

request_check::request_check(const scenario& config, violation_log& violations)
    : violations_(violations),
      last_matched_tickets_(config.player_count),
      last_request_times_(config.player_count) {}

void request_check::on_server_stopped(event_context context) {
  if (to_index(context.server) >= servers_.size()) return;
  for (const auto& [id, request] :
       std::exchange(servers_[to_index(context.server)], {}).requests_by_id)
    if (!request.is_answered) --unanswered_count_;
}

request_check::request_state& request_check::add_request(event_context context,
                                                         const small_string& id,
                                                         std::span<const player_ref> players) {
  servers_.resize(std::max(servers_.size(), to_index(context.server) + 1));
  return servers_[to_index(context.server)].requests_by_id[id] = {context.time,
                                                                  {players.begin(), players.end()}};
}

void request_check::handle_message(event_context context, const search_request& search) {
  request_state& ticket = add_request(context, search.ticket.text, {});
  for (const ticket_member& member : search.players) {
    ticket.players.push_back(member.player);
    simulation_time& last_request_time = last_request_times_.at(to_index(member.player.user));
    last_request_time = std::max(last_request_time, context.time);
  }
  ++unanswered_count_;
}

void request_check::handle_message(event_context context, const handoff_request& handoff) {
  request_state& ticket = add_request(context, handoff.ticket.text, handoff.players);
  for (const auto& team : handoff.teams)
    for (const user_id user : team) last_request_times_.at(to_index(user)) = simulation_time::max();
  ticket.match = handoff.match;
  ticket.is_answered = true;
}

void request_check::handle_message(event_context context, const send_request& send) {
  add_request(context, send.send.text, send.players);
  servers_[to_index(context.server)].sends_by_tracker[send.tracker].push_back(send.send.text);
  ++unanswered_count_;
}

void request_check::handle_message(event_context context, const cancel_send& cancel) {
  if (to_index(context.server) >= servers_.size()) return;
  for (const small_string& id : servers_[to_index(context.server)].sends_by_tracker[cancel.tracker])
    remove_player(context, id, cancel.player);
}

void request_check::handle_message(event_context context, const destroy_tracker& destroy) {
  if (to_index(context.server) >= servers_.size()) return;
  server_requests& server = servers_[to_index(context.server)];
  for (const small_string& id : server.sends_by_tracker[destroy.tracker])
    find_existing(server.requests_by_id, id)->second.owns_players = false;
}

void request_check::handle_message(event_context context, const search_ended& ended) {
  request_state* ticket = find_request(context, ended.ticket.text);
  if (!ticket)
    return violations_.add_violation(invariant::single_ticket_or_seat, context.time,
                                     "ticket " + ended.ticket.text,
                                     "ended on a server that never created it");
  if (ticket->is_answered) {
    if (ticket->players.empty())
      return violations_.add_violation(invariant::single_ticket_or_seat, context, ticket->match,
                                       "had a ticket that ended twice");
    return violations_.add_violation(invariant::single_ticket_or_seat, context,
                                     ticket->players.front().user, "had a ticket that ended twice");
  }
  ticket->is_answered = true;
  --unanswered_count_;
  ticket->owns_players = ended.outcome == ticket_outcome::matched;
  if (!ticket->owns_players) return;
  ticket->match = ended.match;
  for (const player_ref player : ticket->players) check_single_match(context, player, ended.ticket);
}

// Applies only within one visit: a search from a later visit validly releases the earlier seat.
void request_check::check_single_match(event_context context, player_ref player,
                                       const ticket_id& ticket) {
  const ticket_id previous_ticket =
      std::exchange(last_matched_tickets_.at(to_index(player.user)), ticket);
  const request_state* previous_request =
      previous_ticket == ticket ? nullptr : find_request(context, previous_ticket.text);
  if (previous_request && !previous_request->match.empty() &&
      std::ranges::contains(previous_request->players, player))
    violations_.add_violation(invariant::single_ticket_or_seat, context, player.user,
                              "was matched while still in match " + previous_request->match.text);
}

void request_check::handle_message(event_context context, const search_again& requeue) {
  for (const player_ref player : requeue.players)
    remove_player(context, requeue.ticket.text, player);
}

void request_check::handle_message(event_context context, const handoff_failed& failed) {
  remove_player(context, failed.ticket.text, failed.player);
}

void request_check::handle_message(event_context context, const send_answered& answered) {
  request_state* send = find_request(context, answered.send.text);
  if (!send || std::exchange(send->is_answered, true)) return;
  --unanswered_count_;
  boost::range::remove_erase_if(send->players, [&](player_ref player) {
    return !std::ranges::contains(answered.players, player);
  });
}

void request_check::handle_message(event_context context, const teleport_failed& failed) {
  // A player in a match handoff is released by the following `search_again` or `handoff_failed`
  // instead.
  if (failed.tracker != trackers::match) remove_player(context, failed.send.text, failed.player);
}

void request_check::remove_player(event_context context, const small_string& id,
                                  player_ref player) {
  if (request_state* request = find_request(context, id))
    boost::range::remove_erase(request->players, player);
}

void request_check::check_final_state(simulation_time now, const teleport_check& teleports) {
  for (std::size_t index = 0; index < servers_.size(); ++index) {
    const event_context context{now, static_cast<server_index>(index)};
    for (const auto& [id, request] : servers_[index].requests_by_id) {
      if (!request.is_answered && request.players.empty())
        violations_.add_violation(invariant::liveness, now, "send " + id, "never got an answer");
      for (const player_ref player : request.players) {
        if (!request.is_answered)
          violations_.add_violation(invariant::liveness, context, player.user,
                                    "got no answer to request " + id);
        else if (request.owns_players && teleports.is_idle_on_server(context.server, player))
          violations_.add_violation(invariant::liveness, context, player.user,
                                    "was neither teleported nor released by request " + id);
      }
    }
  }
}

const request_check::request_state* request_check::find_request(server_index server,
                                                                const small_string& id) const {
  if (to_index(server) >= servers_.size()) return nullptr;
  const auto& requests = servers_[to_index(server)].requests_by_id;
  const auto it = requests.find(id);
  return it == requests.end() ? nullptr : &it->second;
}

request_check::request_state* request_check::find_request(event_context context,
                                                          const small_string& id) {
  return const_cast<request_state*>(find_request(context.server, id));
}

}  // namespace muster::bench
