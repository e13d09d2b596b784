#include <muster/actors/telemetry/trace_ring_buffer.hpp>

#include <algorithm>

namespace muster {
namespace {

constexpr std::size_t events_per_chunk = 512;
constexpr std::size_t text_bytes_per_chunk = 32'768 - 1;  // Minus the null terminator.
constexpr std::size_t bytes_per_chunk =
    events_per_chunk * sizeof(trace_buffer::trace_event) + text_bytes_per_chunk + 1;
constexpr std::size_t max_text_bytes_per_event = 1'024;

bool is_chunk_full(const trace_buffer& chunk) {
  return chunk.events.size() == events_per_chunk ||
         chunk.string_pool.size() + max_text_bytes_per_event > text_bytes_per_chunk;
}

}  // namespace

trace_ring_buffer::trace_ring_buffer(std::size_t capacity_bytes, time_point now)
    : max_chunks_(capacity_bytes / bytes_per_chunk), complete_since_(now) {}

void trace_ring_buffer::append_events(std::string_view server, const trace_buffer& batch) {
  trace_buffer::string_range server_range;
  for (trace_buffer::trace_event packed_event : batch.events) {
    if (max_chunks_ == 0) {
      complete_since_ = packed_event.timestamp;
      continue;
    }
    if (chunks_.empty() || is_chunk_full(chunks_.back())) {
      rotate_chunk();
      server_range = {};
    }
    trace_buffer& chunk = chunks_.back();
    if (server_range.size == 0) server_range = chunk.append_string(server);
    packed_event.server = server_range;
    packed_event.match = chunk.append_string(batch.get_string(packed_event.match));
    packed_event.reason = chunk.append_string(batch.get_string(packed_event.reason));
    packed_event.text = chunk.append_string(batch.get_string(packed_event.text));
    chunk.events.push_back(packed_event);
  }
}

void trace_ring_buffer::rotate_chunk() {
  trace_buffer chunk;
  if (chunks_.size() == max_chunks_) {
    chunk = std::move(chunks_.front());
    chunks_.pop_front();
    complete_since_ = std::max(complete_since_, chunk.events.back().timestamp);
    chunk.events.clear();
    chunk.string_pool.clear();
  }
  chunk.events.reserve(events_per_chunk);
  chunk.string_pool.reserve(text_bytes_per_chunk);
  chunks_.push_back(std::move(chunk));
}

timeline trace_ring_buffer::find_timeline(const timeline_subject& subject) const {
  const auto* player = std::get_if<user_id>(&subject);
  // A player's timeline also includes the end of each match at which the player arrived.
  std::string_view match;
  if (player == nullptr) match = std::get<match_id>(subject).text;
  std::deque<std::pair<const trace_buffer*, const trace_buffer::trace_event*>> matching_events;
  for (const trace_buffer& chunk : chunks_) {
    for (const trace_buffer::trace_event& packed_event : chunk.events) {
      if (player != nullptr && packed_event.has_user()) {
        if (packed_event.user != *player) continue;
        if (packed_event.kind == timeline_event_kind::arrived)
          match = chunk.get_string(packed_event.match);
      } else if (match.empty() || chunk.get_string(packed_event.match) != match) {
        continue;
      }
      matching_events.emplace_back(&chunk, &packed_event);
      if (matching_events.size() > timeline::max_entries) matching_events.pop_front();
    }
  }
  timeline result{complete_since_};
  for (const auto& [chunk, packed_event] : matching_events)
    result.entries.push_back(chunk->unpack_event(*packed_event));
  return result;
}

}  // namespace muster
