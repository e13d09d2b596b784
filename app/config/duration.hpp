#pragma once

// The syntax of durations in config files, in scenario files and on the command line.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include <muster/messages/time.hpp>

namespace muster {

/// Does not overflow, so that a range check can follow parsing.
using fractional_duration = std::chrono::duration<double, duration::period>;

/// Parses one or more numbers with units, largest unit first: "500ms", "1.5s", "1m30s" or "1d".
[[nodiscard]] std::optional<fractional_duration> parse_duration(std::string_view text);

/// Formats `value` in config syntax, without quotes.
[[nodiscard]] std::string format_duration(duration value);

}  // namespace muster
