#include <muster/actors/teleport/attempt.hpp>

#include <algorithm>
#include <utility>

#include <muster/actors/teleport/retry_policy.hpp>

namespace muster {

void attempt::record_failure(call_failure failure, time_point now) {
  if (const auto delay = decide_retry(*policy_, call_count_, failure)) {
    state_ = attempt_state::waiting_to_retry;
    retry_at_ = now + *delay;
  } else {
    state_ = attempt_state::failed;
    failure_reason_ = delay.error();
  }
  if (!may_retry_) stop_retries();
  retry_target_ = std::move(failure.server);
  if (failure.kind == failure_kind::refused) {
    --call_count_;
    return;
  }
  last_result_ = failure.result;
  last_message_ = std::move(failure.message);
}

void attempt::record_still_teleporting(std::string message) {
  last_result_ = teleport_result::is_teleporting;
  last_message_ = std::move(message);
}

void attempt::stop_retries() {
  may_retry_ = false;
  if (state_ != attempt_state::waiting_to_retry) return;
  state_ = attempt_state::failed;
  failure_reason_ = failure_reason::teleport_failed;
}

attempt::action attempt::advance_to(time_point now) {
  if (now < get_next_deadline()) return action::wait;
  if (state_ == attempt_state::in_flight) {
    // The deadline stops retries but cannot cancel the engine call, so the player may still leave.
    state_ = attempt_state::outcome_unknown;
    return action::report_stuck;
  }
  if (state_ == attempt_state::failed || now >= deadline_) return action::report_failure;
  state_ = attempt_state::in_flight;
  ++call_count_;
  return action::retry;
}

time_point attempt::get_next_deadline() const {
  switch (state_) {
    case attempt_state::in_flight:
      return deadline_;
    case attempt_state::waiting_to_retry:
      return std::min(retry_at_, deadline_);
    case attempt_state::failed:
      return time_point::min();
    case attempt_state::outcome_unknown:
      break;
  }
  return never;
}

}  // namespace muster
