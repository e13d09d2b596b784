#include <muster/app/http/server.hpp>

#include <format>
#include <future>
#include <sstream>
#include <stdexcept>
#include <utility>

#include <boost/asio/post.hpp>

#include <muster/app/http/listener.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::http {
namespace {

void run_and_wait(asio::io_context& context, std::function<void()> work) {
  std::packaged_task<void()> task{std::move(work)};
  const std::future<void> completion = task.get_future();
  asio::post(context, [task = std::move(task)]() mutable { task(); });
  completion.wait();
}

std::shared_ptr<listener> make_listener(std::string_view address, const connection_sets& sets) {
  const auto make_listen_error = [address](const std::string& cause) {
    return std::runtime_error{std::format("cannot listen on {}: {}", address, cause)};
  };
  try {
    return std::make_shared<listener>(sets, address);
  } catch (const boost::system::system_error& error) {
    throw make_listen_error(error.code().message());
  } catch (const std::runtime_error& error) {
    throw make_listen_error(error.what());
  }
}

}  // namespace

struct server::impl {
  connection_sets sets;
  std::shared_ptr<listener> connection_listener;
  asio::ip::tcp::endpoint endpoint;
  std::chrono::milliseconds shutdown_timeout{};
};

server::server(const std::vector<asio::io_context*>& contexts, std::string_view address,
               const application& app, const client_limits& limits)
    : impl_{std::make_unique<impl>()} {
  check_invariant(!contexts.empty(), "the server has at least one context");
  check_invariant(app.route_request && app.format_error, "route_request and format_error are set");
  client_limits per_thread_limits = limits;
  per_thread_limits.max_connections /= contexts.size();
  const usage_counter bytes_in_flight;
  for (asio::io_context* context : contexts)
    impl_->sets.push_back(
        std::make_shared<connection_set>(*context, app, per_thread_limits, bytes_in_flight));
  impl_->connection_listener = make_listener(address, impl_->sets);
  impl_->endpoint = impl_->connection_listener->get_endpoint();
  impl_->shutdown_timeout = limits.shutdown_timeout;
  asio::post(impl_->connection_listener->get_context(),
             [connection_listener = impl_->connection_listener] {
               connection_listener->start_accepting();
             });
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
server::~server() {
  stop_accepting_requests();
  const auto deadline = connection::clock::now() + impl_->shutdown_timeout;
  for (const auto& set : impl_->sets) {
    set->get_closed_future().wait_until(deadline);
    run_and_wait(set->get_context(), [&set] { set->close_all(); });
  }
}

std::string server::get_address() const {
  return (std::ostringstream{} << impl_->endpoint).str();
}

bool server::is_on_loopback() const {
  return impl_->endpoint.address().is_loopback();
}

void server::stop_accepting_requests() {
  run_and_wait(impl_->connection_listener->get_context(),
               [this] { impl_->connection_listener->close(); });
  for (const auto& set : impl_->sets)
    run_and_wait(set->get_context(), [&set] { set->close_gracefully(); });
}

}  // namespace muster::http
