#include <muster/app/config/duration.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>

#include <fmt/format.h>

namespace muster {
namespace {

struct time_unit {
  std::string_view symbol;
  duration length;
};

constexpr std::array<time_unit, 5> time_units{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

/// Removes and returns the longest prefix of `text` that consists of `characters`, and removes the
/// spaces after it.
std::string_view consume_token(std::string_view& text, std::string_view characters) {
  const std::string_view token = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', token.size())));
  return token;
}

}  // namespace

std::optional<fractional_duration> parse_duration(std::string_view text) {
  if (text.empty()) return std::nullopt;
  fractional_duration total{};
  const auto* unit = time_units.begin();
  while (!text.empty()) {
    const std::string_view number = consume_token(text, "0123456789.");
    double count = 0;
    const auto [number_end, error] = std::from_chars(number.begin(), number.end(), count);
    // Searching only the smaller units rejects "1m30m", which is probably a typo.
    unit =
        std::ranges::find(unit, time_units.end(), consume_token(text, "dhms"), &time_unit::symbol);
    if (error != std::errc{} || number_end != number.end() || unit == time_units.end())
      return std::nullopt;
    total += count * unit->length;
    ++unit;
  }
  return total;
}

std::string format_duration(duration value) {
  // Limits are documented in hours, so days are not used.
  for (const time_unit& unit : time_units | std::views::drop(1))
    if (value >= unit.length && value % unit.length == 0s)
      return std::format("{}{}", value / unit.length, unit.symbol);
  return fmt::format("{}s", std::chrono::duration<double>{value}.count());
}

}  // namespace muster
