#pragma once

#include <span>

#include <muster/actors/matcher/nearest_ticket_scan.hpp>

namespace muster {

/// Returns the teams of `match` and each player's role. Older tickets get their preferred roles
/// first.
match_proposal make_match_proposal(std::span<const party> match, const match_format& format,
                                   const ticket_pool& pool, const compiled_rules& rules);

/// Returns the attribute values for `match`: the values of `partition`, plus the value requested by
/// the most players for each attribute rule that was dropped.
attributes select_picks(std::span<const party> match, const attribute_partition& partition,
                        const ticket_pool& pool, const compiled_rules& rules);

}  // namespace muster
