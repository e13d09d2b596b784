#include <muster/actors/session/eviction_handler.hpp>

#include <algorithm>
#include <format>

#include <muster/messages/wire/enum_names.hpp>

namespace muster {
namespace {

constexpr duration skipped_eviction_retry_delay = 1s;

const tracker_id& get_eviction_tracker(eviction_reason reason) {
  if (reason == eviction_reason::send_back) return trackers::send_back;
  return reason == eviction_reason::home ? trackers::home : trackers::transit;
}

}  // namespace

bool eviction_handler::owns_tracker(const tracker_id& tracker) {
  return tracker.text.starts_with(trackers::prefix) && tracker != trackers::match;
}

void eviction_handler::handle_eviction_request(const evict_players& request) {
  if (are_evictions_disabled_) return;
  const auto place = request.to.place ? request.to.place : context_.get_lobby_place();
  if (!place) {
    for (const player_ref& player : request.players) kick_if_present(player);
    return;
  }
  teleport_params params = make_teleport_params(get_eviction_tracker(request.kind), *place);
  if (request.kind == eviction_reason::send_back) params.policy = policy_name::once;
  params.options.server = request.to.vip_server.empty()
                              ? get_public_target()
                              : teleport_target{server_kind::vip, request.to.vip_server};
  if (request.kind != eviction_reason::transit)
    params.options.data =
        std::format(R"({{"{}":"{}"}})", return_reason_key, wire::to_string(request.reason));
  start_eviction(params, request.players);
}

/// Without `force_public`, Roblox may send a lone player to the VIP server that they first joined.
teleport_target eviction_handler::get_public_target() const {
  return {context_.has_feature(link_feature::force_public_server) ? server_kind::force_public
                                                                  : server_kind::any};
}

/// Roblox may deny a player their VIP server for good. Returns false if that was not the target.
bool eviction_handler::try_public_fallback(const player_ref& player) {
  const auto it = evictions_.find(player);
  if (it == evictions_.end() || it->second.params->options.server.kind != server_kind::vip)
    return false;
  const teleport_params& failed_params = *it->second.params;
  teleport_params params = make_teleport_params(failed_params.tracker, failed_params.place);
  params.policy = failed_params.policy;
  params.options = {get_public_target(), failed_params.options.data};
  evictions_.erase(it);
  start_eviction(params, {player});
  return true;
}

teleport_params eviction_handler::make_teleport_params(const tracker_id& tracker,
                                                       place_id place) const {
  return context_.make_teleport_params(tracker, {context_.self.host().random_uuid()}, place);
}

void eviction_handler::start_eviction(const teleport_params& params,
                                      std::vector<player_ref> players) {
  const auto shared_params = std::make_shared<const teleport_params>(params);
  std::erase_if(players, [&](const player_ref& player) {
    return !context_.is_present(player) ||
           !evictions_.try_emplace(player, eviction{shared_params}).second;
  });
  if (!players.empty()) context_.start_teleport(params, std::move(players));
}

void eviction_handler::handle_send_result(const send_answered& result) {
  for (const player_ref& player : result.skipped) {
    const auto it = evictions_.find(player);
    if (it == evictions_.end()) continue;
    it->second.was_skipped = true;
    next_retry_at_ = std::min(next_retry_at_, context_.self.now() + skipped_eviction_retry_delay);
    context_.self.set_timer(next_retry_at_);
  }
}

void eviction_handler::handle_teleport_failure(const teleport_failed& report) {
  if (report.reason == failure_reason::held_back) {
    // The game may request the eviction again.
    evictions_.erase(report.player);
  } else if (report.tracker != trackers::shutdown) {
    // A shutdown needs no kick, because Roblox moves the remaining players itself.
    if (!try_public_fallback(report.player)) kick_if_present(report.player);
  }
}

void eviction_handler::handle_player_left(const player_ref& player) {
  evictions_.erase(player);
}

void eviction_handler::retry_skipped_players() {
  if (context_.self.now() < next_retry_at_) return context_.self.set_timer(next_retry_at_);
  next_retry_at_ = never;
  for (auto& [player, entry] : evictions_) {
    if (!std::exchange(entry.was_skipped, false)) continue;
    // No engine call was made, so this is a new send with a new deadline. Only a shutdown keeps its
    // original deadline.
    teleport_params params = make_teleport_params(entry.params->tracker, entry.params->place);
    params.policy = entry.params->policy;
    params.options = entry.params->options;
    if (params.tracker == trackers::shutdown) params.deadline = entry.params->deadline;
    context_.start_teleport(std::move(params), {player});
  }
}

void eviction_handler::kick_if_present(const player_ref& player) const {
  if (context_.is_present(player)) {
    context_.send_command(
        kick_player{player, "There is no match for you on this server. Please rejoin."});
  }
}

}  // namespace muster
