#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include <muster/actors/matcher/compiled_rules.hpp>

namespace muster {

/// Limits on each pass besides its `work_limit`, for a caller that must bound its latency. Indexing
/// a large pool at once is faster, so by default there are none.
struct pass_limits {
  std::size_t max_indexing_work = std::numeric_limits<std::size_t>::max();
  /// A pass ends with the match that reaches this count.
  std::size_t max_matched_players = std::numeric_limits<std::size_t>::max();
};

/// Creates the built-in matcher. Any number of matchers can share `rules`.
std::unique_ptr<matcher> make_oldest_first_matcher(std::shared_ptr<const compiled_rules> rules,
                                                   const pass_limits& per_pass_limits);

}  // namespace muster
