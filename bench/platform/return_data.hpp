#pragma once

// The teleport data that tells a lobby why a player has come back from a match server.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <muster/messages/match.hpp>

namespace muster::bench {

/// Indexed by `return_reason`. A connector has its own copy of these names, so they are not taken
/// from the backend's codec.
inline constexpr auto return_reason_names = std::to_array<std::string_view>(
    {"finished", "aborted", "interrupted", "replaced", "released", "wrong_server", "no_seat"});
static_assert(return_reason_names.size() == std::to_underlying(return_reason::no_seat) + 1);

[[nodiscard]] std::string format_return_data(return_reason reason);

/// Returns `std::nullopt` unless `teleport_data` contains a known reason.
[[nodiscard]] std::optional<return_reason> parse_return_reason(std::string_view teleport_data);

}  // namespace muster::bench
