#pragma once

#include <memory>
#include <string>
#include <vector>

#include <muster/app/cluster/cluster_state.hpp>
#include <muster/app/http/http_types.hpp>

namespace boost::asio {
class io_context;
}

namespace muster::cluster {

/// Resolves `address` (`HOST:PORT`) to the `IP:PORT` that other nodes connect to. Throws if it does
/// not resolve, or has a wildcard host or port 0.
std::string resolve_advertised_address(const std::string& address);

/// Forwards HTTP requests to other nodes. Each thread has its own keep-alive connection pool, with
/// one connection per in-flight request.
class forwarder {
 public:
  forwarder(const std::vector<boost::asio::io_context*>& contexts, const std::string& node_key);

  /// Fails the in-flight requests with 503.
  ~forwarder();  // NOLINT(bugprone-exception-escape)

  forwarder(const forwarder&) = delete;
  forwarder& operator=(const forwarder&) = delete;

  /// Must be called on the thread of one of the `contexts`. `respond` receives the response of
  /// `node`, or a 503 if there is none. Never retries, because only the connector knows which
  /// requests are safe to repeat.
  void send_request(const node_id& node, const std::string& target, std::string_view body,
                    http::responder respond) const;

  /// Updates the set of peers from `state`. In-flight requests to a node that is removed or on
  /// standby fail with 503.
  void update_peers(const std::shared_ptr<const cluster_state>& state) const;

 private:
  class peer;
  struct thread_state;
  std::vector<std::shared_ptr<thread_state>> thread_states_;
};

}  // namespace muster::cluster
