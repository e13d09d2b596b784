#pragma once

#include <span>

#include <muster/messages/time.hpp>

namespace muster::bench {

/// The player arrival rate at `start_offset` from the start of the run. The rate is interpolated
/// linearly between consecutive points.
struct ramp_point {
  duration start_offset{};
  double players_per_minute = 0;
};

/// Returns the number of players who arrive between the first and last points of `ramp`.
[[nodiscard]] double count_ramp_players(std::span<const ramp_point> ramp);

/// Returns the time by which `fraction` (0 to 1) of the players have arrived. Requires
/// `count_ramp_players(ramp) > 0`.
[[nodiscard]] duration get_time_at_fraction(std::span<const ramp_point> ramp, double fraction);

}  // namespace muster::bench
