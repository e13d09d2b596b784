#include <muster/bench/baseline/non_match_teleports.hpp>

namespace muster::bench::baseline {

void non_match_teleports::send_to_lobby(const tracker_id& tracker,
                                        const std::vector<player_ref>& players) {
  std::vector<player_ref> available_players = server_.filter_present_players(players);
  std::erase_if(available_players,
                [&](player_ref player) { return server_.get_player(player).is_teleporting(); });
  start_teleports({.tracker = tracker,
                   .send = {server_.host.generate_request_id()},
                   .policy = policy_name::once,
                   .place = places::lobby},
                  available_players, failure_action::kick);
}

void non_match_teleports::handle_event(const send_request& request) {
  send_answered response{request.tracker, request.send};
  for (const player_ref player : server_.filter_present_players(request.players))
    (server_.get_player(player).is_teleporting() ? response.skipped : response.players)
        .push_back(player);
  if (response.players.empty())
    response.answer =
        response.skipped.empty() ? send_answer::no_players : send_answer::teleport_pending;
  else if (!response.skipped.empty())
    response.answer = send_answer::sent_some;
  server_.host.execute_command(response);
  start_teleports(
      {request.tracker, request.send, policy_name::once, request.place, request.options},
      response.players, failure_action::report);
}

void non_match_teleports::handle_event(const cancel_send& cancel) {
  const auto it = pending_teleports_.find(cancel.player);
  if (it != pending_teleports_.end() && it->second.tracker == cancel.tracker)
    it->second.on_failure = failure_action::ignore;
}

void non_match_teleports::handle_event(const destroy_tracker& destroy) {
  for (auto& [player, pending] : pending_teleports_)
    if (pending.tracker == destroy.tracker) pending.on_failure = failure_action::ignore;
}

void non_match_teleports::start_teleports(const teleport_params& params,
                                          const std::vector<player_ref>& players,
                                          failure_action on_failure) {
  for (const std::vector<player_ref>& batch : split_into_batches(players)) {
    const token_id token =
        server_.start_teleport(params, batch, 1, [this, batch](bool call_succeeded) {
          for (const player_ref player : server_.filter_present_players(batch))
            handle_call_result(player, call_succeeded);
        });
    for (const player_ref player : batch) {
      server_.get_player(player).is_in_non_match_teleport = true;
      pending_teleports_[player] = {params.tracker, params.send, token, on_failure};
    }
  }
}

void non_match_teleports::handle_call_result(player_ref player, bool call_succeeded) {
  pending_teleport& pending = pending_teleports_.at(player);
  pending.is_call_finished = true;
  if (!call_succeeded) pending.has_failed = true;
  release_if_failed(player);
}

void non_match_teleports::handle_event(const teleport_init_failed& failure) {
  const auto it = pending_teleports_.find(failure.player);
  if (it == pending_teleports_.end() || it->second.token != failure.token ||
      failure.result == teleport_result::is_teleporting)
    return;
  it->second.has_failed = true;
  release_if_failed(failure.player);
}

void non_match_teleports::release_if_failed(player_ref player) {
  const pending_teleport pending = pending_teleports_.at(player);
  if (!pending.is_call_finished || !pending.has_failed) return;
  pending_teleports_.erase(player);
  server_.get_player(player).is_in_non_match_teleport = false;
  if (pending.on_failure == failure_action::report)
    server_.host.execute_command(teleport_failed{pending.tracker, pending.send, player});
  if (pending.on_failure == failure_action::kick)
    server_.host.execute_command(kick_player{player, "Please join again."});
}

}  // namespace muster::bench::baseline
