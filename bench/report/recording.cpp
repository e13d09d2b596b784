#include <muster/bench/report/recording.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace muster::bench {
namespace {

class timing_observer final : public observer {
 public:
  timing_observer(const scenario& scenario_config, recording& output)
      : output_(output), player_timings_(scenario_config.player_count) {}

  void on_event(event_context context, const event& game_event) override {
    const auto* search = std::get_if<search_request>(&game_event);
    if (!search) return;
    search_start_times_.emplace(std::pair{context.server, search->ticket}, context.time);
    for (const ticket_member& member : search->players) {
      player_timing& timing = player_timings_.at(to_index(member.player.user));
      if (!timing.first_search_time) timing.first_search_time = context.time;
    }
  }

  void on_command(event_context context, const command& executed_command) override {
    std::visit([&](const auto& payload) { this->record_command(context, payload); },
               executed_command);
  }

 private:
  struct player_timing {
    std::optional<simulation_time> first_search_time;
    bool is_recorded = false;
  };

  void record_command(event_context, const teleport_call&) { ++output_.teleport_call_count; }

  void record_command(event_context context, const search_ended& ended) {
    const auto start_entry = search_start_times_.extract({context.server, ended.ticket});
    if (start_entry && ended.outcome == ticket_outcome::matched)
      output_.search_times.push_back(context.time - start_entry.mapped());
  }

  void record_command(event_context context, const match_started& started) {
    for (const user_id user : started.present) {
      player_timing& timing = player_timings_.at(to_index(user));
      if (!std::exchange(timing.is_recorded, true) && timing.first_search_time)
        output_.end_to_end_times.push_back(context.time - *timing.first_search_time);
    }
  }

  static void record_command(event_context, const auto&) {}

  recording& output_;
  std::map<std::pair<server_index, ticket_id>, simulation_time> search_start_times_;
  std::vector<player_timing> player_timings_;
};

}  // namespace

recording record_run(simulation_runner run_simulation, const scenario& scenario_config,
                     const progress_listener& on_progress) {
  recording result;
  timing_observer timings(scenario_config, result);
  const auto record_progress = [&](const simulation_progress& current_progress) {
    result.progress_history.push_back(current_progress);
    if (on_progress) on_progress(current_progress);
  };
  result.run = run_simulation(scenario_config, {record_progress, {&timings}});
  std::ranges::sort(result.search_times);
  std::ranges::sort(result.end_to_end_times);
  return result;
}

}  // namespace muster::bench
