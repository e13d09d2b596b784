#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <muster/bench/platform/transport.hpp>
#include <muster/bench/simulation/simulation_context.hpp>
#include <muster/messages/support/slab.hpp>

namespace muster::bench {

struct http_statistics {
  std::uint64_t request_count = 0;
  std::uint64_t over_quota_count = 0;
  int peak_requests_per_minute = 0;  ///< The maximum for one server in one quota window.
};

/// Wraps a transport with Roblox's HTTP quota, latency and network faults. Replies are delivered
/// only through the scheduler, and never after `close_connections`.
class network final : public transport {
 public:
  static constexpr int quota_per_minute = 500;

  network(simulation_context& context, transport& backend_transport)
      : context_(context), backend_transport_(backend_transport) {}

  void send_link_request(server_index source_server, link_request&& request, duration timeout,
                         reply_handler on_reply) override;
  void close_connections(server_index server) override;

  /// Drops all requests from and replies to `server` for `outage_duration`.
  void start_outage(server_index server, duration outage_duration);

  [[nodiscard]] const http_statistics& get_statistics() const { return statistics_; }

 private:
  struct connection_state {
    simulation_time quota_reset_time;
    int used_quota = 0;
    simulation_time outage_end_time;
    bool is_closed = false;
  };

  struct pending_request {
    server_index source_server{};
    simulation_time deadline;
    reply_handler on_reply;
  };
  using request_slot = slab<pending_request>::slot_index;

  connection_state& get_connection(server_index server);
  bool try_consume_quota(connection_state& connection);
  bool should_drop(server_index server, double probability);
  void send_orphan_request(server_index source_server, link_request request, duration delay);
  void forward_request(request_slot pending_slot, link_request&& request, duration delay);
  void forward_reply(request_slot pending_slot, std::optional<link_reply>&& reply);
  void schedule_timeout(request_slot pending_slot);
  void schedule_reply(request_slot pending_slot, duration delay,
                      std::optional<link_reply>&& reply = {});

  simulation_context& context_;
  transport& backend_transport_;
  std::vector<connection_state> connections_;
  slab<pending_request> pending_requests_;
  // Stored separately to keep `pending_request` small: most pending requests are long polls.
  slab<link_request> request_bodies_;
  slab<std::optional<link_reply>> reply_bodies_;
  http_statistics statistics_;
};

}  // namespace muster::bench
