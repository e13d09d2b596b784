#pragma once

#include <muster/bench/load_test/http_client.hpp>
#include <muster/bench/platform/transport.hpp>

namespace muster::bench {

/// Sends game servers' link requests to the backend as JSON over loopback HTTP.
class http_transport final : public transport {
 public:
  explicit http_transport(backend_address backend) : client_(std::move(backend)) {}

  void send_link_request(server_index source_server, link_request&& request, duration timeout,
                         reply_handler on_reply) override;
  void close_connections(server_index server) override { client_.close_connections(server); }

  /// Performs the I/O that is ready, waiting up to `max_wait` if there is none.
  void poll_io(duration max_wait) { client_.poll_io(max_wait); }
  /// Calls the handlers of the completed requests. Throws if the backend rejected a request with
  /// anything but a link error or status 503, because no run can succeed against such a backend.
  void dispatch_replies() { client_.dispatch_replies(); }

 private:
  http_client client_;
};

}  // namespace muster::bench
