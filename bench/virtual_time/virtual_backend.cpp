#include <muster/bench/virtual_time/virtual_backend.hpp>

#include <algorithm>
#include <array>
#include <format>

#include <muster/actors/runtime/actor.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster::bench {

virtual_backend::virtual_backend(const scenario& config)
    : config_(config),
      rng_(~config.seed),
      error_capture_([this](std::string error) { record_error(std::move(error)); }),
      runtime_(config.seed) {
  runtime_.set_disk_latency([this] {
    return should_inject_fault(&fault_model::commit_slow)
               ? rng_.next_logarithmic_delay(config_.model.commit_limit)
               : rng_.next_latency(config_.model.commit_time);
  });
  if (config.model.actor_fails > 0)
    runtime_.set_resume_observer([this](caf::abstract_actor& actor) { maybe_fail_actor(actor); });
  start_backend();
  while (!backend_->ready()) runtime_.advance(1s);
  start_time_ = runtime_.now();
  idle_actor_count_ = runtime_.get_actor_count();
  is_running_ = true;
  report_fault(backend_fault::start);
  schedule_next_minute_faults();
}

virtual_backend::~virtual_backend() {
  is_running_ = false;
  faulty_storage_->disconnect();
}

simulation_time virtual_backend::get_next_due_time() {
  const simulation_time next_request_time =
      inbound_requests.empty() ? simulation_time::max() : inbound_requests.front().arrival_time;
  const time_point next_timer_time = runtime_.get_next_deadline();
  return next_timer_time == never
             ? next_request_time
             : std::min(next_request_time, simulation_time{next_timer_time - start_time_});
}

void virtual_backend::run_until(simulation_time end_time) {
  for (inbound_request& inbound : inbound_requests) {
    // Requests with equal arrival times are submitted together, so that they race.
    if (inbound.arrival_time > now()) runtime_.advance(inbound.arrival_time - now());
    submit_request(inbound);
  }
  inbound_requests.clear();
  runtime_.advance(end_time - now());
}

void virtual_backend::submit_request(inbound_request& inbound) {
  if (!backend_)
    return outbound_messages.push_back({now(), outbound_message::response{inbound.request_id}});
  if (const auto* open_request = std::get_if<open_link>(&inbound.request);
      open_request && !open_request->snapshot.teleports.empty())
    report_fault(backend_fault::resync_during_call);
  backend_->submit(config_.backend.id, std::move(inbound.request),
                   [this, request_id = inbound.request_id,
                    generation = process_generation_](link_reply&& reply) {
                     if (!is_running_) return;
                     outbound_message::response response{request_id};
                     if (generation == process_generation_) response.reply = std::move(reply);
                     outbound_messages.push_back({now(), std::move(response)});
                   });
}

void virtual_backend::schedule_after(duration delay, std::function<void()> action) {
  runtime_.schedule(runtime_.now() + delay, [this, action = std::move(action)] {
    if (is_running_) action();
  });
}

void virtual_backend::check_final_state(violation_log& violations) {
  is_running_ = false;
  faulty_storage_->set_pending_crash(std::nullopt);
  if (!backend_) start_backend();
  const handoff_settings& handoff = config_.backend.handoff;
  runtime_.advance(2 * (handoff.started_host_absence + handoff.claim_lifetime));

  for (const violation& error : errors_)
    violations.add_violation(invariant::no_actor_failure, error.time, "the backend",
                             "logged: " + error.detail);
  for (const match_record& record : storage_.get_records(config_.backend.id))
    violations.add_violation(invariant::liveness, now(), record.id, "is still in the store");
  if (const std::size_t actor_count = runtime_.get_actor_count(); actor_count > idle_actor_count_)
    violations.add_violation(
        invariant::liveness, now(), "the backend",
        std::format("has {} actors that never terminated", actor_count - idle_actor_count_));
}

// Faults

