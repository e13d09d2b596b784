#include <muster/bench/connector/rate_limiter.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("a rate limiter allows an initial burst and at most its limit per minute") {
  rate_limiter limiter(60);
  const server_time start_time{1h};
  server_time now = start_time;
  int burst_count = 0;
  int first_minute_count = 0;
  for (; now < start_time + 1min; now += limiter.get_delay(now)) {
    limiter.record_request(now);
    ++first_minute_count;
    if (now == start_time) ++burst_count;
  }
  CHECK(burst_count == 15);
  CHECK(first_minute_count == 60);
}

}  // namespace
}  // namespace muster::bench
