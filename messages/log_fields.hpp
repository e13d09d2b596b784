#pragma once

// A log message may end in key-value fields, as in `stuck player=156`. An invisible separator
// precedes each key, so that Muster's log formatters can quote the values or emit them as JSON
// members.

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>

namespace muster {

inline constexpr std::string_view log_field_separator = " \x1f";

/// Appends `name=value` to `message`, unless `value` is empty. Control characters become spaces, so
/// that a value cannot start a new log line in any format.
inline void add_log_field(std::string& message, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  message.append(log_field_separator).append(name).push_back('=');
  std::ranges::replace_copy_if(
      value, std::back_inserter(message), [](unsigned char byte) { return byte < ' '; }, ' ');
}

}  // namespace muster
