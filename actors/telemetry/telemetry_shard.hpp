#pragma once

#include <cstddef>

#include <muster/actors/runtime/runtime.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster {

/// Spawns the actor that keeps counters, server tables and timelines in memory for a subset of a
/// universe's servers. `timeline_bytes` bounds the size of its timeline buffer.
telemetry_actor spawn_telemetry_shard(runtime& runtime, universe_id universe,
                                      std::size_t timeline_bytes);

}  // namespace muster
