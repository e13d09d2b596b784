#pragma once

#include <muster/actors/universe.hpp>

namespace muster {

/// Each function queries the actors of `universe` and merges their partial results into `result`.
/// `result` stays unset unless every actor replies.
void query_stats(const universe& universe, result_slot<universe_stats> result);
void query_timeline(const universe& universe, const timeline_subject& subject,
                    result_slot<timeline> result);

}  // namespace muster
