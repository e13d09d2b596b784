#include <muster/actors/runtime/actor.hpp>

#include <caf/scheduler/abstract_coordinator.hpp>
#include <spdlog/spdlog.h>

namespace muster {
namespace {

caf::error log_actor_exception(caf::scheduled_actor* actor, std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    spdlog::error("actor {} failed: {}", actor->id(), error.what());
  } catch (...) {
    spdlog::error("actor {} failed", actor->id());
  }
  return caf::sec::runtime_error;
}

}  // namespace

actor_context::actor_context(caf::scheduled_actor& actor, runtime& actor_runtime,
                             registry_entry entry)
    : actor_(actor), runtime_(actor_runtime), registry_entry_(std::move(entry)) {
  actor_.set_exception_handler(log_actor_exception);
}

void actor_context::enqueue_message(mailbox::element_ptr element, caf::execution_unit* unit) {
  if (mailbox_.push(std::move(element))) schedule_resume(unit);
}

/// The actor cannot be scheduled before this call, although its constructor may already have caused
/// messages to be enqueued.
void actor_context::launch(caf::execution_unit* unit) {
  actor_.register_at_system();
  if (has_quit() || !mailbox_.try_block()) schedule_resume(unit);
}

void actor_context::schedule_resume(caf::execution_unit* unit) {
  caf::intrusive_ptr_add_ref(actor_.ctrl());  // Released by the scheduler.
  if (unit != nullptr) return unit->exec_later(&actor_);
  actor_.home_system().scheduler().enqueue(&actor_);
}

mailbox::element_ptr actor_context::pop_message() {
  if (has_quit()) return nullptr;
  mailbox::element_ptr element = mailbox_.pop();
  sender_id_ = element && element->sender ? element->sender->id() : 0;
  return element;
}

caf::resumable::resume_result actor_context::finish_resume(caf::execution_unit* unit) {
  if (!has_quit())
    return mailbox_.try_block() ? caf::resumable::awaiting_message : caf::resumable::resume_later;
  actor_.context(unit);
  actor_.finalize();
  return caf::resumable::done;
}

bool actor_context::has_quit() const {
  return actor_.getf(caf::abstract_actor::is_shutting_down_flag);
}

void actor_context::fail_with_current_exception() const {
  std::exception_ptr exception = std::current_exception();
  actor_.quit(log_actor_exception(&actor_, exception));
}

void actor_context::set_timer(time_point deadline) {
  if (deadline >= timer_.deadline) return;
  if (displaced_timer_.deadline == never) std::swap(timer_, displaced_timer_);
  cancel_timer(timer_);
  // Captures a weak handle, so that a pending timer does not keep the actor alive.
  timer_ = runtime_.schedule(deadline, [address = actor_.address()] {
    tell(caf::actor_cast<actor_of<timer_tick>>(address), timer_tick{});
  });
}

void actor_context::fail(std::string_view reason) const {
  spdlog::error("actor {} failed: {}", id(), reason);
  actor_.quit(caf::sec::runtime_error);
}

void actor_context::report_idle_state(bool is_idle) {
  if (!registry_entry_.shard) return;
  if (get_sender_id() == registry_entry_.shard.id()) ++handled_count_;
  if (is_idle) tell(registry_entry_.shard, member_idle{registry_entry_.key, id(), handled_count_});
}

void actor_context::log_recovery(const std::exception& error) const {
  spdlog::error("actor {} failed and is recovering: {}", id(), error.what());
}

void actor_context::drop_expired_timers() {
  // A timer that was canceled while it fired still delivers a tick, so check the deadline.
  while (timer_.deadline <= now()) timer_ = std::exchange(displaced_timer_, {});
}

void actor_context::cancel_timer(timer_id& timer) const {
  if (timer.deadline != never) runtime_.cancel(std::exchange(timer, {}));
}

void actor_context::release_resources() {
  mailbox_.close();
  cancel_timer(timer_);
  cancel_timer(displaced_timer_);
  if (is_failure(actor_.fail_state()))
    tell(registry_entry_.shard, member_failed{registry_entry_.key, id()});
  registry_entry_.shard = nullptr;
}

}  // namespace muster
