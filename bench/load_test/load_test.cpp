#include <muster/bench/load_test/load_test.hpp>

#include <algorithm>
#include <format>
#include <stdexcept>
#include <unordered_map>

#include <muster/app/process/descriptor_limit.hpp>
#include <muster/bench/load_test/backend_processes.hpp>
#include <muster/bench/load_test/cpu_throttle.hpp>
#include <muster/bench/load_test/http_transport.hpp>
#include <muster/bench/load_test/termination_signals.hpp>

namespace muster::bench {
namespace {

constexpr std::size_t files_per_server = 2;
constexpr std::size_t min_match_servers = 100;
constexpr std::size_t min_probed_servers = 500;
constexpr duration monitor_interval = 20ms;
constexpr int max_sample_count = 180;

/// Returns how many match servers fit within the open-file limit in addition to the lobbies. Throws
/// if fewer than `min_match_servers` fit.
std::size_t get_match_server_capacity(const scenario& scenario_config) {
  const std::size_t file_limit = raise_descriptor_limit();
  const std::size_t required_files =
      (scenario_config.lobby_count + min_match_servers) * files_per_server;
  if (file_limit < required_files)
    throw std::runtime_error(
        std::format("{} lobbies need {} open files, and the limit is {}; raise `ulimit -Hn`, or "
                    "use fewer servers",
                    scenario_config.lobby_count, required_files, file_limit));
  return file_limit / files_per_server - scenario_config.lobby_count;
}

class search_failure_counter final : public observer {
 public:
  explicit search_failure_counter(backend_measurements& measurements)
      : measurements_(measurements) {}

  void on_command(event_context, const command& executed_command) override {
    const auto* ended = std::get_if<search_ended>(&executed_command);
    if (ended == nullptr) return;
    if (ended->reason == ticket_reason::overloaded)
      ++measurements_.shed_search_count;
    else if (ended->outcome == ticket_outcome::failed || ended->outcome == ticket_outcome::expired)
      ++measurements_.failed_search_count;
  }

 private:
  backend_measurements& measurements_;
};

class search_latency_recorder final : public observer {
 public:
  void on_event(event_context context, const event& game_event) override {
    if (const auto* search = std::get_if<search_request>(&game_event))
      search_start_times_[search->players.front().player.user] = context.time;
  }

  void on_command(event_context context, const command& executed_command) override {
    const auto* call = std::get_if<teleport_call>(&executed_command);
    if (call == nullptr || call->order.tracker != trackers::match) return;
    for (const player_ref player : call->players)
      if (const auto start_entry = search_start_times_.extract(player.user))
        latencies_.push_back(context.time - start_entry.mapped());
  }

  [[nodiscard]] percentiles get_percentiles() { return compute_percentiles(latencies_); }

 private:
  std::unordered_map<user_id, simulation_time> search_start_times_;
  std::vector<duration> latencies_;
};

/// Runs one batch of players in a new simulation against a backend that is already running.
class load_test_batch {
 public:
  load_test_batch(scenario scenario_config, backend_processes& backend,
                  const load_test_options& options, const load_test_callbacks& callbacks)
      : scenario_config_(std::move(scenario_config)),
        options_(options),
        callbacks_(callbacks),
        backend_(backend) {
    simulation_.add_observer(failure_counter_);
    simulation_.add_observer(latency_recorder_);
    if (options.cpu_percent > 0) throttle_.emplace(backend_.get_process(), options.cpu_percent);
  }

  load_test_result run_to_completion() {
    while (!simulation_.is_finished() || !fault_injector_.is_done()) {
      transport_.poll_io(std::min(scheduler_.get_next_due_time(), next_monitor_time_) -
                         get_wall_time());
      scheduler_.skip_to(get_wall_time());
      transport_.dispatch_replies();
      scheduler_.advance_to(get_wall_time());
      if (scheduler_.now() >= next_monitor_time_) monitor_run();
    }
    monitor_run();
    measurements_.cpu_time = backend_.get_cpu_time() - start_cpu_time_;
    measurements_.thread_cpu_times = backend_.get_process().get_thread_cpu_times();
    measurements_.search_to_teleport = latency_recorder_.get_percentiles();
    measurements_.injected_faults = fault_injector_.get_records();
    return {.player_count = scenario_config_.player_count,
            .run_result = simulation_.finish_run(),
            .backend = std::move(measurements_)};
  }

  [[nodiscard]] bool is_last_batch() const { return is_last_batch_; }

