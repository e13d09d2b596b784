#pragma once

#include <functional>
#include <span>
#include <vector>

#include <muster/actors/matcher/matcher.hpp>

namespace muster {

/// Selects matches from a queue's `waiting_tickets`, which are sorted oldest first. Each returned
/// proposal must have one list of ticket keys per team of the queue. The function runs on the
/// backend's threads and must not block.
using match_function = std::function<std::vector<match_proposal>(
    std::span<const candidate> waiting_tickets, time_point now)>;

/// Adapts `select_matches` for use as `queue_rules::make_matcher`. The function is called after
/// tickets are added, and once per second while any ticket waits. It receives no backfill requests.
/// A proposal that does not fit the queue's teams, or that names a ticket that is not waiting, is
/// logged and discarded.
matcher_factory make_matcher_factory(match_function select_matches);

}  // namespace muster
