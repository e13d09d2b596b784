#pragma once

#include <array>
#include <deque>
#include <vector>

#include <muster/bench/platform/network.hpp>
#include <muster/bench/platform/observer.hpp>
#include <muster/bench/platform/roblox_server.hpp>
#include <muster/bench/platform/teleport_service.hpp>

namespace muster::bench {

struct player_location {
  roblox_server* server = nullptr;  ///< Null while the player is offline or loading.
  visit_id visit{};
  std::string join_data;   ///< The teleport data that the player brought to `server`.
  task_scope visit_scope;  ///< Canceled when the player leaves `server`.
};

/// The simulated Roblox platform: the running servers and the true location of each player.
class platform {
 public:
  platform(simulation_context& context, transport& backend_transport,
           strategy_factory make_strategy);

  simulation_context& context;
  network http;
  teleport_service teleports;
  std::vector<observer*> observers;

  /// Starts the scenario's lobbies. Empty lobbies keep running; a closed lobby is replaced when a
  /// player is next routed to it.
  void open_lobbies();
  roblox_server& get_random_lobby();
  /// Returns a random lobby of `type`, or of any type if there is no such lobby.
  roblox_server& get_random_lobby(matchmaking_type type);
  /// Returns the lobby whose `JobId` is `id`, or null if it is unknown or no longer accepts
  /// players.
  roblox_server* find_lobby(const server_id& id);
  /// Creates a server that starts after about `boot_time`, or earlier if a player joins it.
  roblox_server& boot_server(server_info info);
  roblox_server& get_server(server_index index) { return servers_[to_index(index)]; }

  void join_server(user_id user, roblox_server& server, std::string teleport_data = {});
  /// Removes `user` from the current server. The server's `PlayerRemoving` event may be delayed.
  void leave_server(user_id user);
  /// Removes `user` from the current server, if any, and takes the player offline.
  void disconnect_player(user_id user);

  [[nodiscard]] const player_location& get_location(user_id user) const {
    return player_locations_.at(to_index(user));
  }
  /// `user` must be neither offline nor loading.
  [[nodiscard]] roblox_server& get_player_server(user_id user) const;
  [[nodiscard]] bool is_on_server(const roblox_server& server, player_ref player) const;
  /// Runs `action` after `delay`, unless `user` has left the current server by then.
  void schedule_during_visit(user_id user, duration delay, scheduler::task action);

 private:
  roblox_server& create_server(server_info info);
  roblox_server& open_lobby(matchmaking_type type);
  roblox_server& get_or_replace_lobby(std::size_t lobby_index);

  strategy_factory make_strategy_;
  std::deque<roblox_server> servers_;
  std::vector<roblox_server*> lobbies_;
  std::array<std::vector<std::size_t>, matchmaking_type_count> lobbies_by_type_;
  std::unordered_map<server_id, roblox_server*> lobbies_by_id_;
  std::vector<player_location> player_locations_;
};

}  // namespace muster::bench
