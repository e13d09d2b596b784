#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

#include <muster/messages/support/usage_counter.hpp>

namespace muster::http {

struct client_limits {
  std::size_t max_connections = 200'000;
  std::size_t max_header_bytes = 8'192;
  /// Applies to a gzip body both before and after decompression.
  std::size_t max_body_bytes = 4U << 20U;
  /// Limit on the total size of request bodies, counted from the header until the response. Bodies
  /// up to `max_unmetered_body_bytes` are exempt, so that a flood of large requests cannot block
  /// small ones.
  std::size_t max_bytes_in_flight = 256U << 20U;
  std::size_t max_unmetered_body_bytes = 4'096;
  /// Time allowed to receive a whole request, or to send a response.
  std::chrono::milliseconds transfer_timeout = std::chrono::seconds{15};
  /// Keep-alive timeout after a request that was routed to a body handler. Longer than a proxy's
  /// usual two minutes, so that the proxy closes first and never writes to a closing connection.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes{3};
  /// Time allowed for pending responses when the server is destroyed.
  std::chrono::milliseconds shutdown_timeout = std::chrono::seconds{5};
};

/// The resource limits shared by all clients of one tenant, and their current usage.
struct tenant_quota {
  std::size_t max_connections = 0;
  std::size_t max_bytes_in_flight = 64U << 20U;
  /// The subject of the error message for `max_connections`. Must outlive the quota.
  std::string_view description = "the tenant";
  usage_counter connections_in_use;
  usage_counter bytes_in_use;
};

}  // namespace muster::http
