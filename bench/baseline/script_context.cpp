#include <muster/bench/baseline/script_context.hpp>

#include <algorithm>
#include <ranges>

#include <muster/messages/limits.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench::baseline {

player_state* script_context::find_player(player_ref player) {
  const auto it = players_.find(player);
  return it == players_.end() ? nullptr : &it->second;
}

std::vector<player_ref> script_context::filter_present_players(
    std::vector<player_ref> players) const {
  std::erase_if(players, [&](player_ref player) { return !players_.contains(player); });
  return players;
}

const teleport_call* script_context::find_failed_call(const teleport_init_failed& failure) {
  const player_state* state = find_player(failure.player);
  if (!state) return nullptr;
  const auto call = std::ranges::find(state->calls, failure.token, &teleport_call::token);
  return call == state->calls.end() ? nullptr : &*call;
}

token_id script_context::start_teleport(teleport_params params, std::vector<player_ref> players,
                                        int call_number, std::function<void(bool)> on_complete) {
  teleport_call call{
      std::move(params), std::move(players), call_number, {host.get_rng().next_uuid()}};
  for (const player_ref player : call.players)
    get_player(player).calls.push_back({call.order, {}, call_number, call.token});
  teleport_callbacks_.emplace(call.token, std::move(on_complete));
  host.execute_command(call);
  return call.token;
}

void script_context::reserve_server(const match_id& match,
                                    std::function<void(std::optional<reservation>)> on_complete) {
  reserve_callbacks_.emplace(match, std::move(on_complete));
  host.execute_command(reserve_call{match, places::arena});
}

// The engine's result identifies only the match, so it completes the oldest pending request for
// that match.
void script_context::complete_reservation(const match_id& match,
                                          std::optional<reservation> reserved) {
  const auto oldest_it = reserve_callbacks_.lower_bound(match);
  check_invariant(oldest_it != reserve_callbacks_.end() && oldest_it->first == match,
                  "the match has a pending reserve call");
  reserve_callbacks_.extract(oldest_it).mapped()(std::move(reserved));
}

void script_context::handle_event(const player_joined& joined) {
  players_.try_emplace(joined.player);
  store.add_users(1);
}

void script_context::handle_event(const player_left& left) {
  players_.erase(left.player);
  store.add_users(-1);
}

std::vector<std::vector<player_ref>> split_into_batches(std::span<const player_ref> players) {
  return players | std::views::chunk(limits::max_players_per_call) |
         std::ranges::to<std::vector<std::vector<player_ref>>>();
}

}  // namespace muster::bench::baseline
