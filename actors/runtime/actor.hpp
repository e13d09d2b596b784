#pragma once

// The API for writing an actor.
//
// An actor is a plain class. It declares an `interface` alias, takes an `actor_context&` as its
// first constructor parameter, and has an `on(message)` overload for each message of the interface.
// The object is destroyed when the actor terminates. It may also define these hooks:
//
//   void on_time();                        Called for `set_timer`. It must call `set_timer` again
//                                          for any deadline that is still pending.
//   void on_down(const caf::actor_addr&);  Called when an actor passed to `watch` terminates.
//   void on_death();                       Instead of `on_down`: called only if that actor failed.
//   bool idle() const;                     For a member of a `sharded_registry`: true if it holds
//                                          no state and may be stopped.
//   void recover();                        Called after a handler throws, instead of terminating.
//                                          The actor keeps its handle and mailbox.
//   void dropped(const Message&);          Called after `recover`, with the message that failed.

#include <cstdint>
#include <exception>
#include <optional>
#include <string_view>
#include <utility>

#include <caf/actor_system.hpp>
#include <caf/send.hpp>

#include <muster/actors/runtime/caf_adapter.hpp>
#include <muster/actors/runtime/mailbox.hpp>
#include <muster/actors/runtime/registry_entry.hpp>
#include <muster/actors/runtime/runtime.hpp>
#include <muster/messages/typed_actor.hpp>

namespace muster {

/// Sends `message` asynchronously. Does nothing if `receiver` is null.
template <class Message, accepts_message<std::decay_t<Message>> Handle>
void tell(const Handle& receiver, Message&& message, caf::strong_actor_ptr sender = nullptr) {
  if (!receiver) return;
  prefetch_actor(caf::actor_cast<caf::actor_control_block*>(receiver));
  receiver->enqueue(caf::make_mailbox_element(std::move(sender), caf::make_message_id(), {},
                                              std::forward<Message>(message)),
                    nullptr);
}

/// An owning actor handle: its destructor stops the actor.
template <class Handle>
class owned {
 public:
  owned() = default;
  explicit owned(Handle handle) : handle_(std::move(handle)) {}
  owned(owned&& other) noexcept = default;
  owned& operator=(owned&& other) noexcept {
    handle_.swap(other.handle_);
    return *this;
  }
  ~owned() { caf::anon_send_exit(handle_, caf::exit_reason::user_shutdown); }

  const Handle& operator*() const { return handle_; }
  const Handle* operator->() const { return &handle_; }

 private:
  Handle handle_;
};

/// The runtime services available to an actor's class: its own handle, the clock, a timer,
/// monitoring and termination.
class actor_context {
 public:
  actor_context(caf::scheduled_actor& actor, runtime& actor_runtime, registry_entry entry);
  actor_context(const actor_context&) = delete;
  actor_context& operator=(const actor_context&) = delete;

  /// Returns this actor's own handle.
  template <class Handle>
  [[nodiscard]] Handle handle() const {
    return caf::actor_cast<Handle>(actor_.ctrl());
  }

  /// Like `tell`, but the receiver can identify this actor with `get_sender_id`.
  template <class Handle, class Message>
  void send_with_sender(const Handle& receiver, Message&& message) const {
    tell(receiver, std::forward<Message>(message), caf::strong_actor_ptr{actor_.ctrl()});
  }

  /// Returns the id of the current message's sender, or 0 if it was not sent with
  /// `send_with_sender`. Actor ids increase in spawn order.
  [[nodiscard]] caf::actor_id get_sender_id() const { return sender_id_; }
  [[nodiscard]] caf::actor_id id() const { return actor_.id(); }
  /// Returns the runtime that runs this actor.
  [[nodiscard]] runtime& host() const { return runtime_; }
  [[nodiscard]] time_point now() const { return runtime_.now(); }

  /// Schedules `on_time` no later than `deadline`. `on_time` may also fire for a deadline that the
  /// actor no longer needs, so the handler must check its own deadlines.
  void set_timer(time_point deadline);

  /// Monitors `target`: its termination calls `on_down` or `on_death`.
  template <class Handle>
  void watch(const Handle& target) const {
    actor_.monitor(target);
  }

  void unwatch(const caf::actor_addr& target) const { actor_.demonitor(target); }

  /// Terminates the actor normally.
  void finish() const { actor_.quit(); }
  /// Terminates the actor with a failure, and logs `reason`.
  void fail(std::string_view reason) const;

 private:
  template <class State, class Context, class Interface>
  friend class actor_adapter;

  struct timer_tick {};

  void enqueue_message(mailbox::element_ptr element, caf::execution_unit* unit);
  void launch(caf::execution_unit* unit);
  void schedule_resume(caf::execution_unit* unit);
  /// Returns null if the mailbox is empty or the actor has quit.
  mailbox::element_ptr pop_message();
  caf::resumable::resume_result finish_resume(caf::execution_unit* unit);
  [[nodiscard]] bool has_quit() const;
  void fail_with_current_exception() const;

  void report_idle_state(bool is_idle);
  void log_recovery(const std::exception& error) const;
  void drop_expired_timers();
  void cancel_timer(timer_id& timer) const;
  void release_resources();

  caf::scheduled_actor& actor_;
  runtime& runtime_;
  mailbox mailbox_;
  caf::actor_id sender_id_ = 0;
  std::uint64_t handled_count_ = 0;
  registry_entry registry_entry_;
  timer_id timer_;
  /// A timer that `set_timer` displaced with an earlier deadline. It stays scheduled because actors
  /// request the same long deadline, such as a lease, again after every short one.
  timer_id displaced_timer_;
};

/// Starts an actor. Its `State` is constructed before this function returns. Pass `{}` as `entry`
/// for an actor outside any registry.
template <class State, class... Arguments>
State::interface spawn(runtime& actor_runtime, registry_entry entry, Arguments&&... arguments) {
  const auto construct_state = [&](std::optional<State>& state, actor_context& context) {
    state.emplace(context, std::forward<Arguments>(arguments)...);
  };
  return actor_runtime.system().spawn<actor_adapter<State, actor_context>>(
      &actor_runtime, std::move(entry), construct_state);
}

}  // namespace muster
