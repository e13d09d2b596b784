#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include <muster/messages/ids.hpp>

namespace muster {

/// Luau's numbers are doubles, which would round a larger id.
inline constexpr std::int64_t max_place_id = (std::int64_t{1} << 53) - 1;

/// Returns `nullopt` unless all of `digits` is a decimal number from `min_id` to `max_place_id`.
[[nodiscard]] inline std::optional<place_id> parse_place_id(std::string_view digits,
                                                            std::int64_t min_id) {
  std::int64_t number = 0;
  const auto [number_end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || number_end != digits.end() || number < min_id ||
      number > max_place_id)
    return std::nullopt;
  return place_id{number};
}

}  // namespace muster
