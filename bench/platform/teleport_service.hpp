#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <muster/bench/platform/roblox_server.hpp>
#include <muster/bench/simulation/simulation_context.hpp>

namespace muster::bench {

inline constexpr std::size_t matchmaking_type_count = 3;

/// Simulates Roblox's `TeleportService`, including its failure modes.
class teleport_service {
 public:
  explicit teleport_service(platform& roblox);

  /// Simulates `TeleportAsync`. Uses only the place, options, players and token of `call`.
  void teleport_players(roblox_server& source_server, const teleport_call& call);
  /// Simulates `ReserveServerAsync`.
  void reserve_server(roblox_server& source_server, const reserve_call& call);

  /// Sends the offline `user` to the reserved server of a recent match, as if its id had leaked.
  /// Returns false if no match server has started yet.
  bool send_intruder(user_id user);

 private:
  /// A `PrivateServerId` in one place. It never expires: using it after its server has closed
  /// starts a new server.
  struct reservation_state {
    small_string id;
    place_id place{};
    std::array<roblox_server*, matchmaking_type_count> latest_servers{};
  };

  /// If both `reserved` and `server` are null, the target is a place that is not simulated.
  struct teleport_route {
    reservation_state* reserved = nullptr;
    roblox_server* server = nullptr;
    matchmaking_type type = matchmaking_type::standard;
  };

  struct teleport_state {
    teleport_route route;
    /// Generation of the visit in which the teleport is in progress, if any.
    std::optional<std::uint32_t> visit_generation;
    std::string data;
  };

  /// The target that the engine resolved from a call's options.
  struct resolved_target {
    teleport_route route;
    teleport_target reported_server;  ///< The server that a failure event reports.
    std::optional<teleport_result> forced_failure;
  };

  std::optional<std::string> generate_call_error(const roblox_server& source_server,
                                                 const teleport_call& call);
  std::optional<teleport_result> generate_failure_result();
  resolved_target resolve_target(const roblox_server& source_server, const teleport_call& call);
  reservation_state* get_reservation(place_id place, const small_string& id);

  void start_teleport(player_ref player, const teleport_call& call, const resolved_target& target,
                      duration return_delay);
  void schedule_failure(const teleport_init_failed& failure, duration return_delay);
  void depart_player(user_id user);
  void start_loading(user_id user);
  void finish_loading(user_id user);
  roblox_server& get_or_boot_server(const teleport_route& route);

  platform& roblox_;
  simulation_context& context_;
  std::vector<teleport_state> teleport_states_;
  std::unordered_map<small_string, reservation_state> reservations_;
  std::unordered_map<std::string, std::string> ids_by_access_code_;
  std::deque<teleport_route> recent_match_routes_;
};

}  // namespace muster::bench
