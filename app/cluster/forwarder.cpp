#include <muster/app/cluster/forwarder.hpp>

#include <algorithm>
#include <deque>
#include <format>
#include <sstream>
#include <tuple>
#include <unordered_set>

#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <spdlog/spdlog.h>

#include <muster/app/http/listener.hpp>
#include <muster/messages/support/invariant.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster::cluster {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using beast::http::field;

constexpr auto connect_timeout = 2s;
constexpr auto request_timeout = 28s;  // Above the longest poll, below Roblox's HTTP timeout.
constexpr auto idle_timeout = 60s;     // Well below the peer's own idle timeout.
constexpr auto warning_interval = 10s;
constexpr std::uint64_t max_response_bytes = 256U << 20U;

http::response make_forward_failure_response() {
  return http::make_unavailable_response(wire::encode_reply(link_error::unavailable));
}

}  // namespace

/// One thread's connection pool for one remote node.
class forwarder::peer : public std::enable_shared_from_this<peer> {
 public:
  peer(asio::io_context& context, const std::string& address, std::string authorization)
      : context_{context},
        address_{address},
        endpoint_{http::resolve_endpoint(context, address)},
        authorization_{std::move(authorization)} {}

  void send_request(const std::string& target, std::string_view body, http::responder respond) {
    const connection_ptr connection = *active_connections_.insert(acquire_connection()).first;
    connection->respond = std::move(respond);
    connection->request.target(target);
    connection->request.body() = body;
    connection->request.prepare_payload();
    if (connection->stream.socket().is_open()) return write_request(connection);
    connection->stream.expires_after(connect_timeout);
    connection->stream.async_connect(
        endpoint_, [self = shared_from_this(), connection](beast::error_code error) {
          if (!error)
            std::ignore = connection->stream.socket().set_option(tcp::no_delay{true}, error);
          error ? self->complete_request(connection, error) : self->write_request(connection);
        });
  }

  void close_expired_connections() {
    const auto cutoff = std::chrono::steady_clock::now() - idle_timeout;
    while (!idle_connections_.empty() && idle_connections_.front()->idle_since < cutoff)
      idle_connections_.pop_front();
  }

  void close_all_connections() {
    idle_connections_.clear();
    for (const connection_ptr& connection : active_connections_) connection->stream.close();
  }

 private:
  struct pooled_connection {
    explicit pooled_connection(asio::io_context& context) : stream{context.get_executor()} {}

    beast::basic_stream<tcp, asio::io_context::executor_type> stream;
    beast::flat_buffer buffer;
    beast::http::request<beast::http::string_body> request{beast::http::verb::post, "/", 11};
    std::optional<beast::http::response_parser<beast::http::string_body>> parser;
    http::responder respond;
    std::chrono::steady_clock::time_point idle_since;
  };
  using connection_ptr = std::shared_ptr<pooled_connection>;

  /// Returns the most recently used idle connection, so that surplus connections expire, or a new
  /// one if none is idle.
  connection_ptr acquire_connection() {
    close_expired_connections();
    if (idle_connections_.empty()) {
      auto connection = std::make_shared<pooled_connection>(context_);
      connection->request.set(field::host, address_);
      connection->request.set(field::authorization, authorization_);
      return connection;
    }
    connection_ptr connection = std::move(idle_connections_.back());
    idle_connections_.pop_back();
    return connection;
  }

  void write_request(const connection_ptr& connection) {
    connection->stream.expires_after(request_timeout);
    beast::http::async_write(
        connection->stream, connection->request,
        [self = shared_from_this(), connection](beast::error_code error, std::size_t) {
          error ? self->complete_request(connection, error) : self->read_response(connection);
        });
  }

  void read_response(const connection_ptr& connection) {
    std::string{}.swap(connection->request.body());  // Assignment would not free the memory.
    connection->parser.emplace().body_limit(max_response_bytes);
    beast::http::async_read(
        connection->stream, connection->buffer, *connection->parser,
        [self = shared_from_this(), connection](beast::error_code error, std::size_t) {
          self->complete_request(connection, error);
        });
  }

