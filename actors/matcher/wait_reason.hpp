#pragma once

#include <muster/actors/matcher/match_finder.hpp>

namespace muster {

/// The wait reason of a ticket whose queue has not finished indexing or searching.
wait_reason make_search_pending_reason();

/// Returns the work limit of one search for a wait reason. It allows a few tickets per seat.
std::size_t get_max_diagnosis_work(const compiled_rules& rules);

/// Returns the first rule that prevents `ticket`, which is in `pool`, from being matched. Runs a
/// few match searches under a small work limit. `is_pool_searched` is true if every change to the
/// pool has had its chance to activate `ticket`, so that the result of its last search still holds.
wait_reason get_wait_reason(const waiting_ticket& ticket, time_point now, bool is_pool_searched,
                            const compiled_rules& rules, ticket_pool& pool, match_finder& finder);

}  // namespace muster
