#pragma once

// The event history of a player or a match.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <muster/messages/ids.hpp>
#include <muster/messages/time.hpp>

namespace muster {

enum class timeline_event_kind : std::uint8_t {
  joined,
  left,
  searched,
  matched,
  search_ended,  ///< Without a match.
  /// A teleport call was issued.
  called,
  call_failed,
  departed,  ///< Left while a teleport was pending.
  /// The teleport failed and will not be retried.
  gave_up,
  stuck,
  requeued,
  handoff_failed,
  kicked,
  hosted,
  arrived,
  started,
  absent,
  match_ended,
};

inline std::string_view to_string(timeline_event_kind kind) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"joined", "left", "searched", "matched", "search_ended", "called", "call_failed", "departed",
       "gave_up", "stuck", "requeued", "handoff_failed", "kicked", "hosted", "arrived", "started",
       "absent", "match_ended"});
  return names.at(std::to_underlying(kind));
}

struct timeline_entry {
  time_point when;  ///< When the backend received the event.
  timeline_event_kind step{};
  std::optional<user_id> user;  ///< Empty for an event of the whole match.
  server_id server;
  match_id match;
  place_id place{};  ///< The target of a teleport call.
  int call = 0;      ///< The attempt number of a teleport call.
  std::string reason;
  std::string text;  ///< Untrusted text from the game.
};

using timeline_subject = std::variant<user_id, match_id>;

struct timeline {
  static constexpr std::size_t max_entries = 500;

  time_point since;                     ///< No entry after this time has been evicted.
  std::vector<timeline_entry> entries;  ///< The most recent entries, oldest first.
};

}  // namespace muster
