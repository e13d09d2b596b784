#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace muster::bench {

/// Why a player left the game for good, if that was before they played a match.
enum class exit_reason {
  quit,          ///< At random, whatever the strategy does.
  expired,       ///< Their ticket reached its time to live.
  overloaded,    ///< The backend shed their search.
  gave_up,       ///< They were back in a lobby after their last attempt.
  portal,        ///< They took a portal during their last attempt.
  disconnected,  ///< They were kicked, or lost their server or connection, in their last attempt.
  unfinished,    ///< They had not left when the run stalled.
};

/// The keys of `never_played_by_reason` in `--json` output, indexed by `exit_reason`.
inline constexpr auto exit_reason_names = std::to_array<std::string_view>(
    {"quit", "expired", "overloaded", "gave_up", "portal", "disconnected", "unfinished"});
static_assert(exit_reason_names.size() == std::to_underlying(exit_reason::unfinished) + 1);

}  // namespace muster::bench
