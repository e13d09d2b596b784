#include <muster/bench/simulation/random_generator.hpp>

#include <muster/messages/support/uuid.hpp>

namespace muster::bench {

bool random_generator::next_bool(double probability) {
  return probability > 0 && static_cast<double>(engine_() >> 11U) < probability * 0x1p53;
}

duration random_generator::next_duration(duration max_duration) {
  return duration{static_cast<duration::rep>(next_below(max_duration.count() + 1))};
}

duration random_generator::next_latency(duration mean) {
  // For u uniform in [0, 1], 1/2 + 3/2 u² averages 1.
  constexpr duration::rep step_count = 1'024;
  const auto u = static_cast<duration::rep>(next_below(step_count + 1));
  return mean / 2 + mean * (3 * u * u) / (2 * step_count * step_count);
}

duration random_generator::next_logarithmic_delay(duration max_duration) {
  return next_duration(max_duration / (1U << next_below(9)));
}

small_string random_generator::next_uuid() {
  return make_uuid({engine_(), engine_()});
}

}  // namespace muster::bench
