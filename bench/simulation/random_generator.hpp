#pragma once

#include <cstdint>
#include <random>

#include <muster/messages/support/invariant.hpp>
#include <muster/messages/support/small_string.hpp>
#include <muster/messages/time.hpp>

namespace muster::bench {

/// Seeded random number generator. The C++ standard specifies the output of `std::mt19937_64` but
/// not that of the distributions, so this class uses its own exact arithmetic and a seed gives the
/// same values on every platform.
class random_generator {
 public:
  explicit random_generator(std::uint64_t seed) : engine_(seed) {}

  /// Returns an integer from 0 to `bound` - 1. `bound` must be positive.
  std::uint64_t next_below(std::uint64_t bound) {
    check_invariant(bound > 0, "bound is positive");
    return engine_() % bound;
  }
  bool next_bool(double probability);

  /// Returns a uniformly distributed duration from zero to `max_duration`, inclusive.
  duration next_duration(duration max_duration);
  /// Returns a latency from `mean / 2` to `2 * mean`, skewed toward short values.
  duration next_latency(duration mean);
  /// Returns a delay of at most `max_duration`. The distribution is roughly logarithmic
  /// (milliseconds are about as likely as seconds), so that narrow race windows are hit.
  duration next_logarithmic_delay(duration max_duration);

  /// Returns a UUID in the format of Roblox's `GenerateGUID(false)`.
  small_string next_uuid();

 private:
  std::mt19937_64 engine_;
};

}  // namespace muster::bench
