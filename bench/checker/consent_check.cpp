#include <muster/bench/checker/consent_check.hpp>

namespace muster::bench {

consent_check::consent_check(const scenario& config, const request_check& requests,
                             violation_log& violations)
    : is_preparation_enabled_(config.model.prepare_time > 0s &&
                              config.backend.teleports.prepare > 0s),
      has_ready_check_(config.get_queue().match.ready_check.has_value()),
      requests_(requests),
      violations_(violations) {}

// Teleports

void consent_check::on_player_prepared(event_context context, player_ref player,
                                       const teleport_params& params, bool is_vetoed) {
  servers_[context.server].preparations[{params.send.text, player}] = is_vetoed;
}

void consent_check::handle_message(event_context context, const teleport_call& call) {
  const bool is_return_teleport = call.order.tracker == trackers::home;
  if (!is_preparation_enabled_ && !is_return_teleport) return;
  const server_state& server = servers_[context.server];
  for (const player_ref player : call.players) {
    if (is_return_teleport && !server.is_send_home_allowed &&
        !server.released_users.contains(player.user))
      violations_.add_violation(invariant::consent_respected, context, player.user,
                                "was sent home with no valid reason");
    if (!is_preparation_enabled_) continue;
    const auto preparation_it = server.preparations.find({call.order.send.text, player});
    if (preparation_it == server.preparations.end())
      violations_.add_violation(invariant::consent_respected, context, player.user,
                                "was teleported without preparation");
    else if (preparation_it->second)
      violations_.add_violation(invariant::consent_respected, context, player.user,
                                "was teleported despite a veto");
  }
}

void consent_check::handle_message(event_context context, const teleport_failed& failed) {
  if (failed.reason == failure_reason::held_back)
    servers_[context.server].vetoed_players.emplace(failed.send.text, failed.player);
}

void consent_check::handle_message(event_context context, const search_again& requeue) {
  for (const player_ref player : requeue.players)
    if (servers_[context.server].vetoed_players.contains({requeue.ticket.text, player}))
      violations_.add_violation(invariant::consent_respected, context, player.user,
                                "was requeued despite a veto");
}

// Return teleports

void consent_check::handle_message(event_context context, const end_match& end) {
  if (end.send_home) servers_[context.server].is_send_home_allowed = true;
}

void consent_check::handle_message(event_context context, const release_seat& release) {
  servers_[context.server].released_users.insert(release.user);
}

void consent_check::handle_message(event_context context, const server_closing&) {
  servers_[context.server].is_send_home_allowed = true;
}

void consent_check::handle_message(event_context context, const match_ended& ended) {
  if (ended.reason == end_reason::aborted || ended.reason == end_reason::interrupted)
    servers_[context.server].is_send_home_allowed = true;
}

// Searches

void consent_check::handle_message(event_context context, const ready_check& check) {
  check_still_waiting(context, check.ticket);
  servers_[context.server].ready_checks[check.ticket] = {check.check};
}

void consent_check::handle_message(event_context context, const ready_answer& answer) {
  ready_check_state& check = servers_[context.server].ready_checks[answer.ticket];
  if (answer.accept && answer.check == check.check_number)
    check.accepted_players.insert(answer.player);
}

void consent_check::handle_message(event_context context, const search_status& status) {
  check_still_waiting(context, status.ticket);
}

void consent_check::check_still_waiting(event_context context, const ticket_id& ticket) {
  const request_check::request_state* search = requests_.find_request(context.server, ticket.text);
  if (!search || search->is_answered)
    violations_.add_violation(invariant::single_ticket_or_seat, context.time,
                              "ticket " + ticket.text, "got a notification after it ended");
}

void consent_check::handle_message(event_context context, const search_ended& ended) {
  if (!has_ready_check_ || ended.outcome != ticket_outcome::matched) return;
  const request_check::request_state* ticket =
      requests_.find_request(context.server, ended.ticket.text);
  const ready_check_state& check = servers_[context.server].ready_checks[ended.ticket];
  for (const player_ref player : ticket ? ticket->players : small_vector<player_ref>{})
    if (!check.accepted_players.contains(player))
      violations_.add_violation(invariant::consent_respected, context, player.user,
                                "was matched without being ready");
}

}  // namespace muster::bench
