#include <muster/bench/virtual_time/virtual_run.hpp>

#include <oneapi/tbb/task_group.h>

#include <muster/bench/virtual_time/virtual_backend.hpp>

namespace muster::bench {

constexpr std::size_t min_players_for_two_threads = 5'000;

void run_until_finished(simulation& active_simulation, const run_listeners& listeners,
                        const std::function<void()>& run_step) {
  for (observer* run_observer : listeners.observers) active_simulation.add_observer(*run_observer);
  duration next_report_time{};
  while (!active_simulation.is_finished()) {
    run_step();
    if (!listeners.on_progress) continue;
    const simulation_progress progress = active_simulation.get_progress();
    if (progress.elapsed < next_report_time && !active_simulation.is_finished()) continue;
    listeners.on_progress(progress);
    next_report_time += 1s;
  }
}

simulation_result run_in_virtual_time(const scenario& config, const run_listeners& listeners) {
  scheduler task_scheduler;
  virtual_backend simulated_backend(config);
  // `random_generator::next_latency` never returns less than half of the mean.
  lookahead_channel channel(task_scheduler, std::max<duration>(config.model.network_time / 2, 1us));
  simulation active_simulation(config, task_scheduler, channel, make_connector_factory(config));
  const bool use_two_threads = config.player_count >= min_players_for_two_threads;
  tbb::task_group simulation_tasks;
  run_until_finished(active_simulation, listeners, [&] {
    channel.swap_buffers(simulated_backend.outbound_messages, simulated_backend.inbound_requests);
    const simulation_time window_end =
        std::min(channel.get_next_due_time(), simulated_backend.get_next_due_time()) +
        channel.get_transit_latency() - 1us;
    const auto run_simulation_window = [&, window_end] {
      channel.run_simulation(window_end, active_simulation.get_observers());
    };
    if (use_two_threads) {
      simulation_tasks.run(run_simulation_window);
    } else {
      run_simulation_window();
    }
    simulated_backend.run_until(window_end);
    if (use_two_threads) simulation_tasks.wait();
  });
  simulation_result result = active_simulation.finish_run();
  simulated_backend.check_final_state(result.violations);
  return result;
}

}  // namespace muster::bench
