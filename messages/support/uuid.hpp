#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <muster/messages/support/small_string.hpp>

namespace muster {

/// Formats `random_bits` as a version 4 UUID, in the format of Roblox's `GenerateGUID(false)`.
inline small_string make_uuid(std::array<std::uint64_t, 2> random_bits) {
  constexpr std::string_view hex_digits = "0123456789ABCDEF";
  auto text = std::to_array("xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx");
  std::size_t digit_count = 0;
  for (char& character : text) {
    if (character != 'x') continue;
    std::uint64_t& word = random_bits[digit_count++ / 16];
    character = hex_digits[word % 16];
    word /= 16;
  }
  return std::string_view{text.data(), text.size() - 1};
}

}  // namespace muster
