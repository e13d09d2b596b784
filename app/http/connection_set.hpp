#pragma once

#include <future>
#include <memory>
#include <unordered_set>

#include <boost/asio/steady_timer.hpp>

#include <muster/app/http/connection.hpp>

namespace muster::http {

/// The connections of one thread. All functions run on that thread. One periodic timer checks every
/// connection's deadline, so that a request does not need its own timer.
class connection_set : public std::enable_shared_from_this<connection_set> {
 public:
  connection_set(asio::io_context& context, application app, const client_limits& limits,
                 usage_counter bytes_in_flight);

  [[nodiscard]] asio::io_context& get_context() const { return context_; }
  /// The future is ready once `close_gracefully` was called and all connections are closed. One
  /// other thread may wait on it.
  [[nodiscard]] const std::future<void>& get_closed_future() const { return closed_future_; }

  void add_connection(tcp_socket socket);
  void close_gracefully();
  void close_all();

 private:
  void remove_connection(const std::shared_ptr<connection>& closed_connection);
  void schedule_sweep();
  void close_timed_out_connections();

  asio::io_context& context_;
  connection::shared_state shared_;
  std::unordered_set<std::shared_ptr<connection>> open_connections_;
  asio::steady_timer sweep_timer_{context_};
  bool is_sweep_scheduled_ = false;
  bool is_closing_ = false;
  std::promise<void> closed_promise_;
  std::future<void> closed_future_ = closed_promise_.get_future();
};

}  // namespace muster::http
