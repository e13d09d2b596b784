#include <muster/bench/cli/bench_report.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <span>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <muster/bench/cli/load_test_report.hpp>
#include <muster/bench/report/summary_table.hpp>
#include <muster/bench/simulation/duration_conversion.hpp>

namespace muster::cli {
namespace {

using bench::to_milliseconds;
using bench::to_seconds;

constexpr std::size_t max_printed_violations = 10;

boost::json::object percentiles_to_json(bench::percentiles latencies) {
  return {{"p50", to_milliseconds(latencies.p50)}, {"p99", to_milliseconds(latencies.p99)}};
}

boost::json::object counts_to_json(std::span<const std::string_view> names,
                                   std::span<const std::size_t> counts) {
  boost::json::object json;
  for (const auto [name, count] : std::views::zip(names, counts)) json[name] = count;
  return json;
}

double divide_by_player_count(const bench_report& report, std::size_t count) {
  return static_cast<double>(count) / static_cast<double>(report.options.player_count);
}

std::int64_t get_players_per_second(const bench_report& report, duration interval) {
  return std::llround(static_cast<double>(report.options.player_count) /
                      to_seconds(std::max<duration>(interval, 1us)));
}

std::span<const bench::violation> get_printed_violations(const bench::violation_log& log) {
  const auto& recorded = log.get_recorded();
  return std::span(recorded).first(std::min(recorded.size(), max_printed_violations));
}

std::string format_summary_row(std::string_view label, const std::string& text) {
  return std::format("  {:<10} {}\n", label, text);
}

/// Formats the table of results, with one column for each strategy that ran. Omits the reasons that
/// occurred in no column.
std::string format_summary_table(const bench_report& report) {
  std::string text = std::format("{:32}", "");
  std::vector<std::vector<bench::summary_cell>> columns;
  for (const auto& [name, heading] : {std::pair{"muster", "Muster"}, {"recipe", "Recipe"}}) {
    const bench::simulation_result* strategy_result = report.find_result(name);
    if (!strategy_result) continue;
    text += std::format("{:>12}", heading);
    columns.push_back(make_summary_cells(*strategy_result, report.options.player_count));
  }
  for (const auto [row_index, row] : std::views::enumerate(columns.at(0))) {
    const auto is_unused = [&](const auto& column) { return column[row_index].is_unused_reason; };
    if (std::ranges::all_of(columns, is_unused)) continue;
    text += std::format("\n{:32}", (row.is_detail ? "    " : "  ") + std::string{row.label});
    for (const auto& column : columns) text += std::format("{:>12}", column[row_index].text);
  }
  return text + '\n';
}

std::string format_resource_rows(const bench_report& report) {
  if (!report.backend)
    return format_summary_row(
        "Simulator", std::format("{:.0f} s of virtual time, {} players per second, trace {:016x}",
                                 to_seconds(report.selected_result.elapsed),
                                 get_players_per_second(report, report.wall_time),
                                 report.selected_result.statistics.trace_hash));
  const bench::memory_usage& memory = report.backend->memory;
  return format_summary_row("Backend",
                            std::format("{:.2f} s of CPU: {} players per CPU-second",
                                        to_seconds(report.backend->cpu_time),
                                        get_players_per_second(report, report.backend->cpu_time))) +
         format_summary_row(
             "Memory", std::format("{:.1f} KB per searching player, {:.1f} KB per idle server",
                                   static_cast<double>(memory.bytes_per_searching_player) / 1'000,
                                   static_cast<double>(memory.bytes_per_idle_server) / 1'000)) +
         format_load_test_rows(*report.backend, format_summary_row);
}

std::string format_muster_violations(const bench::violation_log& log) {
  const std::size_t count = log.get_count();
  if (count == 0)
    return "Muster violated no invariant: no player was in two teleports or two matches at once, "
           "each match\n"
           "had one server, only players on its roster were admitted, and every search "
           "completed.\n";
  std::string text = std::format("INVARIANTS VIOLATED: {}\n", count);
  for (const bench::violation& entry : get_printed_violations(log))
    text += std::format("  at {:.3f} s, {} {}\n    invariant: {}\n",
                        to_seconds(entry.time.time_since_epoch()), entry.subject, entry.detail,
                        bench::describe_invariant(entry.kind));
  return text;
}

std::string format_baseline_violations(const bench::violation_log& log) {
  if (log.get_count() == 0) return "The recipe strategy violated no invariant.\n";
  std::string text =
      "The recipe strategy violated these invariants, which does not fail the run:\n";
  for (std::size_t index = 0; index < bench::common_invariant_count; ++index)
    if (const auto checked_invariant = static_cast<bench::invariant>(index);
        log.get_count(checked_invariant) > 0)
      text += std::format("{:>9}  {}\n", bench::format_count(log.get_count(checked_invariant)),
                          describe_invariant(checked_invariant));
  return text;
}

}  // namespace

std::string format_fault_source(const bench_report& report) {
  if (report.scenario_file.empty()) return std::format("Faults: {}.", report.fault_profile_name);
  return std::format("Scenario: {}. Default fault profile: {}.", report.scenario_file,
                     report.fault_profile_name);
}

std::string format_bench_header(const bench_report& report, bool uses_http) {
  const bench::run_options& options = report.options;
  const std::string load_description = std::format(
      "{} simulated players on {} simulated Roblox lobbies search for {} matches.\n"
      "{} Seed: {}.\n",
      report.load_test.is_endless ? "Unlimited" : std::to_string(options.player_count),
      options.lobby_count, report.queue_name, format_fault_source(report), options.seed);
  if (report.strategy_name == "recipe")
    return load_description + "A model of the match handoff guide runs in virtual time.\n";
  if (!uses_http) return load_description + "The backend's real actors run in virtual time.\n";
  const std::string timeout_description =
      options.faults == bench::fault_profile::none
          ? ""
          : std::format(", and the backend's timeouts are {} times shorter",
                        bench::backend_speedup_factor);
  return load_description +
         std::format(
             "The backend is real: `muster serve` on {}, over loopback HTTP.\n"
             "To save time, the simulation runs {} times faster than real time,\n"
             "a match lasts {}{}.\n",
             report.load_test.backend.store_url.empty() ? "SQLite" : "PostgreSQL",
             bench::platform_speedup_factor, report.load_test.is_endless ? "seconds" : "a second",
             timeout_description);
}

std::string format_dashboard_hint(const std::string& dashboard_url, bool is_endless) {
  return std::format(
      "To view the run, open the dashboard with this login link:\n  {}\n{}\n", dashboard_url,
      is_endless ? "Ctrl-C ends the run, and prints its summary."
                 : "The dashboard stops when the run ends. Use --endless to run until Ctrl-C.");
}

std::string format_bench_summary(const bench_report& report) {
  std::string text = std::format("\nSimulated run, {:.1f} s\n{}\n{}", to_seconds(report.wall_time),
                                 format_summary_table(report), format_resource_rows(report));
  if (report.earlier_player_count > 0)
    text += format_summary_row(
        "Earlier", std::format("{} players in earlier batches, with no invariant violated",
                               report.earlier_player_count));
  if (const auto* strategy_result = report.find_result("muster"))
    text += '\n' + format_muster_violations(strategy_result->violations);
  if (const auto* strategy_result = report.find_result("recipe"))
    text += '\n' + format_baseline_violations(strategy_result->violations);
  return text;
}

std::string format_bench_json(const bench_report& report) {
  const bench::run_statistics& statistics = report.selected_result.statistics;
  const bench::http_statistics& traffic = report.selected_result.http_traffic;
  boost::json::array violations;
  for (const bench::violation& entry : get_printed_violations(report.selected_result.violations))
    violations.push_back({{"promise", bench::describe_invariant(entry.kind)},
                          {"at_s", to_seconds(entry.time.time_since_epoch())},
                          {"subject", entry.subject},
                          {"detail", entry.detail}});
  boost::json::object json{
      {"strategy", report.strategy_name},
      {"queue", report.queue_name},
      {"seed", report.options.seed},
      {"servers", report.options.lobby_count},
      {"faults", report.fault_profile_name},
      {"players", report.options.player_count},
      {"admitted", statistics.admitted},
      {"never_played", statistics.never_played},
      {"never_played_by_reason",
       counts_to_json(bench::exit_reason_names, statistics.never_played_by_reason)},
      {"matches", statistics.matches},
      {"short_handed", statistics.matches - statistics.matches_started_full},
      {"called_off", statistics.matches - statistics.matches_started},
      {"violations", report.selected_result.violations.get_count()},
      {"first_violations", std::move(violations)},
      {"match_to_teleport_ms", percentiles_to_json(statistics.match_to_teleport)},
      {"teleports", statistics.teleports},
      {"teleport_faults", statistics.teleport_faults},
      {"retries", statistics.retries},
      {"searched_again", statistics.requeued_players},
      {"sent_back", statistics.rejected_players},
      {"sent_back_by_reason",
       counts_to_json(bench::return_reason_names, statistics.rejected_players_by_reason)},
      {"reserve_calls", statistics.reserve_calls},
      {"memory_store_calls", statistics.memory_store_calls},
      {"memory_store_over_quota", statistics.memory_store_over_quota},
      {"requests_per_player", divide_by_player_count(report, traffic.request_count)},
      {"busiest_minute_requests", traffic.peak_requests_per_minute},
      {"wall_s", to_seconds(report.wall_time)},
  };
  if (const auto& backend = report.backend) {
    json["backend_cpu_s"] = to_seconds(backend->cpu_time);
    json["players_per_backend_cpu_s"] = get_players_per_second(report, backend->cpu_time);
    json["bytes_per_searching_player"] = backend->memory.bytes_per_searching_player;
    json["bytes_per_idle_server"] = backend->memory.bytes_per_idle_server;
    json["search_to_teleport_ms"] = percentiles_to_json(backend->search_to_teleport);
    json["earlier_players"] = report.earlier_player_count;
    add_load_test_fields(*backend, json);
  } else {
    json["virtual_s"] = to_seconds(report.selected_result.elapsed);
    json["trace_hash"] = std::format("{:016x}", statistics.trace_hash);
  }
  return boost::json::serialize(json) + '\n';
}

std::string format_bench_progress(const bench::simulation_progress& current_progress) {
  constexpr std::size_t bar_width = 20;
  // Each player counts for half on joining and for half on finishing.
  const std::size_t filled_width =
      bar_width * (current_progress.flows_started + current_progress.flows_completed) /
      current_progress.player_count / 2;
  return std::format("[{:<{}}] {:4.0f} s  {} joined, {} played, {} left",
                     std::string(filled_width, '#'), bar_width,
                     to_seconds(current_progress.elapsed), current_progress.flows_started,
                     current_progress.admitted_count, current_progress.flows_completed);
}

std::string format_fault_model(const bench::fault_model* scenario_model) {
  const auto format_row = [&](std::string_view name, std::string_view typical,
                              std::string_view storm, std::string_view scenario_value,
                              std::string_view description) {
    return std::format("{:<22} {:>8} {:>8}{}  {}\n", name, typical, storm,
                       scenario_model ? std::format(" {:>8}", scenario_value) : "", description);
  };
  const bench::fault_model typical = make_fault_model(bench::fault_profile::typical);
  const bench::fault_model storm = make_fault_model(bench::fault_profile::storm);
  std::string text = format_row("name", "typical", "storm", "scenario", "meaning");
  for (const bench::model_parameter& row : bench::get_model_parameters())
    text += format_row(
        row.name, format_parameter_value(row, typical), format_parameter_value(row, storm),
        scenario_model ? format_parameter_value(row, *scenario_model) : "", row.description);
  return text + "\nWith --faults none, the times are the same and every rate is 0.\n";
}

}  // namespace muster::cli
