#include <muster/bench/report/charts.hpp>

#include <algorithm>
#include <format>
#include <span>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <muster/bench/report/summary_table.hpp>
#include <muster/bench/simulation/duration_conversion.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

namespace json = boost::json;
using duration_samples = std::span<const duration>;

// Series are downsampled to about this many points, whatever the length of the run.
constexpr std::size_t max_points_per_series = 200;

json::value make_series(const char* label, const char* color, json::array data) {
  return {{"label", label}, {"color", color}, {"data", std::move(data)}};
}

json::array make_strategy_series(json::array muster_data, json::array baseline_data) {
  return {make_series("Muster", "muster", std::move(muster_data)),
          make_series("Recipe", "recipe", std::move(baseline_data))};
}

std::string serialize_plot(const char* kind, const char* unit, json::array all_series,
                           json::array labels = {}) {
  return json::serialize(json::value{{"kind", kind},
                                     {"unit", unit},
                                     {"series", std::move(all_series)},
                                     {"labels", std::move(labels)}});
}

// Latency charts

json::array make_cumulative_distribution(duration_samples sorted_samples) {
  json::array points;
  for (std::size_t step = 0; step < max_points_per_series && !sorted_samples.empty(); ++step) {
    // A logarithmic axis cannot show 0.
    const duration time = std::max<duration>(
        sorted_samples[sorted_samples.size() * step / max_points_per_series], 1ms);
    points.push_back({{"x", to_seconds(time)},
                      {"y", 100.0 * static_cast<double>(step) / max_points_per_series}});
  }
  return points;
}

std::string format_median(duration_samples sorted_samples) {
  return sorted_samples.empty() ? "none"
                                : format_latency(sorted_samples[sorted_samples.size() / 2]);
}

chart make_time_chart(const char* title, const char* description, const char* unit,
                      duration_samples muster_data, duration_samples baseline_data) {
  return {title, description,
          serialize_plot("times", unit,
                         make_strategy_series(make_cumulative_distribution(muster_data),
                                              make_cumulative_distribution(baseline_data))),
          std::format("Median: Muster {}, recipe {}.", format_median(muster_data),
                      format_median(baseline_data))};
}

// Count charts

chart make_outcome_chart(const run_statistics& muster_run, const run_statistics& baseline_run) {
  const auto get_percentages = [&](std::size_t (*get_count)(const run_statistics&)) {
    json::array percentages;
    for (const run_statistics* statistics : {&muster_run, &baseline_run})
      percentages.emplace_back(100 * static_cast<double>(get_count(*statistics)) /
                               static_cast<double>(std::max<std::size_t>(statistics->matches, 1)));
    return percentages;
  };
  const auto started_full = get_percentages(
      [](const run_statistics& statistics) { return statistics.matches_started_full; });
  const auto started_partial = get_percentages([](const run_statistics& statistics) {
    return statistics.matches_started - statistics.matches_started_full;
  });
  const auto not_started = get_percentages([](const run_statistics& statistics) {
    return statistics.matches - statistics.matches_started;
  });
  return {"Outcomes", "How the formed matches started. Both strategies use the same start rule.",
          serialize_plot("shares", "% of matches",
                         {make_series("Full", "good", started_full),
                          make_series("Short-handed", "poor", started_partial),
                          make_series("Aborted", "bad", not_started)},
                         {"Muster", "Recipe"})};
}

json::array get_calls_per_player(const recording& run_recording) {
  check_invariant(!run_recording.progress_history.empty(), "the run reported its progress");
  json::array calls;
  for (const std::size_t count :
       {std::size_t{run_recording.run.http_traffic.request_count},
        run_recording.teleport_call_count, run_recording.run.statistics.reserve_calls,
        run_recording.run.statistics.memory_store_calls})
    calls.emplace_back(static_cast<double>(count) /
                       static_cast<double>(run_recording.progress_history.back().player_count));
  return calls;
}

chart make_call_chart(const recording& muster_run, const recording& baseline_run) {
  return {"Platform calls",
          "Idle polls included. After a match, Muster returns each party in a separate call, and "
          "the recipe returns all players in one.",
          serialize_plot("counts", "Calls per player",
                         make_strategy_series(get_calls_per_player(muster_run),
                                              get_calls_per_player(baseline_run)),
                         {"HTTP", "Teleport", "Reserve", "Memory store"})};
}

json::array get_online_player_series(const recording& run_recording) {
  json::array points;
  const std::size_t stride = run_recording.progress_history.size() / max_points_per_series + 1;
  for (std::size_t second = 0; second < run_recording.progress_history.size(); second += stride) {
    const simulation_progress& sampled_progress = run_recording.progress_history[second];
    points.push_back({{"x", to_seconds(sampled_progress.elapsed) / 60},
                      {"y", sampled_progress.flows_started - sampled_progress.flows_completed}});
  }
  return points;
}

chart make_load_chart(const recording& muster_run, const recording& baseline_run) {
  return {"Load", "Players online.",
          serialize_plot("history", "Players",
                         make_strategy_series(get_online_player_series(muster_run),
                                              get_online_player_series(baseline_run)))};
}

}  // namespace

std::vector<chart> make_charts(const recording& muster_run, const recording& baseline_run) {
  return {
      make_time_chart("Waiting time", "From a search to its match notification.",
                      "% of matched tickets", muster_run.search_times, baseline_run.search_times),
      make_time_chart("Handoff time", "From a match forming to the first teleport call.",
                      "% of tickets sent", muster_run.run.statistics.match_to_teleport_samples,
                      baseline_run.run.statistics.match_to_teleport_samples),
      make_time_chart(
          "End-to-end time", "From a player's first search to the start of their match.",
          "% of admitted players", muster_run.end_to_end_times, baseline_run.end_to_end_times),
      make_outcome_chart(muster_run.run.statistics, baseline_run.run.statistics),
      make_call_chart(muster_run, baseline_run),
      make_load_chart(muster_run, baseline_run),
  };
}

}  // namespace muster::bench
