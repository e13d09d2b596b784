#include <muster/bench/simulation/random_generator.hpp>

#include <set>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("a random latency has the given mean and stays between half and twice the mean") {
  random_generator generator(1);
  duration total_latency{};
  std::set<duration> samples;
  for (int i = 0; i < 10'000; ++i)
    total_latency += *samples.insert(generator.next_latency(1s)).first;
  CHECK(*samples.begin() >= 500ms);
  CHECK(*samples.rbegin() <= 2s);
  CHECK(std::chrono::abs(total_latency / 10'000 - 1s) < 20ms);
}

}  // namespace
}  // namespace muster::bench
