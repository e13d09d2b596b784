#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <muster/app/http/connection_set.hpp>

namespace muster::http {

using connection_sets = std::vector<std::shared_ptr<connection_set>>;

/// Resolves `HOST:PORT` or `[IPV6]:PORT`. Blocks on DNS if the host is a name. Throws if `address`
/// is malformed or does not resolve.
asio::ip::tcp::endpoint resolve_endpoint(asio::io_context& context, std::string_view address);

/// Accepts connections and distributes them round-robin over the connection sets. Runs on the first
/// set's thread.
class listener : public std::enable_shared_from_this<listener> {
 public:
  /// `sets` must not be empty. Throws if it cannot listen on `address`.
  listener(connection_sets sets, std::string_view address);

  [[nodiscard]] asio::io_context& get_context() const { return context_; }
  [[nodiscard]] asio::ip::tcp::endpoint get_endpoint() const { return acceptor_.local_endpoint(); }

  void start_accepting();
  void close();

 private:
  void accept_pending_connections();
  void pause_accepting(const beast::error_code& error);

  asio::io_context& context_;
  connection_sets sets_;
  std::size_t next_set_index_ = 0;
  asio::ip::tcp::acceptor acceptor_;
  asio::steady_timer pause_timer_{context_};
  bool is_failing_ = false;
};

}  // namespace muster::http
