#pragma once

#include <muster/actors/universe.hpp>

namespace muster {

/// Spawns the actor that owns the roster, admission and lifecycle of the match under one reserved
/// server id. `entry` is the actor's registry entry, if it has one.
destination_actor spawn_destination(universe_ptr universe, registry_entry entry = {});

}  // namespace muster
