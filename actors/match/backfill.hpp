#pragma once

// Backfill rules: which seats of a queued match are offered to other players, and when.

#include <optional>
#include <vector>

#include <muster/actors/match/roster.hpp>
#include <muster/messages/backfill_request.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// Returns true if the match's current phase and seat policy allow backfill.
bool accepts_backfill(const match_record& match, const queue_rules& rules);

/// Returns the time from which a replacement cannot be expected before the arrival deadline, or
/// `never`.
time_point get_backfill_deadline(const roster& match_roster);

/// Returns the open seats, including those of players who were overdue at `confirmed_at`, or
/// nullopt if there are none.
std::optional<backfill_request> make_backfill_request(const roster& match_roster,
                                                      const queue_rules& rules,
                                                      time_point confirmed_at);

/// Returns the overdue players who lose their seats to `new_seats`. `new_seats` must fit `request`,
/// the match's current backfill request.
std::vector<user_id> find_displaced_players(const std::vector<seat>& new_seats,
                                            const backfill_request& request,
                                            const team_roles& roles);

}  // namespace muster
