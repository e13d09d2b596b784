#pragma once

#include <memory>

#include <muster/actors/runtime/runtime.hpp>
#include <muster/messages/interfaces.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// Spawns the actor that retries teleports and reports their outcomes to `listener`. The tracker is
/// attached to `hub` when this returns.
tracker_actor spawn_tracker(runtime& runtime, std::shared_ptr<const teleport_settings> settings,
                            hub_actor hub, send_listener listener);

}  // namespace muster
