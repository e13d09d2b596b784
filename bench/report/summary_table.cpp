#include <muster/bench/report/summary_table.hpp>

#include <format>
#include <ranges>
#include <span>

#include <muster/bench/simulation/duration_conversion.hpp>

namespace muster::bench {
namespace {

double get_fraction(std::size_t part, std::size_t total) {
  return total == 0 ? 0 : static_cast<double>(part) / static_cast<double>(total);
}

std::string format_percentage(std::size_t part, std::size_t total) {
  return std::format("{:.1f}%", 100 * get_fraction(part, total));
}

void append_reason_cells(std::vector<summary_cell>& cells, std::span<const std::string_view> names,
                         std::span<const std::size_t> counts) {
  for (const auto [name, count] : std::views::zip(names, counts))
    cells.push_back({name, format_count(count), true, count == 0});
}

}  // namespace

std::vector<summary_cell> make_summary_cells(const simulation_result& run,
                                             std::size_t player_count) {
  const run_statistics& statistics = run.statistics;
  std::vector<summary_cell> cells{
      {"Players who started a match", format_percentage(statistics.admitted, player_count)},
      {"Players who never played", format_count(statistics.never_played)},
  };
  append_reason_cells(cells, exit_reason_names, statistics.never_played_by_reason);
  cells.insert(
      cells.end(),
      {
          {"Matches formed", format_count(statistics.matches)},
          {"started full", format_percentage(statistics.matches_started_full, statistics.matches),
           true},
          {"started short-handed",
           format_percentage(statistics.matches_started - statistics.matches_started_full,
                             statistics.matches),
           true},
          {"aborted",
           format_percentage(statistics.matches - statistics.matches_started, statistics.matches),
           true},
          {"Match to teleport call, median", format_latency(statistics.match_to_teleport.p50)},
          {"99th percentile", format_latency(statistics.match_to_teleport.p99), true},
          {"Teleport attempts", format_count(statistics.teleports)},
          {"failures injected", format_count(statistics.teleport_faults), true},
          {"retries", format_count(statistics.retries), true},
          {"Players requeued", format_count(statistics.requeued_players)},
          {"Players sent back to a lobby", format_count(statistics.rejected_players)},
      });
  append_reason_cells(cells, return_reason_names, statistics.rejected_players_by_reason);
  cells.insert(
      cells.end(),
      {
          {"HTTP requests per player",
           std::format("{:.1f}", get_fraction(run.http_traffic.request_count, player_count))},
          {"in a server's busiest minute", format_count(run.http_traffic.peak_requests_per_minute),
           true},
          {"Reserve calls", format_count(statistics.reserve_calls)},
          {"Memory store calls", format_count(statistics.memory_store_calls)},
          {"Invariant violations", format_count(run.violations.get_count())},
      });
  return cells;
}

std::string format_latency(duration interval) {
  const double milliseconds = to_milliseconds(interval);
  if (interval >= 1s) return std::format("{:.1f} s", milliseconds / 1'000);
  return std::format("{:.{}f} ms", milliseconds, interval < 10ms ? 1 : 0);
}

std::string format_count(std::size_t count) {
  std::string text = std::to_string(count);
  for (std::size_t group_end = text.size(); group_end > 3; group_end -= 3)
    text.insert(group_end - 3, 1, ',');
  return text;
}

std::string format_parameter_value(const model_parameter& parameter, const fault_model& model) {
  if (const auto* rate = std::get_if<rate_parameter>(&parameter.value))
    return std::format("{:g}%", 100 * (model.*rate->field));
  const duration time = model.*std::get<duration_parameter>(parameter.value);
  return std::format("{:g} s", to_seconds(time));
}

}  // namespace muster::bench
