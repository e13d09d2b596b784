#pragma once

#include <csignal>
#include <deque>
#include <filesystem>
#include <optional>

#include <muster/bench/load_test/child_process.hpp>
#include <muster/bench/load_test/http_client.hpp>
#include <muster/bench/load_test/load_test_options.hpp>
#include <muster/bench/load_test/temporary_directory.hpp>
#include <muster/messages/settings.hpp>

namespace muster::bench {

/// The `muster serve` child processes of a load test. They listen on loopback and keep their config
/// and data in a temporary directory.
class backend_processes {
 public:
  /// Returns once every node is listening. `executable` is the path of `muster`.
  backend_processes(std::filesystem::path executable, universe_settings settings,
                    backend_deployment deployment_options = {});

  /// The returned address distributes connections round-robin over the listening nodes, like a load
  /// balancer.
  [[nodiscard]] backend_address get_address();
  [[nodiscard]] backend_address get_node_address(std::size_t node_index) const;
  /// Empty if the database already had an operator key, in which case the backend generated none.
  [[nodiscard]] std::string read_operator_key() const { return read_key("operator"); }
  /// The URL includes the operator key, which the page uses to log in.
  [[nodiscard]] std::string get_dashboard_url() const;

  [[nodiscard]] std::size_t get_node_count() const { return nodes_.size(); }
  [[nodiscard]] const child_process& get_process(std::size_t node_index = 0) const;
  /// Returns the index of the node that most recently acquired the universe.
  [[nodiscard]] std::size_t find_owner_node() const;

  void start_node(std::size_t node_index);
  [[nodiscard]] bool is_listening(std::size_t node_index);
  /// Blocks until every node is listening and passes its health check.
  void wait_until_ready();
  void terminate_node(std::size_t node_index, int signal_number);
  /// Throws if the node exited with a nonzero status after SIGTERM.
  [[nodiscard]] bool has_exited(std::size_t node_index);

  // Each of these returns the sum over all nodes.
  [[nodiscard]] duration get_cpu_time() const;
  [[nodiscard]] std::size_t get_memory_bytes() const;
  [[nodiscard]] std::size_t get_actor_count() const;  ///< From the latest log entries.
  [[nodiscard]] std::size_t get_sqlite_bytes() const;

  /// Must be called frequently. Throws if a node exited unexpectedly or the bench was interrupted.
  void check_health();
  /// Like `check_health`, for a caller that handles interrupts itself.
  void check_nodes();
  /// Sends SIGTERM to every node. Throws unless all exit with status 0.
  void stop_nodes();
  /// Throws an error that contains `error_message` and the tail of each node's log.
  [[noreturn]] void throw_with_logs(const std::string& error_message) const;

 private:
  struct node_state {
    std::filesystem::path data_directory;
    std::filesystem::path log_file;
    std::optional<child_process> process;
    std::uint16_t port = 0;  ///< 0 while the node is not listening.
    int termination_signal = 0;
  };

  void wait_until(bool (backend_processes::*condition)(std::size_t), std::size_t node_index,
                  const char* error_message);
  bool is_ready(std::size_t node_index);
  std::optional<std::uint16_t> select_next_port();
  [[nodiscard]] std::string read_key(const std::string& key_name) const;

  std::filesystem::path executable_;
  backend_deployment deployment_;
  temporary_directory directory_;
  std::deque<node_state> nodes_;
  std::string game_key_;
  std::size_t round_robin_counter_ = 0;
  duration terminated_cpu_time_{};
};

}  // namespace muster::bench
