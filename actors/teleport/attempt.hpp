#pragma once

#include <optional>
#include <string>

#include <muster/messages/settings.hpp>

namespace muster {

/// The retry state machine for one player in one teleport request.
class attempt {
 public:
  enum class action { wait, retry, report_stuck, report_failure };

  attempt(const retry_policy& policy, time_point deadline, int call_count)
      : policy_(&policy), deadline_(deadline), call_count_(call_count) {}

  /// Records that the latest engine call has returned and is known to have failed.
  void record_failure(call_failure failure, time_point now);
  void record_still_teleporting(std::string message);
  /// Makes the current call the last one.
  void stop_retries();

  /// Advances the state to `now`, and returns the action that the tracker must take.
  action advance_to(time_point now);
  /// Returns the earliest time at which `advance_to` returns an action other than `wait`.
  [[nodiscard]] time_point get_next_deadline() const;

  [[nodiscard]] int get_call_count() const { return call_count_; }
  [[nodiscard]] const teleport_target& get_retry_target() const { return retry_target_; }
  [[nodiscard]] failure_reason get_failure_reason() const { return failure_reason_; }
  [[nodiscard]] std::optional<teleport_result> get_last_result() const { return last_result_; }
  [[nodiscard]] const std::string& get_last_message() const { return last_message_; }

 private:
  enum class attempt_state {
    in_flight,  ///< The call is running, or has returned and the player has not left yet.
    waiting_to_retry,
    outcome_unknown,
    failed,
  };

  const retry_policy* policy_;
  time_point deadline_;
  int call_count_;
  attempt_state state_ = attempt_state::in_flight;
  time_point retry_at_;
  bool may_retry_ = true;
  teleport_target retry_target_;
  failure_reason failure_reason_ = failure_reason::teleport_timed_out;
  std::optional<teleport_result> last_result_;
  std::string last_message_;
};

}  // namespace muster
