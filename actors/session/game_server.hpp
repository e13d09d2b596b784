#pragma once

#include <muster/actors/universe.hpp>

namespace muster {

/// Spawns the actor that serves one game server's link requests: it numbers commands and events,
/// keeps the lease, and starts a session per link. `entry` is the actor's registry entry, if it has
/// one.
game_server_actor spawn_game_server(universe_ptr universe, registry_entry entry = {});

}  // namespace muster
