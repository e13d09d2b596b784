#pragma once

#include <map>
#include <vector>

#include <muster/actors/session/session_context.hpp>

namespace muster {

/// Teleports players off this server on the backend's initiative: players who are not on the
/// roster, whose match has ended, who are in transit, or whose server is shutting down.
class eviction_handler {
 public:
  explicit eviction_handler(session_context& context) : context_(context) {}

  static bool owns_tracker(const tracker_id& tracker);

  void handle_eviction_request(const evict_players& request);
  /// Teleports `players` with `params`. Ignores players who are absent or already being evicted.
  void start_eviction(const teleport_params& params, std::vector<player_ref> players);
  /// Returns teleport parameters with a new random send id.
  [[nodiscard]] teleport_params make_teleport_params(const tracker_id& tracker,
                                                     place_id place) const;

  void handle_send_result(const send_answered& result);
  void handle_teleport_failure(const teleport_failed& report);
  void handle_player_left(const player_ref& player);
  void retry_skipped_players();
  /// Ignores all later eviction requests, because Roblox has disabled teleports on this server.
  void disable_evictions() { are_evictions_disabled_ = true; }

 private:
  struct eviction {
    std::shared_ptr<const teleport_params> params;
    bool was_skipped = false;  ///< Another teleport was pending for the player, and may still fail.
  };

  [[nodiscard]] teleport_target get_public_target() const;
  bool try_public_fallback(const player_ref& player);
  void kick_if_present(const player_ref& player) const;

  session_context& context_;
  std::map<player_ref, eviction> evictions_;
  time_point next_retry_at_ = never;
  bool are_evictions_disabled_ = false;
};

}  // namespace muster
