#pragma once

// Maps Muster's messages and actor interfaces onto CAF 0.17.

#include <type_traits>

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>

namespace muster {

/// Marks this namespace's types as in-process messages. Never defined: only argument-dependent
/// lookup uses it. Declare it in another namespace to send that namespace's types too.
template <class T>
void stays_in_process(const T*);

/// The handle of an actor that accepts `Messages`. No message has a CAF reply: a response is a
/// separate message, sent to a handle that the request contains.
template <class... Messages>
using actor_of = caf::typed_actor<caf::reacts_to<Messages>...>;

template <class Handle, class Signature>
inline constexpr bool has_signature = false;

template <class... Signatures, class Signature>
inline constexpr bool has_signature<caf::typed_actor<Signatures...>, Signature> =
    (std::is_same_v<Signatures, Signature> || ...);

/// True if `Message` is part of the interface of the actor handle type `Handle`.
template <class Handle, class Message>
concept accepts_message = has_signature<Handle, caf::reacts_to<Message>>;

}  // namespace muster

namespace caf {

// Messages never leave the process, so they need no serialization.
template <class T>
  requires requires(const T* message) { stays_in_process(message); }
struct allowed_unsafe_message_type<T> : std::true_type {};

}  // namespace caf
