#include <muster/bench/platform/platform.hpp>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {

platform::platform(simulation_context& context, transport& backend_transport,
                   strategy_factory make_strategy)
    : context(context),
      http(context, backend_transport),
      teleports(*this),
      make_strategy_(std::move(make_strategy)),
      player_locations_(context.config.player_count) {}

void platform::open_lobbies() {
  for (std::size_t lobby_index = 0; lobby_index < context.config.lobby_count; ++lobby_index) {
    const std::size_t type_index =
        context.rng.next_bool(context.model.console_lobbies) ? 1 + context.rng.next_below(2) : 0;
    lobbies_by_type_.at(type_index).push_back(lobby_index);
    lobbies_.push_back(&open_lobby(static_cast<matchmaking_type>(type_index)));
  }
}

roblox_server& platform::open_lobby(matchmaking_type type) {
  roblox_server& lobby = create_server({.place = places::lobby, .type = type});
  lobbies_by_id_.emplace(lobby.get_info().id, &lobby);
  lobby.start_server(make_strategy_);
  return lobby;
}

roblox_server& platform::get_or_replace_lobby(std::size_t lobby_index) {
  roblox_server*& lobby = lobbies_[lobby_index];
  if (!lobby->is_accepting_players()) lobby = &open_lobby(lobby->get_info().type);
  return *lobby;
}

roblox_server& platform::get_random_lobby() {
  return get_or_replace_lobby(context.rng.next_below(lobbies_.size()));
}

roblox_server& platform::get_random_lobby(matchmaking_type type) {
  const auto& lobby_indices = lobbies_by_type_.at(static_cast<std::size_t>(type));
  return lobby_indices.empty()
             ? get_random_lobby()
             : get_or_replace_lobby(lobby_indices[context.rng.next_below(lobby_indices.size())]);
}

roblox_server* platform::find_lobby(const server_id& id) {
  const auto it = lobbies_by_id_.find(id);
  return it != lobbies_by_id_.end() && it->second->is_accepting_players() ? it->second : nullptr;
}

roblox_server& platform::create_server(server_info info) {
  info.id = {context.rng.next_uuid()};
  if (context.rng.next_bool(context.model.newer_version)) info.version = "2";
  if (context.config.uses_connector && !context.rng.next_bool(context.model.legacy_connector))
    info.features = all_link_features;
  return servers_.emplace_back(*this, static_cast<server_index>(servers_.size()), std::move(info));
}

roblox_server& platform::boot_server(server_info info) {
  roblox_server& new_server = create_server(std::move(info));
  new_server.schedule_after(context.rng.next_latency(context.model.boot_time),
                            [this, &new_server] { new_server.start_server(make_strategy_); });
  return new_server;
}

void platform::join_server(user_id user, roblox_server& server, std::string teleport_data) {
  server.start_server(make_strategy_);
  const player_ref player = server.add_player(user);
  player_location& location = player_locations_[to_index(user)];
  location.server = &server;
  location.visit = player.visit;
  location.join_data = std::move(teleport_data);
  const bool is_loading = context.model.presence_time > 0s;
  if (is_loading)
    schedule_during_visit(user, context.rng.next_latency(context.model.presence_time),
                          [&server, player] { server.raise_event(player_loaded{player}); });
  server.raise_event(player_joined{.player = player, .loading = is_loading});
}

void platform::leave_server(user_id user) {
  player_location& location = player_locations_[to_index(user)];
  roblox_server& source_server = get_player_server(user);
  location.server = nullptr;
  const player_ref player{user, location.visit};
  location.visit_scope.cancel_tasks();
  if (source_server.is_player_listed(player) &&
      context.should_inject_fault(context.model.removal_delayed))
    source_server.schedule_after(context.rng.next_duration(context.model.removal_limit),
                                 [&source_server, player] { source_server.remove_player(player); });
  else
    source_server.remove_player(player);
}

void platform::disconnect_player(user_id user) {
  if (get_location(user).server) leave_server(user);
  for (observer* run_observer : observers) run_observer->on_player_offline(user);
}

roblox_server& platform::get_player_server(user_id user) const {
  roblox_server* server = get_location(user).server;
  check_invariant(server != nullptr, "the player is on a server");
  return *server;
}

bool platform::is_on_server(const roblox_server& server, player_ref player) const {
  const player_location& location = get_location(player.user);
  return location.server == &server && location.visit == player.visit;
}

void platform::schedule_during_visit(user_id user, duration delay, scheduler::task action) {
  context.task_scheduler.schedule_after(delay, get_location(user).visit_scope, std::move(action));
}

}  // namespace muster::bench
