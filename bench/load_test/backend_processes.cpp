#include <muster/bench/load_test/backend_processes.hpp>

#include <algorithm>
#include <fstream>
#include <random>
#include <system_error>
#include <thread>

#include <muster/bench/load_test/backend_config.hpp>
#include <muster/bench/load_test/file_contents.hpp>
#include <muster/bench/load_test/termination_signals.hpp>

namespace muster::bench {
namespace {

constexpr duration node_wait_timeout = 30s;
constexpr duration node_poll_interval = 5ms;

/// Returns the number after the last occurrence of `label` in the log `file`. Returns 0 if there is
/// none, or if that line is incomplete.
std::uint64_t find_last_logged_number(const std::filesystem::path& file, std::string_view label) {
  const std::string log_text = read_file_contents(file);
  const std::size_t position = log_text.rfind(label);
  if (position == std::string::npos || log_text.find('\n', position) == std::string::npos) return 0;
  return std::stoull(log_text.substr(position + label.size()));
}

}  // namespace

backend_processes::backend_processes(std::filesystem::path executable, universe_settings settings,
                                     backend_deployment deployment_options)
    : executable_(std::move(executable)), deployment_(std::move(deployment_options)) {
  // The database may be shared, so use a random universe id to avoid taking over another backend's
  // universe or loading its matches.
  if (!deployment_.store_url.empty())
    settings.id.text = "bench-" + std::to_string(std::random_device{}());
  std::ofstream(directory_ / "muster.toml") << format_backend_config(settings);
  for (std::size_t node_index = 0; node_index < deployment_.node_count; ++node_index) {
    const std::string suffix = node_index == 0 ? "" : std::to_string(node_index);
    nodes_.emplace_back().data_directory = directory_ / ("data" + suffix);
    nodes_.back().log_file = directory_ / ("log" + suffix);
    start_node(node_index);
    wait_until(&backend_processes::is_listening, node_index, "did not start listening");
  }
  game_key_ = read_key(std::string{settings.id.text});
}

std::string backend_processes::read_key(const std::string& key_name) const {
  std::string key;
  std::ifstream(nodes_.front().data_directory / "keys" / (key_name + ".key")) >> key;
  return key;
}

std::string backend_processes::get_dashboard_url() const {
  const std::string key = read_operator_key();
  return "http://127.0.0.1:" + std::to_string(nodes_.front().port) + "/dashboard" +
         (key.empty() ? "" : "#key=" + key);
}

backend_address backend_processes::get_node_address(std::size_t node_index) const {
  return {[&state = nodes_.at(node_index)] {
            return state.port == 0 ? std::nullopt : std::optional{state.port};
          },
          game_key_};
}

backend_address backend_processes::get_address() {
  return {[this] { return select_next_port(); }, game_key_};
}

std::optional<std::uint16_t> backend_processes::select_next_port() {
  for (std::size_t attempt = 0; attempt < nodes_.size(); ++attempt)
    if (const std::uint16_t port = nodes_[round_robin_counter_++ % nodes_.size()].port; port != 0)
      return port;
  return std::nullopt;
}

const child_process& backend_processes::get_process(std::size_t node_index) const {
  return nodes_.at(node_index).process.value();
}

std::size_t backend_processes::find_owner_node() const {
  const auto get_fence_token = [](const node_state& node) {
    return find_last_logged_number(node.log_file, " with fence ");
  };
  return std::ranges::max_element(nodes_, {}, get_fence_token) - nodes_.begin();
}

void backend_processes::start_node(std::size_t node_index) {
  node_state& state = nodes_.at(node_index);
  std::vector<std::string> arguments{executable_, "serve",
                                     "--listen",  "127.0.0.1:0",
                                     "--data",    state.data_directory,
                                     "--config",  directory_ / "muster.toml"};
  if (!deployment_.store_url.empty())
    arguments.insert(arguments.end(), {"--store", deployment_.store_url});
  if (!deployment_.lease.empty()) arguments.insert(arguments.end(), {"--lease", deployment_.lease});
  if (deployment_.thread_count > 0)
    arguments.insert(arguments.end(), {"--threads", std::to_string(deployment_.thread_count)});
  std::filesystem::remove(state.log_file);
  state.termination_signal = 0;
  state.process.emplace(std::move(arguments), state.log_file);
}

bool backend_processes::is_listening(std::size_t node_index) {
  node_state& state = nodes_.at(node_index);
  state.port = static_cast<std::uint16_t>(
      find_last_logged_number(state.log_file, "listening on http://127.0.0.1:"));
  return state.port != 0;
}

bool backend_processes::is_ready(std::size_t node_index) {
  return is_listening(node_index) &&
         send_blocking_request(get_node_address(node_index), "/healthz").status == 200;
}

void backend_processes::wait_until_ready() {
  for (std::size_t node_index = 0; node_index < get_node_count(); ++node_index)
    wait_until(&backend_processes::is_ready, node_index, "did not become ready");
}

void backend_processes::terminate_node(std::size_t node_index, int signal_number) {
  node_state& state = nodes_.at(node_index);
  terminated_cpu_time_ += get_process(node_index).get_cpu_time();
  state.port = 0;
  state.termination_signal = signal_number;
  get_process(node_index).send_signal(signal_number);
}

bool backend_processes::has_exited(std::size_t node_index) {
  node_state& state = nodes_.at(node_index);
  const auto status = state.process.value().poll_exit_status();
  if (status && status != 0 && state.termination_signal == SIGTERM)
    throw_with_logs("exited with status " + std::to_string(*status));
  return status.has_value();
}

duration backend_processes::get_cpu_time() const {
  duration total = terminated_cpu_time_;
  for (const node_state& node : nodes_)
    if (node.termination_signal == 0) total += node.process->get_cpu_time();
  return total;
}

std::size_t backend_processes::get_memory_bytes() const {
  std::size_t total = 0;
  for (const node_state& node : nodes_)
    if (node.termination_signal == 0) total += node.process->get_memory_bytes();
  return total;
}

std::size_t backend_processes::get_actor_count() const {
  std::size_t total = 0;
  for (const node_state& node : nodes_)
    total += find_last_logged_number(node.log_file, "actors running: ");
  return total;
}

std::size_t backend_processes::get_sqlite_bytes() const {
  std::size_t total = 0;
  for (const char* name : {"muster.db", "muster.db-wal"}) {
    std::error_code size_error;
    const auto bytes = std::filesystem::file_size(nodes_.front().data_directory / name, size_error);
    if (!size_error) total += bytes;
  }
  return total;
}

void backend_processes::check_health() {
  throw_if_interrupted();
  check_nodes();
}

void backend_processes::check_nodes() {
  for (node_state& node : nodes_) {
    if (node.termination_signal != 0) continue;
    if (const auto status = node.process->poll_exit_status())
      throw_with_logs("exited unexpectedly with status " + std::to_string(*status));
  }
}

void backend_processes::stop_nodes() {
  check_health();
  for (std::size_t node_index = 0; node_index < get_node_count(); ++node_index)
    terminate_node(node_index, SIGTERM);
  for (std::size_t node_index = 0; node_index < get_node_count(); ++node_index)
    wait_until(&backend_processes::has_exited, node_index, "did not exit on SIGTERM");
}

void backend_processes::wait_until(bool (backend_processes::*condition)(std::size_t),
                                   std::size_t node_index, const char* error_message) {
  for (duration elapsed{}; !(this->*condition)(node_index); elapsed += node_poll_interval) {
    check_health();
    if (elapsed >= node_wait_timeout) throw_with_logs(error_message);
    std::this_thread::sleep_for(node_poll_interval);
  }
}

void backend_processes::throw_with_logs(const std::string& error_message) const {
  constexpr std::size_t max_log_tail_bytes = 4'000;
  std::string message = "the backend " + error_message + ".";
  for (const node_state& node : nodes_) {
    const std::string log_text = read_file_contents(node.log_file);
    message += "\nTail of a node's log:\n" +
               log_text.substr(log_text.size() - std::min(log_text.size(), max_log_tail_bytes));
  }
  throw std::runtime_error(message);
}

}  // namespace muster::bench
