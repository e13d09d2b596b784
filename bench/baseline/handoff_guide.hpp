#pragma once

// The limits, delays and roster key of the published match handoff guide, which the baseline
// strategy (`--strategy recipe`) models.

#include <string>

#include <muster/messages/time.hpp>

namespace muster::bench::baseline::handoff_guide {

/// Applies separately to claims, thrown calls and failure events.
inline constexpr int max_attempts = 4;
inline constexpr int max_requeues = 3;  ///< Per player, until the player leaves the server.
inline constexpr int max_roster_reads = 3;
inline constexpr duration failure_retry_delay = 1s;
inline constexpr duration flood_retry_delay = 15s;
inline constexpr duration match_retention = 600s;
inline constexpr duration claim_lifetime = 900s;

/// Returns 2, 4 and 8 s for attempts 1, 2 and 3.
constexpr duration get_backoff_delay(int attempt) {
  return 1s * (1 << attempt);
}

inline std::string make_roster_key(const std::string& private_server_id) {
  return "roster:" + private_server_id;
}

}  // namespace muster::bench::baseline::handoff_guide