  void complete_request(const connection_ptr& connection, beast::error_code error) {
    active_connections_.erase(connection);
    const http::responder respond = std::exchange(connection->respond, nullptr);
    if (error) return fail_request(respond, error.message());

    auto peer_response = connection->parser->release();
    if (peer_response.keep_alive() && connection->stream.socket().is_open()) {
      connection->buffer.shrink_to_fit();
      connection->idle_since = std::chrono::steady_clock::now();
      idle_connections_.push_back(connection);
    }
    // The peer rejected this node's key. The game's key was valid, so do not pass the 401 on.
    if (peer_response.result() == beast::http::status::unauthorized)
      return fail_request(respond, "the peer rejected this node's key");
    http::response client_response{.status = peer_response.result_int(),
                                   .body = std::move(peer_response.body())};
    if (const auto retry_after = peer_response[field::retry_after]; !retry_after.empty())
      client_response.headers.emplace_back("Retry-After", retry_after);
    respond(std::move(client_response));
  }

  /// Responds with 503 and logs a rate-limited warning.
  void fail_request(const http::responder& respond, std::string_view cause) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_warning_at_) {
      next_warning_at_ = now + warning_interval;
      spdlog::warn("cannot forward to the node at {}: {}", address_, cause);
    }
    respond(make_forward_failure_response());
  }

  asio::io_context& context_;
  std::string address_;
  tcp::endpoint endpoint_;
  std::string authorization_;
  std::deque<connection_ptr> idle_connections_;
  std::unordered_set<connection_ptr> active_connections_;
  std::chrono::steady_clock::time_point next_warning_at_;
};

std::string resolve_advertised_address(const std::string& address) try {
  asio::io_context context;
  const tcp::endpoint endpoint = http::resolve_endpoint(context, address);
  if (endpoint.address().is_unspecified() || endpoint.port() == 0)
    throw std::runtime_error{"--advertise must give one host and port of this machine"};
  return (std::ostringstream{} << endpoint).str();
} catch (const std::runtime_error& error) {
  throw std::runtime_error{
      std::format("other nodes cannot reach this one at {}: {}", address, error.what())};
}

/// The peers of one thread. Accessed only on the thread that runs `context`.
struct forwarder::thread_state {
  void update_peers(const cluster_state& state) {
    std::erase_if(peers, [&](const auto& entry) {
      if (state.nodes.contains(entry.first)) return false;
      entry.second->close_all_connections();
      return true;
    });
    for (const auto& [id, node] : state.nodes) {
      // Addresses in `state` are numeric, so resolving them does not block.
      if (!peers.contains(id))
        peers.emplace(id, std::make_shared<peer>(context, node.address, authorization));
      peers.at(id)->close_expired_connections();
      // A node on standby has released its universes, and may never answer.
      if (node.is_standby()) peers.at(id)->close_all_connections();
    }
  }

  asio::io_context& context;
  std::string authorization;
  std::map<node_id, std::shared_ptr<peer>> peers;
};

forwarder::forwarder(const std::vector<asio::io_context*>& contexts, const std::string& node_key) {
  for (asio::io_context* context : contexts)
    thread_states_.push_back(
        std::make_shared<thread_state>(thread_state{*context, "Bearer " + node_key}));
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
forwarder::~forwarder() {
  update_peers(std::make_shared<cluster_state>());
}

void forwarder::send_request(const node_id& node, const std::string& target, std::string_view body,
                             http::responder respond) const {
  const auto current_thread = std::ranges::find_if(thread_states_, [](const auto& candidate) {
    return candidate->context.get_executor().running_in_this_thread();
  });
  check_invariant(current_thread != thread_states_.end(), "the caller runs on one of the contexts");
  const thread_state& local_state = **current_thread;
  const auto it = local_state.peers.find(node);
  if (it == local_state.peers.end()) return respond(make_forward_failure_response());
  it->second->send_request(target, body, std::move(respond));
}

void forwarder::update_peers(const std::shared_ptr<const cluster_state>& state) const {
  for (const auto& per_thread : thread_states_)
    asio::post(per_thread->context, [per_thread, state] { per_thread->update_peers(*state); });
}

}  // namespace muster::cluster
