#include <muster/actors/session/restored_calls.hpp>

#include <set>
#include <tuple>

#include <muster/actors/session/eviction_handler.hpp>

namespace muster {
namespace {

using requested_call_key = std::tuple<tracker_id, send_id, player_ref>;

std::set<requested_call_key> collect_requested_calls(const snapshot& state) {
  std::set<requested_call_key> requested_calls;
  for (const event& snapshot_event : state.events) {
    if (const auto* send = std::get_if<send_request>(&snapshot_event)) {
      for (const player_ref& player : send->players)
        requested_calls.emplace(send->tracker, send->send, player);
    } else if (const auto* handoff = std::get_if<handoff_request>(&snapshot_event)) {
      for (const player_ref& player : handoff->players) {
        requested_calls.emplace(trackers::match, send_id{handoff->ticket.text}, player);
      }
    } else if (const auto* search = std::get_if<search_request>(&snapshot_event);
               search != nullptr && !search->match.empty()) {
      for (const ticket_member& member : search->players) {
        requested_calls.emplace(trackers::match, send_id{search->ticket.text}, member.player);
      }
    }
  }
  return requested_calls;
}

}  // namespace

restored_calls::restored_calls(session_context& context, const snapshot& state,
                               server_time server_clock) {
  if (state.teleports.empty()) return;
  const std::set<requested_call_key> requested_calls = collect_requested_calls(state);
  for (const teleport_call& call : state.teleports) {
    teleport_params params = call.order;
    params.deadline = context.self.now() + (params.expires.value_or(server_clock) - server_clock);
    params.prepare = context.universe->settings.teleports.prepare;
    for (const player_ref& player : call.players) {
      if (!context.is_present(player)) continue;
      tracker_actor tracker;
      if (eviction_handler::owns_tracker(params.tracker) ||
          requested_calls.contains({params.tracker, params.send, player})) {
        tracker = context.get_or_spawn_tracker(params.tracker);
        params_by_player_.emplace(player, params);
      }
      tell(context.get_hub(), adopt_call{{params, {player}, call.number, call.token}, tracker});
    }
  }
}

restored_calls::request_progress restored_calls::get_progress(
    const session_context& context, const tracker_id& tracker, const send_id& send,
    const std::vector<player_ref>& players, const std::vector<player_ref>& sent_players) const {
  const std::set<player_ref> sent_set{sent_players.begin(), sent_players.end()};
  request_progress result;
  for (const player_ref& player : players) {
    if (!context.is_present(player)) continue;
    const auto it = params_by_player_.find(player);
    if (it != params_by_player_.end() && it->second.tracker == tracker && it->second.send == send) {
      result.params = it->second;
      result.in_flight.push_back(player);
    } else {
      (sent_set.contains(player) ? result.failed : result.unsent).push_back(player);
    }
  }
  return result;
}

}  // namespace muster
