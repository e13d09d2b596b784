#pragma once

#include <cstdint>

#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

/// Returns a small scenario whose faults, settings, queue rules and game behavior are derived from
/// `seed`. Each fault is disabled for many seeds, because a frequent fault masks interactions
/// between the others.
[[nodiscard]] scenario make_random_scenario(std::uint64_t seed);

}  // namespace muster::bench
