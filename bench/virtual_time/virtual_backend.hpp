#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <muster/actors/backend.hpp>
#include <muster/actors/testing/memory_storage.hpp>
#include <muster/actors/testing/simulated_runtime.hpp>
#include <muster/bench/checker/violation_log.hpp>
#include <muster/bench/simulation/random_generator.hpp>
#include <muster/bench/simulation/scenario.hpp>
#include <muster/bench/virtual_time/error_log_capture.hpp>
#include <muster/bench/virtual_time/faulty_storage.hpp>
#include <muster/bench/virtual_time/lookahead_channel.hpp>

namespace muster::bench {

/// Runs the production actors in virtual time, with injected crashes, actor failures and storage
/// faults. Must be used only on the thread that constructed it.
class virtual_backend final : private faulty_storage::fault_controller {
 public:
  explicit virtual_backend(const scenario& config);
  ~virtual_backend() override;

  std::vector<inbound_request> inbound_requests;  ///< Sorted by arrival time.
  std::vector<outbound_message> outbound_messages;

  /// Returns the time of the next request or timer.
  [[nodiscard]] simulation_time get_next_due_time();
  /// Runs the actors up to `end_time` and submits `inbound_requests`, which must all arrive by
  /// then.
  void run_until(simulation_time end_time);

  /// Runs the backend with no game servers until all state should have expired. Adds logged errors,
  /// remaining match records and leaked actors to `violations`.
  void check_final_state(violation_log& violations);

 private:
  bool should_inject_fault(double fault_model::* probability_field) override;
  void report_fault(backend_fault fault) override;
  void record_write(const match_write& write) override;

  [[nodiscard]] simulation_time now() const {
    return simulation_time{runtime_.now() - start_time_};
  }
  [[nodiscard]] duration get_remaining_fault_time() const {
    return simulation_time{config_.fault_period} - now();
  }
  void schedule_after(duration delay, std::function<void()> action);
  void submit_request(inbound_request& inbound);
  void start_backend();
  void schedule_next_minute_faults();
  void inject_random_crash();
  void crash_backend();
  void maybe_fail_actor(caf::abstract_actor& actor);
  void record_error(std::string error);

  const scenario& config_;
  random_generator rng_;
  /// Faults and outbound messages are enabled only while the simulation runs.
  bool is_running_ = false;
  /// Increases with each crash. Replies from an earlier generation are dropped.
  std::uint32_t process_generation_ = 0;
  std::uint64_t turns_until_failure_ = 0;
  time_point last_actor_failure_at_;
  std::vector<violation> errors_;
  error_log_capture error_capture_;
  testing::memory_storage storage_;
  testing::simulated_runtime runtime_;
  std::shared_ptr<faulty_storage> faulty_storage_;
  std::optional<backend> backend_;
  time_point start_time_;
  std::size_t idle_actor_count_ = 0;
};

}  // namespace muster::bench
