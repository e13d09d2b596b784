#pragma once

#include <muster/actors/universe.hpp>

namespace muster {

/// Spawns the actor that grants `user` to at most one ticket or seat at a time. `entry` is the
/// actor's registry entry, if it has one.
player_actor spawn_player(universe_ptr universe, user_id user, registry_entry entry = {},
                          bool is_studio = false);

}  // namespace muster
