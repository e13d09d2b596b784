#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <muster/app/http/client_limits.hpp>
#include <muster/app/http/http_types.hpp>

namespace boost::asio {
class io_context;
}

namespace muster::http {

/// An HTTP/1.1 server with keep-alive. Each context must be run by its own thread for the server's
/// lifetime, and each connection stays on one context. Construct, stop and destroy the server from
/// a different thread.
class server {
 public:
  /// `contexts` must not be empty. `address` is `HOST:PORT` or `[IPV6]:PORT`; port 0 selects a free
  /// port. Throws a `std::runtime_error` that names the address and the cause.
  server(const std::vector<boost::asio::io_context*>& contexts, std::string_view address,
         const application& app, const client_limits& limits = {});

  /// Stops accepting requests, and waits up to `shutdown_timeout` for pending responses.
  ~server();  // NOLINT(bugprone-exception-escape)

  server(const server&) = delete;
  server& operator=(const server&) = delete;

  /// Returns the bound address, such as `127.0.0.1:6878`.
  [[nodiscard]] std::string get_address() const;
  [[nodiscard]] bool is_on_loopback() const;

  /// Once this returns, the router and its body handlers are not called again.
  void stop_accepting_requests();

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace muster::http
