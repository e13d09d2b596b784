#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <muster/actors/store/storage.hpp>
#include <muster/bench/platform/observer.hpp>
#include <muster/bench/platform/transport.hpp>
#include <muster/messages/support/slab.hpp>

namespace muster::bench {

/// A request from a simulated game server to the backend.
struct inbound_request {
  simulation_time arrival_time;
  std::uint32_t request_id = 0;
  link_request request;
};

/// A reply, fault or committed write that the backend reports to the simulation.
struct outbound_message {
  struct response {
    std::uint32_t request_id = 0;
    std::optional<link_reply> reply;  ///< Empty if the backend crashed or was not running.
  };

  simulation_time sent_at;
  std::variant<response, backend_fault, match_write> payload;
};

/// The simulation's transport to a `virtual_backend`. Every message takes at least the transit
/// latency, so within a window of that length neither side can affect the other, and both can run
/// in parallel.
class lookahead_channel final : public transport {
 public:
  lookahead_channel(scheduler& task_scheduler, duration transit_latency)
      : task_scheduler_(task_scheduler), transit_latency_(transit_latency) {}

  void send_link_request(server_index source_server, link_request&& request, duration timeout,
                         reply_handler on_reply) override;
  [[nodiscard]] duration get_transit_latency() const override { return transit_latency_; }

  /// Exchanges the buffered messages of both directions. Neither side may be running.
  void swap_buffers(std::vector<outbound_message>& from_backend,
                    std::vector<inbound_request>& to_backend);
  /// Returns the time of the simulation's next task or incoming message.
  [[nodiscard]] simulation_time get_next_due_time();
  /// Runs the simulation up to `end_time` and delivers each backend message at its arrival time.
  /// All buffered messages must arrive by `end_time`.
  void run_simulation(simulation_time end_time, const std::vector<observer*>& observers);

 private:
  scheduler& task_scheduler_;
  duration transit_latency_;
  slab<reply_handler> reply_handlers_;
  std::vector<inbound_request> to_backend_;
  std::vector<outbound_message> from_backend_;
};

}  // namespace muster::bench
