#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <muster/actors/runtime/actor.hpp>
#include <muster/messages/ids.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {

/// An envelope that a shard forwards to the registry member with `key`.
struct routed_message {
  small_string key;
  caf::message content;
};

using member_spawner = std::function<caf::strong_actor_ptr(registry_entry)>;

/// What a shard does when one of its members terminates with a failure.
enum class member_failure_policy {
  respawn,  ///< The next message for the key spawns a new member.
  fail,     ///< Other actors depended on the member's state, so the shard fails too.
};

registry_shard spawn_registry_shard(runtime& actor_runtime, member_spawner spawn_member,
                                    member_failure_policy policy);

template <class Tag>
const small_string& to_registry_key(const string_id<Tag>& id) {
  return id.text;
}

inline small_string to_registry_key(user_id user) {
  return std::to_string(std::to_underlying(user));
}

/// Maps keys to actors. A member is spawned by its first message and stopped when it is idle, and
/// no message is lost in between. Keys are hashed to shards, so that no single actor routes all
/// traffic.
template <class Key, class Handle>
struct sharded_registry {
  std::vector<registry_shard> shards;

  template <class Message>
    requires accepts_message<Handle, std::decay_t<Message>>
  void tell(const Key& key, Message&& message) const {
    check_invariant(!shards.empty(), "the registry has a shard");
    // Copy the key before moving `message`, because `key` may refer to a member of `message`.
    routed_message envelope{to_registry_key(key)};
    envelope.content = caf::make_message(std::forward<Message>(message));
    const auto& shard = shards[hash_value(envelope.key) % shards.size()];
    muster::tell(shard, std::move(envelope));
  }
};

}  // namespace muster
