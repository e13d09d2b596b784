#include <muster/app/api/lag_monitor.hpp>

#include <algorithm>
#include <atomic>
#include <memory>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

namespace muster::api {
namespace {

/// One timer on each context. A sample that did not wait for all of them would repeat the stale lag
/// of a slow thread, and the load shedder would count it many times.
struct lag_sample {
  std::vector<boost::asio::io_context*> contexts;
  std::function<void(duration)> on_lag;
  std::vector<duration> lags = std::vector<duration>(contexts.size());
  std::atomic<std::size_t> pending_timer_count = contexts.size();
};

}  // namespace

void start_lag_monitor(const std::vector<boost::asio::io_context*>& contexts,
                       const std::function<void(duration)>& on_lag) {
  const auto sample = std::make_shared<lag_sample>(contexts, on_lag);
  for (std::size_t index = 0; index < contexts.size(); ++index) {
    const auto timer =
        std::make_shared<boost::asio::steady_timer>(*contexts[index], lag_sample_interval);
    timer->async_wait([sample, timer, index](const boost::system::error_code&) {
      sample->lags[index] =
          std::chrono::floor<duration>(std::chrono::steady_clock::now() - timer->expiry());
      if (--sample->pending_timer_count > 0) return;
      sample->on_lag(std::ranges::max(sample->lags));
      start_lag_monitor(sample->contexts, sample->on_lag);
    });
  }
}

}  // namespace muster::api
