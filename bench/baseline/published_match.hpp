#pragma once

#include <string>
#include <vector>

#include <muster/bench/simulation/scheduler.hpp>
#include <muster/messages/ids.hpp>

namespace muster::bench::baseline {

/// A match as a matchmaker publishes it. The same value is stored as the roster for the match
/// server.
struct published_match {
  match_id id;
  std::string queue;  ///< Empty if an external matchmaker formed the match.
  std::vector<std::vector<user_id>> teams;
  int min_team_size = 1;  ///< Required to start; used only if `queue` is empty.
  /// When the roster was stored. Real servers do not have clocks this well synchronized.
  simulation_time claim_time;
};

}  // namespace muster::bench::baseline
