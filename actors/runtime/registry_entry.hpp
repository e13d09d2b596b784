#pragma once

// What a member of a `sharded_registry` knows of its shard, and the messages that it sends there.

#include <cstdint>

#include <muster/messages/support/small_string.hpp>
#include <muster/messages/typed_actor.hpp>

namespace muster {

/// Tells a registry shard that a member is idle and may be stopped.
struct member_idle {
  small_string key;
  caf::actor_id member = 0;
  /// The number of messages from the shard that the member has handled.
  std::uint64_t handled = 0;
};

/// Tells a registry shard that a member terminated with a failure.
struct member_failed {
  small_string key;
  caf::actor_id member = 0;
};

using registry_shard = actor_of<struct routed_message, member_idle, member_failed>;

/// An actor's shard and key in a `sharded_registry`. Empty for an actor outside any registry.
struct registry_entry {
  registry_shard shard;
  small_string key;
};

}  // namespace muster
