#include <muster/app/http/connection_set.hpp>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>
#include <vector>

namespace muster::http {
namespace {

constexpr int sweeps_per_transfer_timeout = 8;

}  // namespace

connection_set::connection_set(asio::io_context& context, application app,
                               const client_limits& limits, usage_counter bytes_in_flight)
    : context_{context},
      shared_{.app = std::move(app),
              .limits = limits,
              .bytes_in_flight = std::move(bytes_in_flight),

              .on_closed = [this](const auto& closed_connection) {
                remove_connection(closed_connection);
              }} {}

void connection_set::add_connection(tcp_socket socket) {
  if (is_closing_) return;
  const auto client = std::make_shared<connection>(std::move(socket), shared_);
  open_connections_.insert(client);
  schedule_sweep();
  if (open_connections_.size() <= shared_.limits.max_connections) return client->start_serving();
  client->reject_connection();
}

void connection_set::close_gracefully() {
  if (std::exchange(is_closing_, true)) return;
  if (open_connections_.empty()) return closed_promise_.set_value();
  for (const auto& client : std::ranges::to<std::vector>(open_connections_))
    client->close_gracefully();
}

void connection_set::close_all() {
  for (const auto& client : std::ranges::to<std::vector>(open_connections_)) client->close();
  sweep_timer_.cancel();
}

void connection_set::remove_connection(const std::shared_ptr<connection>& closed_connection) {
  open_connections_.erase(closed_connection);
  if (is_closing_ && open_connections_.empty()) closed_promise_.set_value();
}

void connection_set::schedule_sweep() {
  if (open_connections_.empty() || std::exchange(is_sweep_scheduled_, true)) return;
  sweep_timer_.expires_after(shared_.limits.transfer_timeout / sweeps_per_transfer_timeout);
  sweep_timer_.async_wait([self = shared_from_this()](const beast::error_code&) {
    self->is_sweep_scheduled_ = false;
    self->close_timed_out_connections();
    self->schedule_sweep();
  });
}

void connection_set::close_timed_out_connections() {
  const auto now = connection::clock::now();
  std::vector<std::shared_ptr<connection>> timed_out;
  std::ranges::copy_if(open_connections_, std::back_inserter(timed_out),
                       [now](const auto& client) { return client->is_past_deadline(now); });
  for (const auto& client : timed_out) client->close();
}

}  // namespace muster::http
