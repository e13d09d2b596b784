#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include <caf/abstract_actor.hpp>
#include <caf/actor_clock.hpp>
#include <caf/actor_control_block.hpp>
#include <caf/group.hpp>
#include <caf/mailbox_element.hpp>
#include <caf/sec.hpp>
#include <caf/system_messages.hpp>

#include <muster/actors/runtime/timer_queue.hpp>

namespace muster {

/// Implements CAF's timeouts and delayed messages on the event loop's timers. CAF's default clock
/// runs its own thread, which would be woken each time an actor terminates.
class loop_clock final : public caf::actor_clock {
 public:
  explicit loop_clock(timer_queue& timers) : timers_{timers} {}

  void set_ordinary_timeout(time_point deadline, caf::abstract_actor* actor, caf::atom_value type,
                            std::uint64_t id) override {
    set_timeout(deadline, make_ordinary_key(actor, type), actor, caf::make_message_id(),
                caf::timeout_msg{type, id});
  }

  void set_multi_timeout(time_point deadline, caf::abstract_actor* actor, caf::atom_value type,
                         std::uint64_t id) override {
    set_timeout(deadline, {actor->id(), timeout_kind::multi, id}, actor, caf::make_message_id(),
                caf::timeout_msg{type, id});
  }

  void set_request_timeout(time_point deadline, caf::abstract_actor* actor,
                           caf::message_id id) override {
    set_timeout(deadline, make_request_key(actor, id), actor, id,
                caf::make_error(caf::sec::request_timeout));
  }

  void cancel_ordinary_timeout(caf::abstract_actor* actor, caf::atom_value type) override {
    cancel_key_range(make_ordinary_key(actor, type), make_ordinary_key(actor, type));
  }

  void cancel_request_timeout(caf::abstract_actor* actor, caf::message_id id) override {
    cancel_key_range(make_request_key(actor, id), make_request_key(actor, id));
  }

  void cancel_timeouts(caf::abstract_actor* actor) override {
    cancel_key_range({actor->id(), timeout_kind::ordinary, 0},
                     {actor->id(), timeout_kind::request, UINT64_MAX});
  }

  void schedule_message(time_point deadline, caf::strong_actor_ptr receiver,
                        caf::mailbox_element_ptr content) override {
    schedule_action(deadline, [receiver, content = std::move(content)]() mutable {
      receiver->enqueue(std::move(content), nullptr);
    });
  }

  void schedule_message(time_point deadline, caf::group target, caf::strong_actor_ptr sender,
                        caf::message content) override {
    schedule_action(deadline, [target, sender, content] {
      target.get()->enqueue(sender, caf::make_message_id(), content, nullptr);
    });
  }

  void cancel_all() override { timers_.cancel_all(); }

 private:
  enum class timeout_kind { ordinary, multi, request };
  using timeout_key = std::tuple<caf::actor_id, timeout_kind, std::uint64_t>;

  static timeout_key make_ordinary_key(caf::abstract_actor* actor, caf::atom_value type) {
    return {actor->id(), timeout_kind::ordinary, static_cast<std::uint64_t>(type)};
  }

  static timeout_key make_request_key(caf::abstract_actor* actor, caf::message_id id) {
    return {actor->id(), timeout_kind::request, id.integer_value()};
  }

  timer_id schedule_action(time_point deadline, std::move_only_function<void()> action) {
    return timers_.schedule(timers_.now() + std::chrono::ceil<duration>(deadline - now()),
                            std::move(action));
  }

  void set_timeout(time_point deadline, timeout_key key, caf::abstract_actor* receiver,
                   caf::message_id id, const auto& content) {
    cancel_key_range(key, key);
    const std::scoped_lock lock{mutex_};
    timeouts_[key] = schedule_action(
        deadline, [this, key, id, content, actor = caf::strong_actor_ptr{receiver->ctrl()}] {
          erase_fired_timeout(key);
          actor->enqueue(actor, id, caf::make_message(content), nullptr);
        });
  }

  /// Checks the deadline, because the actor may already have set a new timeout under the same key.
  void erase_fired_timeout(const timeout_key& key) {
    const std::scoped_lock lock{mutex_};
    const auto it = timeouts_.find(key);
    if (it != timeouts_.end() && it->second.deadline <= timers_.now()) timeouts_.erase(it);
  }

  void cancel_key_range(const timeout_key& first_key, const timeout_key& last_key) {
    const std::scoped_lock lock{mutex_};
    auto it = timeouts_.lower_bound(first_key);
    for (; it != timeouts_.end() && it->first <= last_key; it = timeouts_.erase(it))
      timers_.cancel(it->second);
  }

  timer_queue& timers_;
  std::mutex mutex_;
  std::map<timeout_key, timer_id> timeouts_;
};

}  // namespace muster
