#pragma once

// Codecs for values whose structure the game defines. Private to wire/.

#include <cstddef>
#include <string>
#include <string_view>

#include <muster/messages/match.hpp>
#include <muster/messages/wire/json.hpp>

namespace muster::wire {

/// Parsing game data only to serialize it again would dominate the time of a large reply. This
/// writes a placeholder for the JSON `text`, which `expand_verbatim_json` replaces.
void write_verbatim_json(json::value& output, std::string_view text);
[[nodiscard]] std::string expand_verbatim_json(std::string document);

/// A JSON object, stored as serialized text. An empty object is stored as an empty string.
struct game_data_codec {
  std::size_t max_bytes = 0;

  void read(const json_cursor& input, std::string& text) const;
  static void write(json::value& output, const std::string& text);
};

/// Each attribute is a string, a number, a boolean or a list of them. All are stored as lists of
/// strings, so `3` and `"3"` are equal.
struct attributes_codec {
  static void read(const json_cursor& input, attributes& values);
  static void write(json::value& output, const attributes& values);
};

}  // namespace muster::wire
