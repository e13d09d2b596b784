// What the connector does on its own while the backend is unavailable.

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <muster/bench/connector/connector.hpp>
#include <muster/bench/platform/return_data.hpp>
#include <muster/messages/limits.hpp>

namespace muster::bench {
namespace {

send_answer get_local_answer(const send_answered& answered) {
  if (answered.players.empty())
    return answered.skipped.empty() ? send_answer::no_players : send_answer::teleport_pending;
  return answered.skipped.empty() ? send_answer::sent : send_answer::sent_some;
}

}  // namespace

void connector::on_backend_unavailable() {
  if (is_ready_to_close()) return host_.finish_closing();
  for (const player_ref player : state_.get_players()) {
    finish_last_call(player);
    handle_command(running_match{player});
    if (host_.get_info().hosts_matches) decide_admission(player);
  }
  for (const send_request& send : state_.get_unanswered_sends()) answer_send(send);
  send_players_home();
  if (is_ready_to_close()) host_.finish_closing();
}

// Admission

void connector::decide_admission(player_ref player) {
  if (state_.find_admission(player) || state_.is_teleport_pending(player)) return;
  if (!is_legacy()) admit_by_roster(player);
  const duration timeout =
      is_legacy() ? settings_.legacy_admission_timeout : settings_.admission_timeout;
  if (!state_.find_admission(player) &&
      host_.get_server_time() - state_.get_join_time(player) >= timeout)
    host_.execute_command(kick_player{player, "This match cannot be reached. Please join again."});
}

void connector::admit_by_roster(player_ref player) {
  if (!last_roster_ || has_match_ended_ || state_.is_seat_released(player.user)) return;
  for (const auto [team, users] : std::views::enumerate(last_roster_->teams)) {
    if (!std::ranges::contains(users, player.user)) continue;
    provisional_players_.push_back(player);
    host_.announce_local_admission(player);
    // The next roster comes from a backend that knows of this admission.
    return dispatch_command(player_admitted{last_roster_->match, player, static_cast<int>(team)});
  }
}

// Revokes the admissions whose seats the backend gave away while this server was disconnected.
void connector::resolve_provisional_admissions() {
  for (const player_ref player : std::exchange(provisional_players_, {})) {
    if (!state_.is_present(player) || find_roster_entry(player.user)) continue;
    state_.revoke_admission(player);
    link_.reset_link();
  }
}

// Teleports

// Resets the link first, so that a command already in transit cannot teleport the same players.
void connector::dispatch_command(command&& local_command) {
  link_.reset_link();
  handle_command(std::move(local_command));
}

void connector::dispatch_calls(teleport_params params, std::span<const player_ref> players) {
  params.policy = policy_name::once;
  if (!params.expires) params.expires = host_.get_server_time() + settings_.fallback_call_timeout;
  params.prepare =
      std::min(settings_.fallback_prepare_timeout, (*params.expires - host_.get_server_time()) / 2);
  for (const auto chunk : players | std::views::chunk(limits::max_players_per_call))
    dispatch_command(
        teleport_call{params, {chunk.begin(), chunk.end()}, 1, {host_.get_rng().next_uuid()}});
}

// Tells the game of a call that is stuck, or has failed and will not be retried.
void connector::finish_last_call(player_ref player) {
  const call_status status = state_.get_call_status(player);
  if (!status.call) return;
  const teleport_params& params = status.call->order;
  const bool is_expired = *params.expires <= host_.get_server_time();
  if (!status.has_failed()) {
    if (is_expired) handle_command(teleport_stuck{params.tracker, params.send, player});
    return;
  }
  const bool is_vetoed = status.failure->kind == failure_kind::held_back;
  if (!is_vetoed && !is_expired && params.policy != policy_name::once) return;
  failure_reason reason = failure_reason::teleport_failed;
  if (is_expired) reason = failure_reason::teleport_timed_out;
  if (is_vetoed) reason = failure_reason::held_back;
  dispatch_command(teleport_failed{params.tracker, params.send, player, reason,
                                   status.failure->result, status.failure->message});
  // A snapshot cannot express the veto, so the backend would requeue the player.
  if (is_vetoed && params.tracker == trackers::match)
    dispatch_command(handoff_failed{{params.send.text}, player, ticket_reason::held_back});
}

void connector::answer_send(const send_request& send) {
  send_answered answered{send.tracker, send.send};
  std::vector<player_ref> unsent_players;
  for (const player_ref player : send.players) {
    if (std::ranges::contains(send.sent, player)) {
      answered.players.push_back(player);
    } else if (state_.is_present(player) && state_.is_teleport_pending(player)) {
      answered.skipped.push_back(player);
    } else if (state_.is_present(player)) {
      answered.players.push_back(player);
      unsent_players.push_back(player);
    }
  }

  const bool is_expired = send.expires && *send.expires <= host_.get_server_time();
  const bool is_timed_out =
      is_expired && !unsent_players.empty() && unsent_players == answered.players;
  answered.answer = is_timed_out ? send_answer::teleport_timed_out : get_local_answer(answered);
  if (!is_expired)
    dispatch_calls({.tracker = send.tracker,
                    .send = send.send,
                    .place = send.place,
                    .options = send.options,
                    .expires = send.expires},
                   unsent_players);
  dispatch_command(std::move(answered));
  if (!is_expired) return;
  for (const player_ref player : unsent_players)
    dispatch_command(
        teleport_failed{send.tracker, send.send, player, failure_reason::teleport_timed_out});
}

void connector::send_players_home() {
  std::map<std::pair<std::string, home>, std::vector<player_ref>> players_by_party;
  for (const player_ref player : state_.get_players()) {
    if (!state_.should_return_home(player) || state_.is_teleport_pending(player)) continue;
    const admission* details = state_.find_admission(player);
    auto [party, destination] = details ? *details : admission{};
    if (!destination.place)
      destination.place = host_.get_info().lobby_place.value_or(places::lobby);
    players_by_party[{party, destination}].push_back(player);
  }
  const return_reason reason =
      state_.find_match_end() ? return_reason::finished : return_reason::released;
  for (const auto& [party_key, players] : players_by_party) {
    const home& destination = party_key.second;
    teleport_params params{.tracker = trackers::home,
                           .send = {host_.generate_request_id()},
                           .place = *destination.place};
    if (!is_legacy()) params.options = {{server_kind::force_public}, format_return_data(reason)};
    if (!destination.vip_server.empty())
      params.options.server = {server_kind::vip, destination.vip_server};
    dispatch_calls(std::move(params), players);
  }
}

}  // namespace muster::bench
