#pragma once

// The telemetry that a game server's link reports to its telemetry shard.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/stats.hpp>

namespace muster {

/// A packed batch of timeline entries: fixed-size events whose strings share one `string_pool`.
struct trace_buffer {
  struct string_range {
    std::uint32_t offset : 24 = 0;
    std::uint32_t size : 8 = 0;
  };

  struct trace_event {
    time_point timestamp;
    user_id user{};
    place_id place{};
    string_range server;
    string_range match;
    string_range reason;
    string_range text;
    std::chrono::duration<std::uint32_t, std::milli> departure_latency{};  ///< From the first call.
    std::uint16_t call_number = 0;
    timeline_event_kind kind{};
    bool is_first = false;  ///< The first call of a handoff, or the first player of a match start.

    [[nodiscard]] bool has_user() const {
      return kind != timeline_event_kind::hosted && kind != timeline_event_kind::match_ended;
    }
  };

  /// Appends at most 255 bytes of `value`. Returns an empty range once the pool exceeds the 24-bit
  /// offset range.
  string_range append_string(std::string_view value) {
    value = value.substr(0, 0xFF);
    if (value.empty() || string_pool.size() > 0xFF'FFFF) return {};
    const string_range range{static_cast<std::uint32_t>(string_pool.size()),
                             static_cast<std::uint32_t>(value.size())};
    string_pool += value;
    return range;
  }

  [[nodiscard]] std::string_view get_string(string_range range) const {
    return std::string_view{string_pool}.substr(range.offset, range.size);
  }

  [[nodiscard]] timeline_entry unpack_event(const trace_event& packed) const {
    return {.when = packed.timestamp,
            .step = packed.kind,
            .user = packed.has_user() ? std::optional{packed.user} : std::nullopt,
            .server = {std::string{get_string(packed.server)}},
            .match = {std::string{get_string(packed.match)}},
            .place = packed.place,
            .call = packed.call_number,
            .reason = std::string{get_string(packed.reason)},
            .text = std::string{get_string(packed.text)}};
  }

  std::vector<trace_event> events;
  std::string string_pool;
};

/// A server's slowly changing metadata.
struct server_summary {
  server_id id;
  place_id place{};
  std::string version;
  bool is_reserved = false;
  time_point linked_at;
  std::optional<match_row> match;
  std::vector<stuck_player> stuck_players;
};

/// The events on a server since its previous report, without duplicates.
struct server_report {
  std::uint64_t reporter_id = 0;
  std::shared_ptr<const server_summary> summary;
  std::size_t player_count = 0;
  std::size_t links_opened = 0;
  bool is_final = false;  ///< The server has disconnected.
  trace_buffer trace;     ///< Its events leave `server` empty.
};

}  // namespace muster
