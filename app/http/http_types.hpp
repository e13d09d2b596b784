#pragma once

// The interface between the HTTP server and its request handlers.

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace muster::http {

/// The parts of a request that are known before its body is read. The views are valid only during
/// the call to the router.
struct request_head {
  std::string_view method;
  std::string_view path;  ///< Excludes the query string.
  std::string_view authorization;
};

struct response {
  unsigned status = 200;
  std::string body;  ///< JSON, unless `headers` sets Content-Type.
  std::vector<std::pair<std::string, std::string>> headers;
};

/// Returns a 503 with a Retry-After header.
inline response make_unavailable_response(std::string body) {
  return {.status = 503, .body = std::move(body), .headers = {{"Retry-After", "1"}}};
}

/// Sends the response. Call it once, at any time and from any thread. Does not block.
using responder = std::function<void(response)>;
using body_handler = std::function<void(std::string_view body, responder)>;

struct tenant_quota;

/// A body handler whose connection and body size count against a tenant's quota.
struct metered_handler {
  body_handler handler;
  const tenant_quota* quota = nullptr;  ///< Must outlive the server.
};

/// A routing result: an immediate response, in which case the body is never read, or a handler for
/// the body.
using route = std::variant<response, body_handler, metered_handler>;

using router = std::function<route(const request_head&)>;

/// The behaviour that a server's owner supplies. Each function is called concurrently on all of the
/// server's threads.
struct application {
  router route_request;
  /// Returns the JSON body of an error that the server itself detects, such as `body_too_large`.
  std::function<std::string(std::string_view code, std::string_view message)> format_error;
  /// Observes every response before it is sent. `target` includes the query string, and is empty if
  /// no request line was read. Optional.
  std::function<void(std::string_view target, unsigned status)> on_response;
};

}  // namespace muster::http
