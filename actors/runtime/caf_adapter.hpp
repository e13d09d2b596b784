#pragma once

// Runs a plain class as a CAF typed actor. This header and its source file hold every use of
// `caf::detail`, which is specific to CAF 0.17.

#include <cstddef>
#include <exception>
#include <optional>
#include <stdexcept>
#include <typeinfo>
#include <utility>

#include <caf/typed_event_based_actor.hpp>

#include <muster/actors/runtime/mailbox.hpp>
#include <muster/actors/runtime/registry_entry.hpp>
#include <muster/actors/runtime/runtime.hpp>
#include <muster/messages/typed_actor.hpp>

namespace muster {

/// Prefetches the control block, the start of CAF's actor object and the actor's state. Most
/// receivers have been idle for a while, so delivery would otherwise take these cache misses one
/// after another.
inline void prefetch_actor(const caf::actor_control_block* actor) {
  constexpr std::size_t cache_line_size = 64;
  constexpr std::size_t header_line_count = 5;
  constexpr std::size_t state_line_count = 7;
  const auto* header = reinterpret_cast<const char*>(actor);
  const char* state = header + sizeof(caf::actor_control_block) + sizeof(caf::scheduled_actor);
  for (std::size_t i = 0; i < header_line_count; ++i)
    __builtin_prefetch(header + i * cache_line_size);
  for (std::size_t i = 0; i < state_line_count; ++i)
    __builtin_prefetch(state + i * cache_line_size);
}

/// True if an actor that terminated with `reason` may have left work unfinished.
inline bool is_failure(const caf::error& reason) {
  return reason && reason != caf::exit_reason::user_shutdown &&
         reason != caf::exit_reason::unreachable;
}

/// The signature of `Message` in an `actor_of` interface. Partial specializations use it because
/// Clang cannot deduce `Messages` through the variadic aliases in `actor_of<Messages...>`.
template <class Message>
using message_signature = caf::typed_mpi<caf::detail::type_list<Message>, caf::output_tuple<void>>;

/// The CAF actor that owns a `State` object and calls its handlers. `Context` is
/// `actor_context`, a parameter so that this header does not depend on the API built on it.
template <class State, class Context, class Interface = State::interface>
class actor_adapter;

template <class State, class Context, class... Messages>
class actor_adapter<State, Context, caf::typed_actor<message_signature<Messages>...>>
    : public actor_of<Messages...>::base {
 public:
  using behavior_type = actor_of<Messages...>::behavior_type;

  template <class StateFactory>
  actor_adapter(caf::actor_config& config, runtime* actor_runtime, registry_entry entry,
                const StateFactory& construct_state)
      : actor_of<Messages...>::base(config), context_(*this, *actor_runtime, std::move(entry)) {
    construct_state(state_, context_);
  }

  void enqueue(mailbox::element_ptr element, caf::execution_unit* unit) override {
    context_.enqueue_message(std::move(element), unit);
  }

  void launch(caf::execution_unit* unit, bool /*lazy*/, bool /*hide*/) override {
    context_.launch(unit);
  }

  /// Dispatches the interface's messages directly, and leaves exit messages, down messages and
  /// requests to CAF.
  caf::resumable::resume_result resume(caf::execution_unit* unit,
                                       std::size_t max_messages) override {
    for (std::size_t message_count = 0; message_count < max_messages; ++message_count) {
      const mailbox::element_ptr element = context_.pop_message();
      if (!element) break;
      try {
        if (!element->mid.is_async() || !dispatch(element->content()))
          this->activate(unit, *element);
      } catch (...) {
        context_.fail_with_current_exception();
      }
    }
    return context_.finish_resume(unit);
  }

  void on_exit() override {
    state_.reset();
    context_.release_resources();
  }

 protected:
  behavior_type make_behavior() override {
    if constexpr (requires(State& state, caf::actor_addr source) { state.on_down(source); }) {
      this->set_down_handler([this](caf::down_msg& down_message) {
        run_handler([&] { state_->on_down(down_message.source); });
      });
    } else if constexpr (requires(State& state) { state.on_death(); }) {
      this->set_down_handler([this](caf::down_msg& down_message) {
        if (is_failure(down_message.reason)) run_handler([this] { state_->on_death(); });
      });
    }
    if constexpr (can_recover) {
      this->set_exit_handler([this](caf::exit_msg& exit_message) {
        if (exit_message.reason == caf::exit_reason::user_shutdown)
          return this->quit(exit_message.reason);
        if (exit_message.reason)
          run_handler([] { throw std::runtime_error{"received an exit message with an error"}; });
      });
    }
    // The dispatcher is generated from the interface, so CAF's type check is unnecessary.
    caf::behavior::impl_ptr dispatcher_impl = caf::make_counted<dispatcher>(*this);
    return {typename behavior_type::unsafe_init{}, caf::behavior{std::move(dispatcher_impl)}};
  }

 private:
  static constexpr bool can_recover = requires(State& state) { state.recover(); };

  /// Replaces CAF's default behavior, which stores a handler per message type in each actor and
  /// matches handlers by type name.
  class dispatcher final : public caf::detail::behavior_impl {
   public:
    explicit dispatcher(actor_adapter& actor) : actor_(actor) { begin_ = end_ = nullptr; }

    using behavior_impl::invoke;
    caf::match_case::result invoke(caf::detail::invoke_result_visitor& result_visitor,
                                   caf::type_erased_tuple& content) override {
      if (!actor_.dispatch(content)) return caf::match_case::no_match;
      result_visitor(caf::unit);
      return caf::match_case::match;
    }

   private:
    actor_adapter& actor_;
  };

  /// Returns false if `content` is neither a message of the interface nor a timer tick.
  bool dispatch(caf::type_erased_tuple& content) {
    const std::type_info* type = content.size() == 1 ? content.type(0).second : nullptr;
    return (try_dispatch_as<Messages>(type, content) || ... ||
            try_dispatch_as<typename Context::timer_tick>(type, content));
  }

  template <class Message>
  bool try_dispatch_as(const std::type_info* type, caf::type_erased_tuple& content) {
    if (type != &typeid(Message)) return false;
    if (content.shared()) {
      Message copy = content.get_as<Message>(0);
      deliver_message(copy);
    } else {
      deliver_message(content.get_mutable_as<Message>(0));
    }
    return true;
  }

  template <class Message>
  void deliver_message(Message& message) {
    if constexpr (requires { state_->dropped(message); }) {
      run_handler([&] { state_->on(std::as_const(message)); }, [&] { state_->dropped(message); });
    } else {
      run_handler([&] { state_->on(std::move(message)); });
    }
  }

  void deliver_message(Context::timer_tick&) {
    if constexpr (requires(State& state) { state.on_time(); }) {
      context_.drop_expired_timers();
      run_handler([this] { state_->on_time(); });
    }
  }

  void run_handler(const auto& handler, const auto&... failure_callbacks) {
    if constexpr (can_recover) {
      try {
        handler();
      } catch (const std::exception& error) {
        context_.log_recovery(error);
        state_->recover();
        (failure_callbacks(), ...);
      }
    } else {
      handler();
    }
    if constexpr (requires(const State& state) { state.idle(); })
      context_.report_idle_state(state_->idle());
  }

  Context context_;
  std::optional<State> state_;
};

}  // namespace muster
