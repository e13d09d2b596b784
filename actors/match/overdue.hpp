#pragma once

// Decides when an absent player is overdue, which opens their seat for backfill.

#include <muster/actors/match/roster.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// Returns the time at which each absent player becomes overdue, and omits those who never do. The
/// time counts only once the host has confirmed that the player was still absent then.
user_map<time_point> get_overdue_times(const roster& match_roster, const match_rules& rules);

}  // namespace muster
