#pragma once

#include <functional>

#include <muster/actors/universe.hpp>

namespace muster {

/// Spawns the supervisor of one universe. It calls `publish` with the universe after loading it and
/// after each settings change, and with null when the universe stops.
supervisor_actor spawn_supervisor(runtime& actor_runtime, universe_settings settings,
                                  store_actor store, std::function<void(universe_ptr)> publish);

}  // namespace muster