 private:
  [[nodiscard]] simulation_time get_wall_time() const {
    return simulation_time{
        std::chrono::floor<duration>(std::chrono::steady_clock::now() - start_time_)};
  }

  void monitor_run() {
    const simulation_time now = scheduler_.now();
    const simulation_progress current_progress = simulation_.get_progress();
    next_monitor_time_ = now + monitor_interval;
    if (!is_last_batch_ && consume_interrupt()) stop_arrivals(current_progress);
    is_last_batch_ ? backend_.check_health() : backend_.check_nodes();
    fault_injector_.run_due_steps(
        now, current_progress.flows_started - current_progress.flows_completed);
    if (callbacks_.on_progress) callbacks_.on_progress(current_progress);
    if (options_.arrival_rate == 0 || now < next_sample_time_) return;
    next_sample_time_ += std::max<duration>(1s, scenario_config_.arrival_window / max_sample_count);
    measurements_.samples.push_back(
        {now, current_progress.flows_started, current_progress.admitted_count,
         measurements_.shed_search_count, backend_.get_cpu_time() - start_cpu_time_,
         backend_.get_memory_bytes(), backend_.get_actor_count(), backend_.get_sqlite_bytes()});
  }

  // Players who have already joined continue, because the invariant checker can only evaluate
  // players who have finished.
  void stop_arrivals(const simulation_progress& current_progress) {
    is_last_batch_ = true;
    scenario_config_.player_count = std::max<std::size_t>(current_progress.flows_started, 1);
    scenario_config_.fault_period =
        std::min(scenario_config_.fault_period, current_progress.elapsed);
    if (callbacks_.on_arrivals_stopped) callbacks_.on_arrivals_stopped();
  }

  scenario scenario_config_;
  const load_test_options& options_;
  const load_test_callbacks& callbacks_;
  bool is_last_batch_ = !options_.is_endless;
  backend_measurements measurements_;
  search_failure_counter failure_counter_{measurements_};
  search_latency_recorder latency_recorder_;
  backend_processes& backend_;
  std::optional<cpu_throttle> throttle_;
  http_transport transport_{backend_.get_address()};
  reconnect_monitor reconnect_monitor_{transport_};
  scheduler scheduler_;
  simulation simulation_{scenario_config_, scheduler_, reconnect_monitor_,
                         make_connector_factory(scenario_config_)};
  fault_injector fault_injector_{options_, scenario_config_, backend_, reconnect_monitor_};
  const duration start_cpu_time_ = backend_.get_cpu_time();
  const std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
  simulation_time next_monitor_time_;
  simulation_time next_sample_time_;
};

load_test_result run_batches(scenario scenario_config, backend_processes& backend,
                             const load_test_options& options,
                             const load_test_callbacks& callbacks) {
  for (std::size_t earlier_player_count = 0;;
       earlier_player_count += scenario_config.player_count) {
    load_test_batch batch(scenario_config, backend, options, callbacks);
    load_test_result result = batch.run_to_completion();
    result.earlier_player_count = earlier_player_count;
    if (batch.is_last_batch() || result.run_result.violations.get_count() > 0) return result;
    ++scenario_config.seed;
    ++scenario_config.batch_index;
  }
}

}  // namespace

std::size_t get_max_lobby_count() {
  return std::max(raise_descriptor_limit() / files_per_server, min_match_servers) -
         min_match_servers;
}

load_test_result run_load_test(scenario scenario_config, const std::filesystem::path& executable,
                               const load_test_callbacks& callbacks,
                               const load_test_options& options) {
  validate_load_test_options(options);
  apply_load_test_options(scenario_config, options);
  // Reserve half of the capacity for partly filled servers and duplicated requests.
  const std::size_t match_server_budget = get_match_server_capacity(scenario_config) / 2;
  scenario_config.max_online_players =
      std::min(scenario_config.max_online_players,
               match_server_budget * scenario_config.get_seats_per_match());
  backend_processes backend(executable, scenario_config.backend, options.backend);
  if (callbacks.on_dashboard_ready) callbacks.on_dashboard_ready(backend.get_dashboard_url());
  load_test_result result = run_batches(scenario_config, backend, options, callbacks);
  backend.stop_nodes();
  result.backend.memory = measure_memory_usage(
      executable, std::clamp(min_probed_servers, scenario_config.lobby_count,
                             scenario_config.lobby_count + match_server_budget));
  return result;
}

}  // namespace muster::bench
