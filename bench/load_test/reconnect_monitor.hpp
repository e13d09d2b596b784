#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include <muster/bench/platform/transport.hpp>

namespace muster::bench {

/// Forwards requests to another transport, and tracks which game servers have had a successful
/// reply since the last `reset_tracking`.
class reconnect_monitor final : public transport {
 public:
  explicit reconnect_monitor(transport& inner_transport) : inner_transport_(inner_transport) {}

  void send_link_request(server_index source_server, link_request&& request, duration timeout,
                         reply_handler on_reply) override {
    // A delayed request may be sent after its server has stopped.
    if (!stopped_servers_.contains(source_server)) active_servers_.insert(source_server);
    inner_transport_.send_link_request(
        source_server, std::move(request), timeout,
        [this, source_server, generation = generation_,
         on_reply = std::move(on_reply)](auto reply) {
          if (generation == generation_ && reply && !std::holds_alternative<link_error>(*reply)) {
            is_any_server_served_ = true;
            unserved_servers_.erase(source_server);
          }
          on_reply(std::move(reply));
        });
  }

  void close_connections(server_index server) override {
    stopped_servers_.insert(server);
    active_servers_.erase(server);
    unserved_servers_.erase(server);
    inner_transport_.close_connections(server);
  }

  /// Marks every server as unserved. Replies to requests sent before this call are ignored.
  void reset_tracking() {
    ++generation_;
    unserved_servers_ = active_servers_;
    is_any_server_served_ = false;
  }

  [[nodiscard]] bool is_any_server_served() const { return is_any_server_served_; }
  [[nodiscard]] bool are_all_servers_served() const {
    return is_any_server_served_ && unserved_servers_.empty();
  }

 private:
  transport& inner_transport_;
  std::set<server_index> active_servers_;
  std::set<server_index> stopped_servers_;
  std::set<server_index> unserved_servers_;
  std::uint64_t generation_ = 0;
  bool is_any_server_served_ = false;
};

}  // namespace muster::bench
