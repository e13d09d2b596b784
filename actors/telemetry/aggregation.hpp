#pragma once

// Counts trace events, and merges the partial statistics and timelines of several actors.

#include <string_view>
#include <vector>

#include <muster/messages/trace_buffer.hpp>

namespace muster {

void count_trace_event(const trace_buffer::trace_event& packed_event, std::string_view reason,
                       universe_stats& totals);

/// Adds `parts` to `total`, which must already list every queue and drain. Each part has either all
/// drains, in the same order, or none.
universe_stats merge_universe_stats(universe_stats total, std::vector<universe_stats> parts);

timeline merge_timelines(std::vector<timeline> parts);

}  // namespace muster
