#include <muster/actors/session/event_slices.hpp>

#include <algorithm>
#include <random>

#include "tests/catch.hpp"

namespace muster {
namespace {

TEST_CASE("slices yield each new event of a report once, whichever events were rejected") {
  const unsigned seed = GENERATE(range(0U, 20U));
  std::mt19937 engine{seed};
  const std::size_t event_count = 1 + (engine() % 4'000);
  const std::size_t duplicate_count = engine() % event_count;
  constexpr std::uint64_t first = 100;

  report_events report{.first = first};
  std::vector<user_id> expected_users;
  for (std::size_t index = 0; index < event_count; ++index) {
    const user_id user{static_cast<std::int64_t>(index)};
    if (engine() % 20 < seed) {
      report.rejected_events.push_back({index});
      continue;
    }
    report.events.emplace_back(release_seat{user});
    if (index >= duplicate_count) expected_users.push_back(user);
  }

  std::vector<user_id> users;
  std::uint64_t applied_count = first - 1 + duplicate_count;
  while (applied_count < get_last_sequence_number(report)) {
    const std::vector<event> slice = take_next_slice(report, applied_count);
    CHECK(slice.size() <= 1'024);
    for (const event& next_event : slice) users.push_back(std::get<release_seat>(next_event).user);
  }
  CHECK(users == expected_users);
  CHECK(applied_count == first - 1 + event_count);
  CHECK(take_next_slice(report, applied_count).empty());
}

}  // namespace
}  // namespace muster
