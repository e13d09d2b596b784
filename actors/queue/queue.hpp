#pragma once

#include <muster/actors/universe.hpp>

namespace muster {

/// Spawns the actor that matches the tickets of one queue and matchmaking type.
queue_actor spawn_queue(universe_ptr universe, queue_rules rules, matchmaking_type type);

}  // namespace muster
