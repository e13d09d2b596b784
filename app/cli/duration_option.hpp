#pragma once

#include <chrono>
#include <cmath>
#include <format>
#include <string>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/case_conv.hpp>

#include <muster/app/config/duration.hpp>

namespace muster::cli {

/// Returns a transform that converts a duration such as `1m30s` to a count of seconds, from `min`
/// to `max`. A number without a unit is rejected unless there is a `default_unit`.
inline CLI::Validator make_seconds_transform(std::chrono::seconds min, std::chrono::seconds max,
                                             const std::string& default_unit = "") {
  const auto convert_to_seconds = [=](std::string& text) -> std::string {
    boost::to_lower(text);
    const bool has_unit = text.find_first_not_of("0123456789") != std::string::npos;
    const auto value = parse_duration(has_unit ? text : text + default_unit);
    if (!value) return "must be a duration with units, such as 30s, 1h30m or 7d";
    const auto rounded_value = std::chrono::duration<double>{std::round(*value / 1s)};
    if (*value < min || *value > max || std::chrono::abs(*value - rounded_value) >= 1us)
      return std::format("must be a whole number of seconds from {} to {}", format_duration(min),
                         format_duration(max));
    text = std::format("{:.0f}", rounded_value.count());
    return {};
  };
  return {convert_to_seconds, ""};
}

}  // namespace muster::cli
