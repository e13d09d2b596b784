#pragma once

#include <map>
#include <optional>
#include <vector>

#include <muster/actors/session/session_context.hpp>

namespace muster {

/// The unresolved teleport calls of a previous link. Used only while a session applies its
/// snapshot.
class restored_calls {
 public:
  restored_calls() = default;

  /// Has the hub adopt each call in `state`: with its tracker if its request is still open, and
  /// otherwise without one, so that the player is released once the call fails. The calls' events
  /// must be replayed before any call is resumed.
  restored_calls(session_context& context, const snapshot& state, server_time server_clock);

  /// The state of a request's players when the previous link ended.
  struct request_progress {
    std::optional<teleport_params> params;  ///< Of the restored calls, with their deadline.
    std::vector<player_ref> in_flight;      ///< Sending again with `params` resumes their calls.
    std::vector<player_ref> failed;         ///< Their calls ended, but they are still present.
    std::vector<player_ref> unsent;
  };

  /// Classifies the present `players` of one request. `sent_players` are those for whom a teleport
  /// command was issued.
  [[nodiscard]] request_progress get_progress(const session_context& context,
                                              const tracker_id& tracker, const send_id& send,
                                              const std::vector<player_ref>& players,
                                              const std::vector<player_ref>& sent_players) const;

  [[nodiscard]] const std::map<player_ref, teleport_params>& get_params_by_player() const {
    return params_by_player_;
  }

 private:
  std::map<player_ref, teleport_params> params_by_player_;
};

}  // namespace muster
