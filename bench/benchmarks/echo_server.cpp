#include <muster/bench/benchmarks/echo_server.hpp>

#include <cstdio>
#include <fstream>
#include <memory>
#include <print>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <muster/bench/load_test/child_process.hpp>
#include <muster/bench/load_test/file_contents.hpp>
#include <muster/bench/load_test/http_client.hpp>
#include <muster/bench/simulation/random_generator.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster::bench::benchmarks {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;

// NOLINTBEGIN(misc-no-recursion): Asio runs a completion handler later, never from within the call.

class echo_connection : public std::enable_shared_from_this<echo_connection> {
 public:
  using socket = tcp::socket::rebind_executor<asio::io_context::executor_type>::other;

  explicit echo_connection(socket accepted_socket) : socket_(std::move(accepted_socket)) {
    socket_.set_option(tcp::no_delay{true});
    response_.set(http::field::content_type, "application/json");
  }

  void read_request() {
    request_ = {};
    http::async_read(socket_, buffer_, request_,
                     [self = shared_from_this()](beast::error_code error, std::size_t) {
                       if (!error) self->write_response();
                     });
  }

 private:
  void write_response() {
    response_.body() = boost::json::serialize(boost::json::parse(request_.body()));
    response_.prepare_payload();
    http::async_write(socket_, response_,
                      [self = shared_from_this()](beast::error_code error, std::size_t) {
                        if (!error) self->read_request();
                      });
  }

  socket socket_;
  beast::flat_buffer buffer_;
  http::request<http::string_body> request_;
  http::response<http::string_body> response_;
};

void accept_connections(asio::io_context& io, tcp::acceptor& acceptor) {
  acceptor.async_accept(io.get_executor(),
                        [&](beast::error_code error, echo_connection::socket peer) {
                          if (!error)
                            std::make_shared<echo_connection>(std::move(peer))->read_request();
                          accept_connections(io, acceptor);
                        });
}

// NOLINTEND(misc-no-recursion)

std::uint16_t wait_for_port(child_process& server, const std::filesystem::path& log_file) {
  std::uint16_t port = 0;
  for (; !(std::ifstream(log_file) >> port); std::this_thread::sleep_for(5ms))
    if (server.poll_exit_status())
      throw std::runtime_error("the echo server exited: " + read_file_contents(log_file));
  return port;
}

}  // namespace

void run_echo_server() {
  asio::io_context io{1};
  tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
  std::println("{}", acceptor.local_endpoint().port());
  std::fflush(stdout);
  accept_connections(io, acceptor);
  io.run();
}

duration measure_echo_cpu_time(const benchmark_harness& harness, std::size_t connection_count,
                               std::size_t request_count) {
  const std::filesystem::path log_file = harness.directory / "echo";
  std::filesystem::remove(log_file);
  child_process server({get_sibling_executable("benchmarks"), "--echo"}, log_file);
  random_generator id_generator{0};
  http_client client(
      {[port = wait_for_port(server, log_file)] { return port; }, id_generator.next_uuid()});
  const std::string poll_body =
      wire::encode_request(poll_commands{{id_generator.next_uuid()}, {id_generator.next_uuid()}});
  const auto send_requests = [&](std::size_t count) {
    repeat_request(client, connection_count, count, "/v1/poll", poll_body);
  };

  send_requests(connection_count);  // Opens the connections before the measurement.
  const duration start_cpu_time = server.get_cpu_time();
  send_requests(request_count);
  return server.get_cpu_time() - start_cpu_time;
}

}  // namespace muster::bench::benchmarks
