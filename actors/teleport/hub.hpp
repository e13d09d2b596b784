#pragma once

#include <muster/actors/runtime/runtime.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster {

/// Spawns the actor that allows at most one unresolved teleport per player on a server, and makes
/// all teleport calls on `engine`.
hub_actor spawn_hub(runtime& runtime, engine_actor engine);

}  // namespace muster
