#pragma once

#include <any>

#include <muster/actors/runtime/sharded_registry.hpp>
#include <muster/actors/testing/inbox.hpp>

namespace muster::testing {

/// An inbox with an actor address. A message is queued as soon as it is sent, and a `notify` is
/// queued as the notification that it carries. A probe does not count as a running actor.
class untyped_probe : public inbox {
 public:
  untyped_probe(const untyped_probe&) = delete;
  untyped_probe& operator=(const untyped_probe&) = delete;
  virtual ~untyped_probe() { end(); }

  /// Terminates the probe's actor: monitors are notified, and later messages are dropped.
  void end();

 protected:
  /// Returns an empty `std::any` if the message is not part of the probe's interface.
  using unpack_function = std::any (*)(const caf::message&);

  untyped_probe(simulated_runtime& test_runtime, unpack_function unpack);

  template <class Handle>
  [[nodiscard]] Handle get_handle() const {
    return caf::actor_cast<Handle>(actor_);
  }

  /// Called with each message before it is queued in the inbox.
  virtual void on_receipt(std::any&) {}

 private:
  void receive_message(const caf::message& content, std::string recipient_key);

  unpack_function unpack_;
  caf::strong_actor_ptr actor_;
};

/// A test double for an actor with `Interface`, or for a whole registry of such actors.
template <class Interface>
class probe;

template <class... Messages>
class probe<caf::typed_actor<message_signature<Messages>...>> : public untyped_probe {
 public:
  using interface = actor_of<Messages...>;

  explicit probe(simulated_runtime& test_runtime) : untyped_probe(test_runtime, unpack_message) {}

  [[nodiscard]] interface handle() const { return get_handle<interface>(); }

  template <class Key>
  [[nodiscard]] sharded_registry<Key, interface> make_registry() const {
    return {{get_handle<registry_shard>()}};
  }

  /// Removes and returns the oldest `Message` that was sent to the registry member with `key`.
  template <class Message, class Key>
  Message take_for(const Key& key, const source_location& location = BOOST_CURRENT_LOCATION) {
    return std::any_cast<Message>(
        take_oldest({typeid(Message), to_registry_key(key)}, duration::zero(), location));
  }

 private:
  static std::any unpack_message(const caf::message& content) {
    std::any message;
    ((content.match_elements<Messages>() ? void(message = content.get_as<Messages>(0)) : void()),
     ...);
    return message;
  }
};

}  // namespace muster::testing
