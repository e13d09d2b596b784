#pragma once

#include <optional>

#include <muster/actors/session/eviction_handler.hpp>
#include <muster/actors/session/handoff_handler.hpp>
#include <muster/actors/session/host_handler.hpp>
#include <muster/actors/session/session_context.hpp>

namespace muster {

/// Soft shutdown: teleports the players off a closing lobby server, through a transit server.
class shutdown_handler {
 public:
  shutdown_handler(session_context& context, eviction_handler& evictions,
                   const handoff_handler& handoffs)
      : context_(context), evictions_(evictions), handoffs_(handoffs) {}

  void handle_server_closing(time_point closing_since);
  /// Starts the eviction once the server is closing, has players, and is known to be neither a
  /// match host nor a transit server.
  void start_if_ready(host_handler::server_role role);
  /// Returns false if `response` is not for the transit server's claim.
  bool try_handle_join_response(const join_match_response& response);
  void handle_player_joined(const player_ref& player);

 private:
  [[nodiscard]] match_record make_transit_record() const;
  void evict_all_players(place_id place, teleport_options options);

  session_context& context_;
  eviction_handler& evictions_;
  const handoff_handler& handoffs_;
  std::optional<time_point> deadline_;
  bool has_started_ = false;
  std::unique_ptr<teleport_params> teleport_params_;
};

}  // namespace muster
