#pragma once

// The protocol's string for each enum value, for logs and statistics.

#include <string_view>

#include <muster/messages/commands.hpp>

namespace muster::wire {

[[nodiscard]] std::string_view to_string(ticket_outcome outcome);
[[nodiscard]] std::string_view to_string(ticket_reason reason);
[[nodiscard]] std::string_view to_string(wait_reason_kind kind);
[[nodiscard]] std::string_view to_string(teleport_result result);
[[nodiscard]] std::string_view to_string(failure_reason reason);
[[nodiscard]] std::string_view to_string(absence_reason reason);
[[nodiscard]] std::string_view to_string(end_reason reason);

}  // namespace muster::wire
