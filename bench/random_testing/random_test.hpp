#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include <muster/bench/checker/violation_log.hpp>
#include <muster/bench/random_testing/coverage_points.hpp>

namespace muster::bench {

struct random_test_options {
  std::uint64_t first_seed = 1;
  std::size_t seed_count = 1;
  std::size_t thread_count = 1;  ///< Does not affect the result.
};

/// Aggregated result of `muster bench --campaign`.
struct random_test_result {
  std::size_t seed_count = 0;
  std::size_t player_count = 0;
  std::size_t match_count = 0;
  /// Number of seeds that were run twice to check determinism.
  std::size_t rerun_count = 0;
  coverage_counts hit_counts{};
  std::map<std::uint64_t, violation> failures;     ///< The earliest violation of each failed seed.
  std::set<std::uint64_t> nondeterministic_seeds;  ///< Their rerun had a different trace hash.

  /// Returns the names of the coverage points that no seed reached. Empty if `seed_count` is less
  /// than `min_seeds_for_full_coverage`.
  [[nodiscard]] std::vector<std::string_view> get_missed_coverage_points() const;
  [[nodiscard]] bool has_passed() const;
};

/// A run of at least this many seeds fails unless it reaches every coverage point.
inline constexpr std::size_t min_seeds_for_full_coverage = 300;

/// Runs `make_random_scenario(seed)` in virtual time for each seed, and reruns every twentieth seed
/// to check determinism. `on_progress` is called after each seed, on any worker thread, but never
/// concurrently.
[[nodiscard]] random_test_result run_random_tests(
    const random_test_options& options,
    const std::function<void(const random_test_result&)>& on_progress = {});

}  // namespace muster::bench
