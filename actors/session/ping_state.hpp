#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <muster/messages/link.hpp>

namespace muster {

/// Decides when a link has answered a ping: a later poll has acknowledged the ping's command, and
/// every event that the connector was sending at that time has been applied. It compares sequence
/// numbers rather than clocks, so that a delayed request proves nothing.
class ping_state {
 public:
  /// Replaces any unanswered ping. `command_number` is the sequence number to be acknowledged.
  void start_ping(time_point as_of, std::uint64_t command_number) {
    as_of_ = as_of;
    command_number_ = command_number;
    due_events_.reset();
  }

  void record_poll(const poll_commands& poll) {
    if (as_of_ && poll.ack >= command_number_)
      due_events_ = std::min(poll.due_events, due_events_.value_or(poll.due_events));
  }

  /// Returns the ping's `as_of` once, when it is answered.
  std::optional<time_point> take_answer(std::uint64_t applied_event_count) {
    if (!due_events_ || applied_event_count < *due_events_) return std::nullopt;
    due_events_.reset();
    return std::exchange(as_of_, std::nullopt);
  }

 private:
  std::optional<time_point> as_of_;
  std::uint64_t command_number_ = 0;
  std::optional<std::uint64_t> due_events_;  ///< Set once the command is acknowledged.
};

}  // namespace muster
