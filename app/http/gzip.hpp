#pragma once

#include <cstddef>
#include <expected>
#include <string>
#include <string_view>

namespace muster::http {

/// Decompresses the gzip members in `compressed`, or returns the reason why they are invalid. Stops
/// early once the result is longer than `max_bytes`, which the caller must check.
[[nodiscard]] std::expected<std::string, std::string> decompress_gzip(std::string_view compressed,
                                                                      std::size_t max_bytes);

}  // namespace muster::http
