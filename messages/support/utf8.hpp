#pragma once

#include <cstddef>
#include <string_view>

namespace muster {

/// Returns the longest prefix of `text` that has at most `max_bytes` and ends on a UTF-8 character
/// boundary.
[[nodiscard]] inline std::string_view truncate_utf8(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  const auto is_continuation_byte = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (max_bytes > 0 && is_continuation_byte(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

}  // namespace muster
