#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <muster/app/config/config.hpp>
#include <muster/app/config/environment.hpp>

namespace muster {

struct server_options {
  std::string listen = "127.0.0.1:6878";  ///< `HOST:PORT`. Port 0 selects a free port.
  std::filesystem::path data_directory = "muster-data";
  std::size_t threads = 1;  ///< Thread count, shared by HTTP and the actors.

  /// A PostgreSQL URL, which makes this process a node of that database's cluster. If unset, SQLite
  /// is used.
  std::optional<std::string> store;
  std::optional<std::string> advertise;  ///< The address for other nodes. Defaults to `listen`.
  /// Duration of this node's cluster lease.
  std::chrono::seconds lease{5};

  /// Returns the config for a reload, or throws. May be called on any thread.
  std::function<config()> read_config;
  /// The result of `read_secret_variables`. It provides the keys of a universe that another node's
  /// config adds.
  environment_map environment;
};

/// The complete backend with its HTTP server. Serves on its own threads until destroyed.
class backend_server {
 public:
  /// Throws a `std::runtime_error` if the store cannot be opened or the address cannot be bound.
  backend_server(const server_options& options, const config& settings);

  /// Responds to pending polls, finishes in-flight writes, and releases this node's universes.
  ~backend_server();

  backend_server(const backend_server&) = delete;
  backend_server& operator=(const backend_server&) = delete;

  /// Returns the base URL, such as `http://127.0.0.1:6878`.
  [[nodiscard]] std::string get_url() const;

  /// Applies `settings` without losing tickets, in a cluster on every node. Otherwise throws a
  /// `std::runtime_error` that gives the cause.
  void reload(const config& settings);
  /// Applies the config that `server_options::read_config` returns. Logs the outcome and does not
  /// throw.
  void reload();

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace muster
