#include <muster/bench/cli/scenario_file.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include <fmt/format.h>

#include <muster/app/config/universe.hpp>

namespace muster::cli {
namespace {

using bench::fault_model;

constexpr std::size_t max_ramp_points = 100;
constexpr duration max_ramp_duration = 24h;

// Fault model

bounds<duration> get_allowed_range(bench::duration_parameter time_member) {
  // Unlike faults, these latencies apply for the whole run. Above 1 s, every request would time
  // out.
  if (time_member == &fault_model::network_time || time_member == &fault_model::commit_time)
    return {0s, 1s};
  if (time_member == &fault_model::baseline_heartbeat_interval) return {100ms, 10s};
  return {0s, 1h};
}

void read_fault_model(config_table& table, fault_model& model) {
  for (const bench::model_parameter& parameter : bench::get_model_parameters()) {
    const auto value = table.find(parameter.name);
    if (!value) continue;
    if (const auto* rate = std::get_if<bench::rate_parameter>(&parameter.value)) {
      model.*rate->field = value->as_number({0, 1});
    } else {
      const auto time_member = std::get<bench::duration_parameter>(parameter.value);
      model.*time_member = value->as_duration(get_allowed_range(time_member));
    }
  }
}

// Load ramp

bench::ramp_point read_ramp_point(config_table& table,
                                  const std::vector<bench::ramp_point>& previous_points) {
  const auto time_value = table.find("at");
  const auto rate_value = table.find("players_per_minute");
  table.reject_unknown_keys();
  if (!time_value) table.throw_error("at", "is missing: the time from the start of the run");
  if (!rate_value)
    table.throw_error("players_per_minute", "is missing: the arrival rate at that time");

  const bench::ramp_point point{time_value->as_duration({0s, max_ramp_duration}),
                                rate_value->as_number({0, max_players})};
  if (previous_points.empty() && point.start_offset > 0s)
    time_value->throw_error("must be \"0s\": the first point starts the run");
  if (!previous_points.empty() && point.start_offset < previous_points.back().start_offset)
    time_value->throw_error(std::format(
        "is earlier than the previous point, at {}; times are measured from the start of the run",
        format_duration(previous_points.back().start_offset)));
  return point;
}

std::vector<bench::ramp_point> read_ramp(const config_value& points) {
  std::vector<bench::ramp_point> ramp;
  for (const config_value& point : points.as_list({2, max_ramp_points}))
    point.as_table([&](config_table& table) { ramp.push_back(read_ramp_point(table, ramp)); });
  if (const double player_count = std::round(count_ramp_players(ramp));
      player_count < 1 || player_count > max_players)
    points.throw_error(std::format("adds up to {:.0f} players; the total must be from 1 to {}",
                                   player_count, max_players));
  return ramp;
}

// Backend settings

/// Returns the queue that simulated players search in. The file's other queues are validated but
/// not used.
queue_rules select_queue(const config_table& table, const std::optional<config_value>& queue_name,
                         const std::vector<queue_rules>& queues) {
  if (!queue_name && queues.size() == 1) return queues.front();
  const auto names =
      queues | std::views::transform(&queue_rules::name) | std::ranges::to<std::vector>();
  const auto it = queue_name ? std::ranges::find(names, queue_name->as_string()) : names.end();
  if (it == names.end())
    table.throw_error("queue", fmt::format("must name the queue that players search in, one of {}",
                                           fmt::join(names, ", ")));
  return queues[it - names.begin()];
}

void assign_simulated_places(universe_settings& backend) {
  backend.lobby_place = bench::places::lobby;
  for (queue_rules& queue : backend.queues) {
    queue.place = bench::places::arena;
    for (auto& [attribute_value, place] : queue.match.places) place = bench::places::arena;
  }
}

// Sums the scenario's deadlines and assumed times. The stall timeout grows with this sum, so that a
// run with long matches or long ticket lifetimes is not reported as stalled.
duration sum_timeouts(const bench::scenario& scenario_config) {
  duration total = scenario_config.get_queue().ticket_ttl + scenario_config.get_arrival_timeout() +
                   scenario_config.backend.teleports.deadline;
  for (const bench::model_parameter& parameter : bench::get_model_parameters())
    if (const auto* time_member = std::get_if<bench::duration_parameter>(&parameter.value))
      total += scenario_config.model.*(*time_member);
  return total;
}

bench::scenario read_load_settings(config_table& table, const command_line_settings& command_line) {
  bench::run_options options = command_line.options;
  if (const auto server_count_value = table.find("servers")) {
    const auto lobby_count =
        static_cast<std::size_t>(server_count_value->as_integer({1, max_lobbies}));
    if (!command_line.is_lobby_count_explicit) options.lobby_count = lobby_count;
  }
  const auto points = table.find("ramp");
  if (!points) return make_real_time_scenario(options);

  std::vector<bench::ramp_point> ramp = read_ramp(*points);
  if (!command_line.is_player_count_explicit)
    options.player_count = std::llround(count_ramp_players(ramp));
  bench::scenario scenario_config = make_real_time_scenario(options);
  scenario_config.fault_period += ramp.back().start_offset - scenario_config.arrival_window;
  scenario_config.arrival_window = ramp.back().start_offset;
  scenario_config.ramp = std::move(ramp);
  return scenario_config;
}

bench::scenario read_scenario(config_table& table, const command_line_settings& command_line) {
  if (table.is_empty())
    table.throw_error("",
                      "the file is empty or has only comments; add a setting, or omit --scenario "
                      "to run the defaults");
  bench::scenario scenario_config = read_load_settings(table, command_line);
  table.read_table("assumptions", [&](config_table& fault_table) {
    read_fault_model(fault_table, scenario_config.model);
  });
  const auto queue_name = table.find("queue");
  universe_settings backend =
      read_universe(table, scenario_config.backend.id, scenario_config.backend);
  table.reject_unknown_keys();

  if (backend.queues.empty()) backend.queues = {scenario_config.get_queue()};
  backend.queues = {select_queue(table, queue_name, backend.queues)};
  if (command_line.options.access_codes) backend.handoff.access_codes = true;
  assign_simulated_places(backend);
  scenario_config.backend = std::move(backend);
  scenario_config.stall_timeout += 4 * sum_timeouts(scenario_config);
  scenario_config.is_from_scenario_file = true;
  return scenario_config;
}

}  // namespace

bench::scenario load_scenario(const std::filesystem::path& file,
                              const command_line_settings& command_line) {
  bench::scenario scenario_config;
  read_toml_file(
      file, [&](config_table& table) { scenario_config = read_scenario(table, command_line); });
  return scenario_config;
}

bench::scenario parse_scenario(std::string_view text, std::string_view source_name,
                               const command_line_settings& command_line) {
  bench::scenario scenario_config;
  read_toml(text, source_name,
            [&](config_table& table) { scenario_config = read_scenario(table, command_line); });
  return scenario_config;
}

}  // namespace muster::cli
