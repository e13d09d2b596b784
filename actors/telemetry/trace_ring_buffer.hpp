#pragma once

#include <cstddef>
#include <deque>
#include <string_view>

#include <muster/messages/trace_buffer.hpp>

namespace muster {

/// Keeps the newest trace events that fit in `capacity_bytes`. There is no index, because writes
/// are continuous and reads happen only on an operator's request.
class trace_ring_buffer {
 public:
  trace_ring_buffer(std::size_t capacity_bytes, time_point now);

  void append_events(std::string_view server, const trace_buffer& batch);
  [[nodiscard]] timeline find_timeline(const timeline_subject& subject) const;

 private:
  void rotate_chunk();

  std::size_t max_chunks_;
  std::deque<trace_buffer> chunks_;
  time_point complete_since_;
};

}  // namespace muster
