#include <muster/bench/load_test/backend_config.hpp>

#include <muster/app/config/config.hpp>
#include <muster/bench/simulation/scenario.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE(
    "the backend parses the bench's generated config into the settings that the checker uses") {
  const auto faults = GENERATE(fault_profile::none, fault_profile::storm);
  universe_settings expected =
      make_time_scaled_scenario({.faults = faults, .access_codes = true}).backend;
  if (faults == fault_profile::storm)
    expected.queues.front().match = {.overdue_after = 7s, .arrival_deadline = 40s};
  const universe_settings parsed =
      parse_config(format_backend_config(expected), "bench").universes.at(0);
  CHECK(parsed.teleports.deadline == expected.teleports.deadline);
  CHECK(parsed.handoff.arrival_deadline == expected.handoff.arrival_deadline);
  CHECK(parsed.handoff.access_codes);
  CHECK(parsed.queues.at(0).match == expected.queues.front().match);
  CHECK(format_backend_config(parsed) == format_backend_config(expected));
}

}  // namespace
}  // namespace muster::bench
