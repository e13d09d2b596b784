#include <muster/app/api/lag_monitor.hpp>

#include <boost/asio/io_context.hpp>

#include "tests/catch.hpp"

namespace muster::testing {

TEST_CASE("each lag sample waits for the slowest thread, so that no lag is reported twice") {
  int sample_count = 0;
  boost::asio::io_context fast_context;
  boost::asio::io_context slow_context;
  api::start_lag_monitor({&fast_context, &slow_context}, [&](duration) { ++sample_count; });
  for (int expected_count = 0; expected_count < 2; ++expected_count) {
    fast_context.restart();
    REQUIRE(fast_context.run_one() == 1);
    CHECK(sample_count == expected_count);
    REQUIRE(slow_context.run_one() == 1);
    CHECK(sample_count == expected_count + 1);
  }
}

}  // namespace muster::testing
