#include <muster/app/http/listener.hpp>

#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

#include <muster/messages/support/invariant.hpp>

namespace muster::http {
namespace {

using asio::ip::tcp;

constexpr int max_accepts_per_batch = 256;
constexpr std::chrono::milliseconds accept_retry_delay{100};

asio::io_context& get_first_context(const connection_sets& sets) {
  check_invariant(!sets.empty(), "the listener has at least one connection set");
  return sets.front()->get_context();
}

}  // namespace

tcp::endpoint resolve_endpoint(asio::io_context& context, std::string_view address) {
  const std::size_t colon_index = address.rfind(':');
  std::string_view host = address.substr(0, colon_index);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  const char* const end = address.data() + address.size();
  std::uint16_t port = 0;
  const auto parse_result = std::from_chars(address.data() + (colon_index + 1), end, port);
  if (colon_index == std::string_view::npos || host.empty() || parse_result.ec != std::errc{} ||
      parse_result.ptr != end)
    throw std::runtime_error{"it must be HOST:PORT, with a port from 0 to 65535"};
  return *tcp::resolver{context}.resolve(host, std::to_string(port)).begin();
}

listener::listener(connection_sets sets, std::string_view address)
    : context_{get_first_context(sets)},
      sets_{std::move(sets)},
      acceptor_{context_, resolve_endpoint(context_, address)} {}

// NOLINTBEGIN(misc-no-recursion): Asio runs a handler later, never from within the call.

void listener::start_accepting() {
  acceptor_.async_wait(tcp::acceptor::wait_read,
                       [self = shared_from_this()](const beast::error_code&) {
                         self->accept_pending_connections();
                       });
}

/// Accepts in batches. With one accept per iteration of a busy event loop, new clients would
/// wait behind all other work.
void listener::accept_pending_connections() {
  if (!acceptor_.is_open()) return;
  acceptor_.non_blocking(true);
  for (int attempt_count = 0; attempt_count < max_accepts_per_batch; ++attempt_count) {
    const auto target_set = sets_[next_set_index_ % sets_.size()];
    beast::error_code error;
    tcp_socket socket{target_set->get_context()};
    std::ignore = acceptor_.accept(socket, error);
    if (error == asio::error::would_block) return start_accepting();
    if (error == asio::error::connection_aborted) continue;
    if (error) return pause_accepting(error);
    is_failing_ = false;
    ++next_set_index_;
    asio::post(target_set->get_context(), [target_set, socket = std::move(socket)]() mutable {
      target_set->add_connection(std::move(socket));
    });
  }
  asio::post(context_, [self = shared_from_this()] { self->accept_pending_connections(); });
}

void listener::close() {
  acceptor_.close();
  pause_timer_.cancel();
}

/// Backs off, because without a free file descriptor an immediate retry would fail in a busy loop.
void listener::pause_accepting(const beast::error_code& error) {
  if (!std::exchange(is_failing_, true))
    spdlog::warn("cannot accept connections for now: {}", error.message());
  pause_timer_.expires_after(accept_retry_delay);
  pause_timer_.async_wait([self = shared_from_this()](const beast::error_code&) {
    self->accept_pending_connections();
  });
}

// NOLINTEND(misc-no-recursion)

}  // namespace muster::http
