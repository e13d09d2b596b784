#include <muster/actors/telemetry/trace_ring_buffer.hpp>

#include "tests/catch.hpp"

namespace muster::testing {
namespace {

void append_kick_event(trace_ring_buffer& ring_buffer, std::int64_t user, time_point timestamp) {
  trace_buffer buffer;
  buffer.events.push_back({.timestamp = timestamp,
                           .user = user_id{user},
                           .text = buffer.append_string("number " + std::to_string(user)),
                           .kind = timeline_event_kind::kicked});
  ring_buffer.append_events("east", buffer);
}

TEST_CASE(
    "a full ring buffer evicts its oldest events and reports the start of the retained range") {
  constexpr std::size_t capacity_bytes = 256'000;
  constexpr std::int64_t event_count = 10'000;
  trace_ring_buffer ring_buffer{capacity_bytes, {}};
  for (std::int64_t user = 1; user <= event_count; ++user)
    append_kick_event(ring_buffer, user, time_point{user * 1s});

  const std::int64_t evicted_count =
      ring_buffer.find_timeline(user_id{1}).since.time_since_epoch() / 1s;
  CHECK((event_count - evicted_count) * sizeof(trace_buffer::trace_event) < capacity_bytes);
  CHECK(event_count - evicted_count > 1'000);
  CHECK(ring_buffer.find_timeline(user_id{evicted_count}).entries.empty());
  const timeline_entry oldest_entry =
      ring_buffer.find_timeline(user_id{evicted_count + 1}).entries.at(0);
  CHECK(oldest_entry.server.text == "east");
  CHECK(oldest_entry.text == "number " + std::to_string(evicted_count + 1));
}

TEST_CASE("a timeline over the entry limit keeps its newest entries") {
  trace_ring_buffer ring_buffer{1'000'000, {}};
  for (int second = 1; second <= 600; ++second)
    append_kick_event(ring_buffer, 1, time_point{second * 1s});
  const timeline user_timeline = ring_buffer.find_timeline(user_id{1});
  CHECK(user_timeline.entries.size() == timeline::max_entries);
  CHECK(user_timeline.entries.back().when == time_point{600s});
}

TEST_CASE("a ring buffer with zero capacity keeps nothing") {
  trace_ring_buffer ring_buffer{0, {}};
  append_kick_event(ring_buffer, 1, time_point{1s});
  CHECK(ring_buffer.find_timeline(user_id{1}).entries.empty());
}

}  // namespace
}  // namespace muster::testing
