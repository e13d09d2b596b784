#pragma once

// Conversions from a ticket to the matcher's input and to the seats of a stored match.

#include <vector>

#include <muster/actors/matcher/matcher.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster {

candidate make_candidate(const enqueue_ticket& ticket, ticket_key key);

/// Appends one seat on `team` to `seats` for each member of `ticket`.
void append_ticket_seats(const enqueue_ticket& ticket, int team, const match_proposal& proposal,
                         time_point now, std::vector<seat>& seats);

/// Returns the record of a new match, without its id and the fields that its claim sets.
match_record make_match_record(const queue_rules& rules, const match_proposal& proposal,
                               std::vector<seat> seats);

}  // namespace muster
