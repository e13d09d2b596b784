#pragma once

#include <memory>

#include <muster/actors/runtime/runtime.hpp>
#include <muster/actors/store/storage.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster {

/// Spawns the actor that runs all loads and writes on `database`, and commits writes in groups.
store_actor spawn_store(runtime& runtime, std::shared_ptr<storage> database);

}  // namespace muster
