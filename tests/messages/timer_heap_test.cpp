#include <muster/messages/support/timer_heap.hpp>

#include <map>
#include <random>

#include "tests/catch.hpp"

namespace muster {
namespace {

using int_timer_heap = timer_heap<time_point, int>;

TEST_CASE("a timer_heap returns tasks in the same order as a sorted map") {
  std::mt19937 generator{GENERATE(1U, 2U, 3U)};
  int_timer_heap heap;
  std::map<std::pair<time_point, int>, timer_handle<time_point>> reference;
  std::vector<std::pair<int, timer_handle<time_point>>> added_timers;
  time_point now;
  bool matches_reference = true;

  // Cancels enough distant timers to trigger several compactions.
  for (int task = 1; task <= 10'000; ++task) {
    const time_point deadline =
        now - 1s + duration{1s} * (generator() % 64) * (generator() % 4 * 500) / 1'000;
    added_timers.emplace_back(task, reference[{deadline, task}] = heap.push(deadline, auto{task}));
    if (generator() % 8 > 0) {
      const auto [old_task, handle] =
          added_timers[added_timers.size() - 1 - generator() % std::min(task, 3)];
      matches_reference =
          matches_reference &&
          heap.cancel(handle) == (reference.erase({handle.deadline, old_task}) > 0 ? old_task : 0);
    }
    if (generator() % 8 > 0 || reference.empty()) continue;
    const auto earliest = reference.extract(reference.begin()).key();
    matches_reference = matches_reference && heap.get_next_deadline() == earliest.first &&
                        heap.pop_next() == earliest.second;
    now = std::max(now, earliest.first);
  }
  for (const auto& [key, handle] : reference)
    matches_reference =
        matches_reference && heap.get_next_deadline() == key.first && heap.pop_next() == key.second;
  CHECK(matches_reference);
  CHECK(heap.get_next_deadline() == never);
}

TEST_CASE("a stale timer handle does not cancel a later task that reuses its slot") {
  int_timer_heap heap;
  const auto stale_handle = heap.push(time_point{1s}, 1);
  SECTION("after its task has run") {
    REQUIRE(heap.get_next_deadline() == time_point{1s});
    heap.pop_next();
  }
  SECTION("after the heap was emptied") {
    CHECK(heap.extract_all().get_next_deadline() == time_point{1s});
    CHECK(heap.cancel(stale_handle) == 0);
  }
  heap.push(time_point{1s}, 2);
  CHECK(heap.cancel(stale_handle) == 0);
  REQUIRE(heap.get_next_deadline() == time_point{1s});
  CHECK(heap.pop_next() == 2);
}

}  // namespace
}  // namespace muster
