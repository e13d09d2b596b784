#pragma once

#include <muster/actors/universe.hpp>
#include <muster/messages/link.hpp>

namespace muster {

/// Spawns the session actor for one link, with its hub and trackers, from the server's snapshot
/// `state`. `server_clock` is the game server's clock when it took the snapshot. `link` is null for
/// an engine in this process, which needs no ping.
session_actor spawn_session(universe_ptr universe, engine_actor engine, server_info server,
                            snapshot state, server_time server_clock, game_server_actor link = {});

}  // namespace muster
