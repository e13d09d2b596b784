#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <muster/messages/match.hpp>
#include <muster/messages/settings.hpp>

namespace muster::bench {

/// The unreleased seats of one ticket in a match.
struct seated_party {
  std::vector<const seat*> seats;
  bool is_new = true;  ///< The party was seated in the commit being checked.
};

/// Returns a description of the first rule of `queue` that the new `parties` violate, with the
/// rules relaxed for `wait_time`, or `std::nullopt`. Minimum sizes apply only if `is_new_match`.
[[nodiscard]] std::optional<std::string> find_rule_violation(const queue_rules& queue,
                                                             const attributes& picks,
                                                             std::span<const seated_party> parties,
                                                             duration wait_time, bool is_new_match);

}  // namespace muster::bench
