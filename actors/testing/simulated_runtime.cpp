#include <muster/actors/testing/simulated_runtime.hpp>

#include <algorithm>
#include <random>
#include <vector>

#include <caf/actor_registry.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include <muster/actors/runtime/resume_job.hpp>
#include <muster/messages/support/uuid.hpp>

namespace muster::testing {
namespace {

/// Resumes ready actors in a seeded random order, one message at a time. It inherits the clock of
/// CAF's test scheduler, which never advances.
class seeded_scheduler final : public caf::scheduler::test_coordinator {
 public:
  seeded_scheduler(caf::actor_system& system, std::uint64_t seed)
      : test_coordinator{system}, unit_{*this}, order_generator_{seed} {}

  [[nodiscard]] bool is_idle() const { return ready_jobs_.empty(); }

  void drain_mailboxes() {
    while (!ready_jobs_.empty()) {
      if (ready_jobs_.size() > 1)
        std::swap(ready_jobs_.back(), ready_jobs_[order_generator_() % ready_jobs_.size()]);
      caf::resumable* job = ready_jobs_.back();
      ready_jobs_.pop_back();
      if (observer) observer(dynamic_cast<caf::abstract_actor&>(*job));
      resume_job(job, unit_, 1, ready_jobs_);
    }
  }

  std::function<void(caf::abstract_actor&)> observer;

 protected:
  void enqueue(caf::resumable* job) override { ready_jobs_.push_back(job); }
  void stop() override { drain_mailboxes(); }

 private:
  /// Forwards the jobs that a running actor schedules to `scheduler`.
  struct forwarding_unit final : caf::execution_unit {
    explicit forwarding_unit(seeded_scheduler& owner)
        : execution_unit{&owner.system()}, scheduler{owner} {}

    void exec_later(caf::resumable* job) override { scheduler.enqueue(job); }

    seeded_scheduler& scheduler;
  };

  forwarding_unit unit_;
  std::mt19937_64 order_generator_;
  std::vector<caf::resumable*> ready_jobs_;
};

struct seeded_config : caf::actor_system_config {
  explicit seeded_config(std::uint64_t seed) {
    set("logger.verbosity", caf::atom("quiet"));
    set("logger.inline-output", true);
    module_factories.emplace_back(
        [seed](caf::actor_system& system) { return new seeded_scheduler{system, seed}; });
  }
};

}  // namespace

struct simulated_runtime::impl {
  explicit impl(std::uint64_t seed) : id_generator(~seed), config(seed) {}

  // Separate from the scheduler's generator, so that a change of delivery order does not change
  // every id.
  std::mt19937_64 id_generator;
  timer_heap<time_point, std::move_only_function<void()>> timers;
  std::function<duration()> disk_latency = [] { return duration::zero(); };
  time_point disk_busy_until;
  seeded_config config;
  caf::actor_system system{config};
  seeded_scheduler& scheduler = dynamic_cast<seeded_scheduler&>(system.scheduler());
};

simulated_runtime::simulated_runtime(std::uint64_t seed) : impl_(std::make_unique<impl>(seed)) {
  // The destructor must not wait for actors that were never stopped.
  impl_->system.await_actors_before_shutdown(false);
  impl_->scheduler.drain_mailboxes();
}

simulated_runtime::~simulated_runtime() {
  // Dropping a timer may release an actor's last handle, and the terminating actor may send more
  // messages.
  do {
    impl_->scheduler.drain_mailboxes();
    const auto dropped_timers = impl_->timers.extract_all();
  } while (!impl_->scheduler.is_idle());
}

bool simulated_runtime::fire_next_timer(time_point deadline) {
  impl_->scheduler.drain_mailboxes();
  const time_point next_deadline = impl_->timers.get_next_deadline();
  if (next_deadline == never || next_deadline > deadline) return false;
  now_ = std::max(now_, next_deadline);
  impl_->timers.pop_next()();
  return true;
}

time_point simulated_runtime::get_next_deadline() {
  return impl_->timers.get_next_deadline();
}

void simulated_runtime::advance_to(time_point target_time) {
  while (fire_next_timer(target_time)) {
  }
  now_ = std::max(now_, target_time);
}

void simulated_runtime::set_disk_latency(std::function<duration()> latency) {
  impl_->disk_latency = std::move(latency);
}

void simulated_runtime::set_resume_observer(std::function<void(caf::abstract_actor&)> observer) {
  impl_->scheduler.observer = std::move(observer);
}

std::size_t simulated_runtime::get_actor_count() const {
  return impl_->system.registry().running();
}

caf::actor_system& simulated_runtime::system() {
  return impl_->system;
}

timer_id simulated_runtime::schedule(time_point deadline, std::move_only_function<void()> action) {
  return impl_->timers.push(deadline, std::move(action));
}

void simulated_runtime::cancel(timer_id timer) {
  impl_->timers.cancel(timer);
}

void simulated_runtime::offload(std::move_only_function<void()> task) {
  impl_->disk_busy_until = std::max(impl_->disk_busy_until, now_) + impl_->disk_latency();
  schedule(impl_->disk_busy_until, std::move(task));
}

small_string simulated_runtime::random_uuid() {
  return make_uuid({impl_->id_generator(), impl_->id_generator()});
}

}  // namespace muster::testing
