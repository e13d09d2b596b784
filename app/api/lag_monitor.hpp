#pragma once

#include <functional>
#include <vector>

#include <muster/messages/time.hpp>

namespace boost::asio {
class io_context;
}

namespace muster::api {

/// The delay between a sample and the expiry of the next sample's timers.
inline constexpr duration lag_sample_interval = 100ms;

/// Measures event-loop lag: how late a timer fires on each of `contexts`, which equals the queueing
/// delay of a request. While the contexts run, the last one to fire calls `on_lag` with the maximum
/// and starts the next sample, so calls are never concurrent.
void start_lag_monitor(const std::vector<boost::asio::io_context*>& contexts,
                       const std::function<void(duration)>& on_lag);

}  // namespace muster::api
