#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include <muster/actors/runtime/runtime.hpp>

namespace boost::asio {
class io_context;
}

namespace muster {

/// The real-time runtime. Actors, timers and the caller's sockets share its threads, so that a
/// request can be read, handled and answered without waking another thread.
class event_loop final : public runtime {
 public:
  /// Starts `thread_count` worker threads, or one if `thread_count` is 0.
  explicit event_loop(std::size_t thread_count = 1);

  /// Waits until every actor has terminated and all offloaded tasks have finished. Pending timers
  /// and Asio handlers are dropped. Must not run on one of the loop's own threads.
  ~event_loop() override;

  event_loop(const event_loop&) = delete;
  event_loop& operator=(const event_loop&) = delete;

  /// Returns one context per thread. Only that thread runs the context, so handlers need no strand.
  /// Timers fire on the first context.
  [[nodiscard]] std::vector<boost::asio::io_context*> get_io_contexts();

  [[nodiscard]] std::size_t get_running_actor_count() const;

  caf::actor_system& system() override;
  [[nodiscard]] time_point now() const override;
  timer_id schedule(time_point deadline, std::move_only_function<void()> action) override;
  void cancel(timer_id timer) override;
  void offload(std::move_only_function<void()> task) override;
  small_string random_uuid() override;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace muster
