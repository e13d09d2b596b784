#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <muster/app/http/client_limits.hpp>
#include <muster/app/http/http_types.hpp>

namespace muster::http {

namespace asio = boost::asio;
namespace beast = boost::beast;

using tcp_socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

/// One HTTP/1.1 client connection, which handles one request at a time. All functions run on the
/// thread of the socket's `io_context`.
class connection : public std::enable_shared_from_this<connection> {
 public:
  using clock = std::chrono::steady_clock;

  /// State shared by the connections of one thread. It must outlive all open connections.
  struct shared_state {
    application app;
    client_limits limits;
    usage_counter bytes_in_flight;  ///< Shared by all threads.
    std::function<void(const std::shared_ptr<connection>&)> on_closed;
  };

  connection(tcp_socket socket, const shared_state& state);

  void start_serving();
  /// Sends a 503 for the connection limit without reading a request, then closes.
  void reject_connection();

  /// Closes immediately, or after the response if one is pending.
  void close_gracefully();
  void close();

  [[nodiscard]] bool is_past_deadline(clock::time_point now) const { return now > deadline_; }

 private:
  enum class phase { idle, receiving, responding, discarding, closed };

  struct body_reservation {
    std::size_t bytes = 0;
    usage_counter::guard global_guard;
    usage_counter::guard tenant_guard;
  };

  void await_request(clock::duration timeout);
  void read_socket();
  void on_read(const beast::error_code& error, std::size_t bytes);
  void parse_request();
  bool handle_head();
  bool acquire_connection_quota(const tenant_quota* quota);
  bool acquire_body_quota();
  bool check_content_encoding();
  bool decompress_body();
  void send_continue();
  void handle_body();
  void reject_malformed_request(const beast::error_code& error);
  void send_malformed_error(std::string_view reason);
  void send_too_large_error();
  void send_overload_error(std::string_view code, std::string_view reason);
  void send_error(unsigned status, std::string_view code, std::string_view message);
  void send_response(response reply);
  void on_written(const beast::error_code& error, bool request_was_read);
  void enter_phase(phase next_phase, clock::duration timeout);

  tcp_socket socket_;
  const shared_state& shared_;
  const std::thread::id owner_thread_ = std::this_thread::get_id();
  phase phase_ = phase::idle;
  clock::time_point deadline_;
  bool is_last_request_ = false;
  /// The end of the request is unknown, even if the parser is done.
  bool is_malformed_ = false;
  bool is_gzip_body_ = false;

  beast::flat_buffer buffer_;
  std::size_t header_bytes_ = 0;
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  body_handler handler_;
  /// Quota of the latest request. A proxy's connection carries many tenants.
  const tenant_quota* quota_ = nullptr;
  usage_counter::guard connection_guard_;
  body_reservation body_reservation_;
  beast::http::response<beast::http::string_body> response_;
};

}  // namespace muster::http
