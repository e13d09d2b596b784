#include <muster/actors/runtime/event_loop.hpp>

#include <array>
#include <stdexcept>
#include <utility>

#include <boost/asio/thread_pool.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <sodium.h>

#include <muster/actors/runtime/loop_clock.hpp>
#include <muster/actors/runtime/timer_queue.hpp>
#include <muster/actors/runtime/worker_pool.hpp>
#include <muster/messages/support/uuid.hpp>

namespace muster {
namespace {

/// CAF's scheduler module. The actor system starts it, and stops it once every actor has
/// terminated.
class loop_scheduler final : public caf::scheduler::abstract_coordinator {
 public:
  loop_scheduler(caf::actor_system& system, std::size_t thread_count)
      : abstract_coordinator{system}, workers{thread_count} {}

  void start() override {
    workers.start(system());
    abstract_coordinator::start();
  }

  void stop() override {
    timers.cancel_all();  // First, because timers may hold handles into the actor system.
    stop_actors();
    workers.stop();
  }

  void enqueue(caf::resumable* job) override { workers.exec_later(job); }
  caf::actor_clock& clock() noexcept override { return clock_; }

  worker_pool workers;
  timer_queue timers{workers.get_io_context(0)};
  boost::asio::thread_pool blocking_pool{1};

 private:
  loop_clock clock_{timers};
};

/// `parse` is never called on this config, so CAF reads no configuration file.
struct loop_config : caf::actor_system_config {
  explicit loop_config(std::size_t thread_count) {
    set("logger.verbosity", caf::atom("quiet"));
    module_factories.emplace_back([thread_count](caf::actor_system& system) {
      return new loop_scheduler{system, thread_count};
    });
  }
};

}  // namespace

struct event_loop::impl {
  explicit impl(std::size_t thread_count) : config{thread_count} {}

  loop_config config;
  caf::actor_system system{config};
  loop_scheduler& scheduler = static_cast<loop_scheduler&>(system.scheduler());
};

event_loop::event_loop(std::size_t thread_count) : impl_{std::make_unique<impl>(thread_count)} {
  if (sodium_init() < 0)
    throw std::runtime_error{"sodium_init failed: no source of random numbers is available"};
}

event_loop::~event_loop() {
  // Running actors and offloaded tasks still call back into this object.
  impl_->system.await_all_actors_done();
  impl_->scheduler.blocking_pool.join();
}

std::vector<boost::asio::io_context*> event_loop::get_io_contexts() {
  worker_pool& workers = impl_->scheduler.workers;
  std::vector<boost::asio::io_context*> io_contexts(workers.size());
  for (std::size_t i = 0; i < io_contexts.size(); ++i) io_contexts[i] = &workers.get_io_context(i);
  return io_contexts;
}

std::size_t event_loop::get_running_actor_count() const {
  return impl_->system.registry().running();
}

caf::actor_system& event_loop::system() {
  return impl_->system;
}

time_point event_loop::now() const {
  return impl_->scheduler.timers.now();
}

timer_id event_loop::schedule(time_point deadline, std::move_only_function<void()> action) {
  return impl_->scheduler.timers.schedule(deadline, std::move(action));
}

void event_loop::cancel(timer_id timer) {
  impl_->scheduler.timers.cancel(timer);
}

void event_loop::offload(std::move_only_function<void()> task) {
  boost::asio::post(impl_->scheduler.blocking_pool, std::move(task));
}

small_string event_loop::random_uuid() {
  std::array<std::uint64_t, 2> random_bits{};
  randombytes_buf(random_bits.data(), sizeof random_bits);
  return make_uuid(random_bits);
}

}  // namespace muster
