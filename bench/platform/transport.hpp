#pragma once

#include <functional>
#include <optional>

#include <muster/bench/platform/indices.hpp>
#include <muster/messages/link.hpp>

namespace muster::bench {

/// Receives the reply, or `std::nullopt` if the request failed or timed out.
using reply_handler = std::function<void(std::optional<link_reply>&&)>;

/// Delivers game servers' requests to a backend.
class transport {
 public:
  virtual ~transport() = default;

  /// Calls `on_reply` exactly once, on the simulation's thread, possibly before returning.
  virtual void send_link_request(server_index source_server, link_request&& request,
                                 duration timeout, reply_handler on_reply) = 0;

  /// Returns the one-way latency that this transport adds itself. The simulated network subtracts
  /// it from its own delay.
  [[nodiscard]] virtual duration get_transit_latency() const { return {}; }

  /// Called when a server has stopped, so that its connections can be closed.
  virtual void close_connections(server_index) {}
};

}  // namespace muster::bench
