#pragma once

// Every seat has a copy of its search's attributes, so their size is limited per roster.

#include <cstddef>
#include <optional>
#include <string>

#include <muster/messages/match.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// Returns the length of the names and values, plus a fixed overhead for each.
[[nodiscard]] std::size_t get_attribute_bytes(const attributes& values);

/// Returns the error message if a full match of `rules` could not hold `values` in every seat.
[[nodiscard]] std::optional<std::string> check_attribute_bytes(const attributes& values,
                                                               const queue_rules& rules);

}  // namespace muster
