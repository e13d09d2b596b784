#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include <muster/actors/backend.hpp>
#include <muster/actors/runtime/event_loop.hpp>
#include <muster/actors/testing/memory_storage.hpp>
#include <muster/bench/platform/transport.hpp>

namespace muster::bench::benchmarks {

/// Runs the backend's actors in this process on their own thread, with no HTTP, JSON or disk I/O.
class embedded_backend final : public transport {
 public:
  explicit embedded_backend(const universe_settings& settings)
      : universe_(settings.id),
        backend_(loop_, std::make_shared<testing::memory_storage>(), {settings}) {}

  [[nodiscard]] bool is_ready() const { return backend_.ready(); }

  void send_link_request(server_index, link_request&& request, duration,
                         reply_handler on_reply) override {
    backend_.submit(universe_, std::move(request),
                    [this, on_reply = std::move(on_reply)](link_reply reply) {
                      const std::scoped_lock lock(mutex_);
                      pending_replies_.emplace_back(on_reply, std::move(reply));
                      replies_available_.notify_one();
                    });
  }

  /// Waits up to 10 ms for replies and calls their handlers on the calling thread.
  void dispatch_replies() {
    std::unique_lock lock(mutex_);
    replies_available_.wait_for(lock, 10ms, [this] { return !pending_replies_.empty(); });
    auto replies = std::exchange(pending_replies_, {});
    lock.unlock();
    for (auto& [on_reply, reply] : replies) on_reply(std::move(reply));
  }

 private:
  std::mutex mutex_;
  std::condition_variable replies_available_;
  std::vector<std::pair<reply_handler, link_reply>> pending_replies_;
  universe_id universe_;
  // Declared after `pending_replies_`: the actors answer open long polls on shutdown.
  event_loop loop_;
  muster::backend backend_;
};

}  // namespace muster::bench::benchmarks