bool virtual_backend::should_inject_fault(double fault_model::* probability_field) {
  return is_running_ && get_remaining_fault_time() > 0s &&
         rng_.next_bool(config_.model.*probability_field);
}

void virtual_backend::report_fault(backend_fault fault) {
  outbound_messages.push_back({now(), fault});
  if (fault == backend_fault::crash || fault == backend_fault::crash_before_commit ||
      fault == backend_fault::crash_after_commit)
    crash_backend();
}

void virtual_backend::record_write(const match_write& write) {
  if (is_running_) outbound_messages.push_back({now(), write});
}

void virtual_backend::schedule_next_minute_faults() {
  if (should_inject_fault(&fault_model::backend_crashes))
    schedule_after(rng_.next_duration(std::min<duration>(1min, get_remaining_fault_time())),
                   [this] { inject_random_crash(); });
  for (duration window_start = 0s;
       window_start < std::min<duration>(1min, get_remaining_fault_time()); window_start += 10s)
    if (should_inject_fault(&fault_model::actor_fails))
      schedule_after(window_start + rng_.next_duration(10s),
                     [this] { turns_until_failure_ = 1 + rng_.next_below(100); });
  if (get_remaining_fault_time() > 1min)
    schedule_after(1min, [this] { schedule_next_minute_faults(); });
}

// Commits are short, so a crash at a random time would rarely hit one. Half of all crashes are
// therefore deferred to the next commit.
void virtual_backend::inject_random_crash() {
  if (!backend_) return;
  if (rng_.next_bool(0.5)) return report_fault(backend_fault::crash);
  faulty_storage_->set_pending_crash(rng_.next_bool(0.5) ? backend_fault::crash_before_commit
                                                         : backend_fault::crash_after_commit);
}

// The old actors terminate asynchronously, disconnected from the storage and the network.
void virtual_backend::crash_backend() {
  ++process_generation_;
  faulty_storage_->disconnect();
  backend_.reset();
  const duration outage_duration = should_inject_fault(&fault_model::restart_slow)
                                       ? rng_.next_duration(config_.model.restart_limit)
                                       : rng_.next_latency(config_.model.restart_time);
  schedule_after(outage_duration, [this] {
    start_backend();
    report_fault(backend_fault::start);
  });
}

// Called before each actor turn. Counting turns selects a busy actor in the middle of an operation.
void virtual_backend::maybe_fail_actor(caf::abstract_actor& actor) {
  if (!is_running_ || turns_until_failure_ == 0) return;
  if (--turns_until_failure_ > 0) return;
  // The store and the supervisor live as long as the process, so a crash covers their failure.
  if (dynamic_cast<store_actor::base*>(&actor) || dynamic_cast<supervisor_actor::base*>(&actor))
    return;
  last_actor_failure_at_ = runtime_.now();
  const bool should_kill = rng_.next_bool(0.3);
  report_fault(should_kill ? backend_fault::actor_killed : backend_fault::actor_exception);
  caf::anon_send_exit(caf::actor_cast<caf::actor>(&actor),
                      should_kill ? caf::exit_reason::kill : caf::exit_reason::unknown);
}

void virtual_backend::record_error(std::string error) {
  // What an actor that was failed on purpose logs, and the actors that depend on it.
  constexpr std::array expected_endings{"received an exit message with an error",
                                        "a member of this registry shard failed",
                                        "one of its trackers failed", "restarts from its store"};
  const bool is_caused_by_injected_failure =
      runtime_.now() == last_actor_failure_at_ &&
      std::ranges::any_of(expected_endings,
                          [&](const char* ending) { return error.ends_with(ending); });
  if (!is_caused_by_injected_failure)
    errors_.push_back({.time = now(), .detail = std::move(error)});
}

void virtual_backend::start_backend() {
  faulty_storage::fault_controller& controller = *this;
  faulty_storage_ = std::make_shared<faulty_storage>(storage_, controller);
  backend_.emplace(runtime_, faulty_storage_, std::vector{config_.backend});
}

}  // namespace muster::bench
