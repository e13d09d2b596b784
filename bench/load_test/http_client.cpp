#include <muster/bench/load_test/http_client.hpp>

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace muster::bench {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;

class http_client::impl {
 public:
  explicit impl(backend_address backend)
      : select_port_(std::move(backend.select_port)),
        authorization_("Bearer " + std::move(backend.api_key)) {}

  void send_request(server_index sender, std::string_view path, std::string body, duration timeout,
                    response_handler on_complete) {
    connection& client_connection = acquire_connection(sender);
    client_connection.on_complete = std::move(on_complete);
    client_connection.request.method(body.empty() ? http::verb::get : http::verb::post);
    client_connection.request.target(path);
    client_connection.request.body() = std::move(body);
    client_connection.request.prepare_payload();
    client_connection.stream.expires_after(timeout);
    if (client_connection.stream.socket().is_open()) return write_request(client_connection);
    const auto port = select_port_();
    if (!port) return complete_request(client_connection, asio::error::connection_refused);
    const tcp::endpoint endpoint{asio::ip::address_v4::loopback(), *port};
    client_connection.stream.async_connect(
        endpoint, [this, &client_connection](beast::error_code error) {
          if (!error)
            error = client_connection.stream.socket().set_option(tcp::no_delay{true}, error);
          error ? complete_request(client_connection, error) : write_request(client_connection);
        });
  }

  void close_connections(server_index server) {
    connection_pool& server_pool = get_pool(server);
    server_pool.is_closed = true;
    std::erase_if(server_pool.open_connections,
                  [](const auto& client_connection) { return !client_connection->on_complete; });
    for (const auto& client_connection : server_pool.open_connections)
      client_connection->stream.close();
  }

  void poll_io(duration max_wait) {
    if (max_wait > 0s && completed_.empty()) io_.run_one_for(max_wait);
    io_.poll();
  }

  void dispatch_replies() {
    for (connection* client_connection : std::exchange(completed_, {})) {
      if (client_connection->error == asio::error::no_descriptors)
        throw std::runtime_error("the bench ran out of open files; raise `ulimit -n`");
      const http_reply reply{
          client_connection->error ? 0 : client_connection->response.result_int(),
          std::move(client_connection->response.body())};
      const response_handler on_complete = std::exchange(client_connection->on_complete, nullptr);
      release_connection(*client_connection);
      on_complete(reply);
    }
  }

 private:
  static constexpr std::size_t max_pooled_connections = 2;

  struct connection {
    connection(asio::io_context& io, server_index owner)
        : owner(owner), stream(io.get_executor()) {}

    server_index owner;
    beast::basic_stream<tcp, asio::io_context::executor_type> stream;
    beast::flat_buffer buffer;
    http::request<http::string_body> request{http::verb::post, "/", 11};
    http::response<http::string_body> response;
    response_handler on_complete;  ///< Empty while the connection is idle.
    beast::error_code error;
  };

  struct connection_pool {
    std::vector<std::unique_ptr<connection>> open_connections;
    bool is_closed = false;
  };

  connection_pool& get_pool(server_index server) {
    pools_.resize(std::max(pools_.size(), to_index(server) + 1));
    return pools_[to_index(server)];
  }

  // Returns an idle connection, or creates one. A duplicated request, or a request of an abandoned
  // link, temporarily needs a third connection.
  connection& acquire_connection(server_index server) {
    auto& open_connections = get_pool(server).open_connections;
    for (const auto& client_connection : open_connections)
      if (!client_connection->on_complete) return *client_connection;
    connection& client_connection =
        *open_connections.emplace_back(std::make_unique<connection>(io_, server));
    client_connection.request.set(http::field::host, "127.0.0.1");
    client_connection.request.set(http::field::authorization, authorization_);
    client_connection.request.set(http::field::content_type, "application/json");
    return client_connection;
  }

  void write_request(connection& client_connection) {
    http::async_write(client_connection.stream, client_connection.request,
                      [this, &client_connection](beast::error_code error, auto) {
                        error ? complete_request(client_connection, error)
                              : read_response(client_connection);
                      });
  }

  void read_response(connection& client_connection) {
    client_connection.response = {};
    http::async_read(client_connection.stream, client_connection.buffer, client_connection.response,
                     [this, &client_connection](beast::error_code error, auto) {
                       complete_request(client_connection, error);
                     });
  }

  void complete_request(connection& client_connection, beast::error_code error) {
    client_connection.error = error;
    completed_.push_back(&client_connection);
  }

  void release_connection(const connection& client_connection) {
    connection_pool& server_pool = get_pool(client_connection.owner);
    if (client_connection.error || !client_connection.response.keep_alive() ||
        server_pool.is_closed || server_pool.open_connections.size() > max_pooled_connections)
      std::erase_if(server_pool.open_connections,
                    [&](const auto& pooled) { return pooled.get() == &client_connection; });
  }

  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> work_guard_{io_.get_executor()};
  std::function<std::optional<std::uint16_t>()> select_port_;
  std::string authorization_;
  std::deque<connection_pool> pools_;
  std::vector<connection*> completed_;
};

http_client::http_client(backend_address backend)
    : impl_(std::make_unique<impl>(std::move(backend))) {}

http_client::~http_client() = default;

void http_client::send_request(server_index sender, std::string_view path, std::string body,
                               duration timeout, response_handler on_complete) {
  impl_->send_request(sender, path, std::move(body), timeout, std::move(on_complete));
}

void http_client::close_connections(server_index server) {
  impl_->close_connections(server);
}

void http_client::poll_io(duration max_wait) {
  impl_->poll_io(max_wait);
}

void http_client::dispatch_replies() {
  impl_->dispatch_replies();
}

http_reply send_blocking_request(backend_address backend, std::string_view path, std::string body) {
  http_client client(std::move(backend));
  std::optional<http_reply> result;
  client.send_request({}, path, std::move(body), 1min,
                      [&](const http_reply& reply) { result = reply; });
  for (; !result; client.dispatch_replies()) client.poll_io(1s);
  return *result;
}

}  // namespace muster::bench
