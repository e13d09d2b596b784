#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <muster/bench/platform/indices.hpp>
#include <muster/messages/time.hpp>

namespace muster::bench {

struct backend_address {
  /// Returns the port on 127.0.0.1 for a new connection, or `nullopt` while no node is listening.
  std::function<std::optional<std::uint16_t>()> select_port;
  std::string api_key;
};

struct http_reply {
  unsigned status = 0;  ///< 0 if the request failed or timed out.
  std::string body;
};

/// An HTTP client for loopback that does all its I/O on the calling thread. As on Roblox, each game
/// server keeps two connections alive: one for its long poll and one for its events.
class http_client {
 public:
  using response_handler = std::function<void(const http_reply&)>;

  explicit http_client(backend_address backend);
  ~http_client();
  http_client(const http_client&) = delete;
  http_client& operator=(const http_client&) = delete;

  /// Sends a POST, or a GET if `body` is empty.
  void send_request(server_index sender, std::string_view path, std::string body, duration timeout,
                    response_handler on_complete);
  void close_connections(server_index server);

  /// Performs the I/O that is ready, waiting up to `max_wait` if there is none.
  void poll_io(duration max_wait);
  /// Calls the handlers of the completed requests.
  void dispatch_replies();

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

/// Sends one request on a new connection and waits for the reply.
http_reply send_blocking_request(backend_address backend, std::string_view path,
                                 std::string body = {});

}  // namespace muster::bench
