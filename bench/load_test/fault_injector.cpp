#include <muster/bench/load_test/fault_injector.hpp>

#include <csignal>
#include <stdexcept>

namespace muster::bench {
namespace {

constexpr duration recovery_timeout = 2min;
/// Long enough for a restarted node to join the cluster, or for a new owner to form matches.
constexpr duration stabilization_delay = 2s;

}  // namespace

fault_injector::fault_injector(const load_test_options& options, const scenario& scenario_config,
                               backend_processes& backend, reconnect_monitor& monitor)
    : options_(options), backend_(backend), monitor_(monitor) {
  random_generator generator{scenario_config.seed};
  const std::size_t fault_count = options.round_count * options.process_faults.size();
  // One extra slot leaves time for players to arrive before the first fault and after the last.
  const duration slot_duration = scenario_config.arrival_window / (fault_count + 1);
  for (std::size_t index = 0; index < fault_count; ++index) {
    const duration start_offset =
        slot_duration / 4 + slot_duration * index + generator.next_duration(slot_duration / 2);
    scheduled_faults_.emplace_back(simulation_time{start_offset},
                                   options.process_faults[index % options.process_faults.size()]);
  }
}

bool fault_injector::is_done() const {
  return scheduled_faults_.empty() && steps_.empty() &&
         (records_.empty() || records_.back().full_recovery_delay);
}

void fault_injector::run_due_steps(simulation_time now, std::size_t players_online) {
  now_ = now;
  for (; !steps_.empty() && steps_.front().is_ready(); steps_.pop_front()) {
    steps_.front().action();
    step_start_time_ = now;
  }
  if (!records_.empty() && !records_.back().full_recovery_delay) {
    fault_record& current_fault = records_.back();
    if (current_fault.first_recovery_delay > 0s && monitor_.are_all_servers_served())
      current_fault.full_recovery_delay = now - current_fault.start_time;
    if (now > step_start_time_ + recovery_timeout)
      backend_.throw_with_logs("did not recover in two minutes");
  }
  if (!steps_.empty() || scheduled_faults_.empty() || now < scheduled_faults_.front().first) return;
  start_fault(scheduled_faults_.front().second, players_online);
  scheduled_faults_.pop_front();
}

void fault_injector::start_fault(process_fault kind, std::size_t players_online) {
  records_.push_back({kind, now_, players_online});
  step_start_time_ = now_;
  monitor_.reset_tracking();
  switch (kind) {
    case process_fault::kill:
      return kill_node(backend_.find_owner_node());
    case process_fault::freeze:
      return freeze_node(backend_.find_owner_node());
    case process_fault::restart_store:
      return restart_store();
    case process_fault::restart:
      for (std::size_t node_index = 0; node_index < backend_.get_node_count(); ++node_index)
        restart_node(node_index);
      return queue_recovery_wait();
  }
}

void fault_injector::kill_node(std::size_t node_index) {
  backend_.terminate_node(node_index, SIGKILL);
  queue_monitor_reset([this, node_index] { return backend_.has_exited(node_index); });
  // In a cluster, the other nodes must recover before the killed node restarts.
  if (backend_.get_node_count() > 1) queue_recovery_wait();
  queue_node_start(node_index);
  if (backend_.get_node_count() == 1) queue_recovery_wait();
}

void fault_injector::freeze_node(std::size_t node_index) {
  backend_.get_process(node_index).send_signal(SIGSTOP);
  queue_monitor_reset([this, node_index] { return backend_.get_process(node_index).is_stopped(); });
  queue_recovery_wait();
  queue_delay(stabilization_delay);
  queue_step([] { return true; },
             [this, node_index] { backend_.get_process(node_index).send_signal(SIGCONT); });
}

void fault_injector::restart_node(std::size_t node_index) {
  queue_step([] { return true; },
             [this, node_index] {
               backend_.terminate_node(node_index, SIGTERM);
               monitor_.reset_tracking();
             });
  queue_node_start(node_index);
  if (node_index + 1 < backend_.get_node_count()) queue_delay(stabilization_delay);
}

void fault_injector::restart_store() {
  store_command_.emplace(std::vector<std::string>{"/bin/sh", "-c", options_.restart_store_command},
                         "/dev/null");
  queue_step(
      [this] { return store_command_->poll_exit_status().has_value(); },
      [this] {
        if (const int status = store_command_->poll_exit_status().value_or(0); status != 0)
          throw std::runtime_error("--restart-store ended with status " + std::to_string(status));
        monitor_.reset_tracking();
      });
  queue_recovery_wait();
}

void fault_injector::queue_node_start(std::size_t node_index) {
  queue_step([this, node_index] { return backend_.has_exited(node_index); },
             [this, node_index] { backend_.start_node(node_index); });
  queue_step([this, node_index] { return backend_.is_listening(node_index); });
}

// Resets the monitor only once `is_down` is true, because a node may answer a few more requests
// before a signal takes effect.
void fault_injector::queue_monitor_reset(std::function<bool()> is_down) {
  queue_step(std::move(is_down), [this] { monitor_.reset_tracking(); });
}

void fault_injector::queue_recovery_wait() {
  queue_step([this] { return monitor_.is_any_server_served(); },
             [this] { records_.back().first_recovery_delay = now_ - records_.back().start_time; });
}

void fault_injector::queue_delay(duration delay) {
  queue_step([this, delay] { return now_ >= step_start_time_ + delay; });
}

void fault_injector::queue_step(std::function<bool()> is_ready, std::function<void()> action) {
  steps_.push_back({std::move(is_ready), std::move(action)});
}

}  // namespace muster::bench
