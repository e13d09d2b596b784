#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <muster/bench/cost/metered_backend.hpp>

namespace muster::bench {

/// A seeded series of legal requests that is meant to be expensive.
struct cost_workload {
  std::string_view name;
  /// With `percent` at 100, counts of players and events are at their limits.
  cost_totals (*run)(std::uint64_t seed, std::size_t percent);
};

std::span<const cost_workload> get_cost_workloads();

}  // namespace muster::bench
