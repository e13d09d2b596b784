#include <muster/bench/cli/scenario_file.hpp>

#include <fstream>
#include <iterator>
#include <string>

#include <muster/app/config/config_error.hpp>
#include <muster/bench/baseline/baseline_run.hpp>

#include "tests/catch.hpp"

namespace muster::cli {
namespace {

using bench::fault_model;

bench::scenario parse_test_scenario(const std::string& text,
                                    const command_line_settings& command_line = {}) {
  return parse_scenario(text, "day.toml", command_line);
}

std::string get_scenario_error(const std::string& text) {
  try {
    parse_test_scenario(text);
  } catch (const config_error& error) {
    return error.what();
  }
  return "accepted";
}

const std::string two_queues_toml = R"(
[queues.duel]
place_id = 11
teams = 2
team_size = 1
[queues.coop]
place_id = 12
teams = 1
team_size = 3
)";

const std::string ramp_with_pause_toml = R"(
servers = 3
ramp = [
  { at = "0s", players_per_minute = 0 },
  { at = "2m", players_per_minute = 100 },
  { at = "2m", players_per_minute = 0 },
  { at = "5m", players_per_minute = 0 },
  { at = "5m", players_per_minute = 50 },
  { at = "7m", players_per_minute = 50 },
])";

TEST_CASE("a scenario that overrides nothing gives the same trace as the default scenario") {
  const bench::run_options options{.lobby_count = 2, .player_count = 50};
  CHECK(
      run_in_virtual_time(parse_test_scenario("[assumptions]", {options})).statistics.trace_hash ==
      run_in_virtual_time(make_real_time_scenario(options)).statistics.trace_hash);
}

TEST_CASE(
    "a scenario can override any fault model parameter, and the others keep the profile's values") {
  for (const bench::model_parameter& parameter : bench::get_model_parameters()) {
    fault_model expected = make_fault_model(bench::fault_profile::typical);
    const auto* rate = std::get_if<bench::rate_parameter>(&parameter.value);
    if (rate)
      expected.*rate->field = 0.75;
    else
      expected.*std::get<bench::duration_parameter>(parameter.value) = 750ms;
    const std::string line = std::string{parameter.name} + (rate ? " = 0.75" : " = \"750ms\"");
    CAPTURE(line);
    CHECK(parse_test_scenario("[assumptions]\n" + line).model == expected);
  }
}

TEST_CASE("player arrival times follow the ramp") {
  const bench::scenario scenario_config = parse_test_scenario(ramp_with_pause_toml);
  CHECK(scenario_config.lobby_count == 3);
  REQUIRE(scenario_config.player_count == 200);
  CHECK(scenario_config.get_arrival_time(0) == 0s);
  CHECK(scenario_config.get_arrival_time(25) == 1min);
  CHECK(scenario_config.get_arrival_time(100) == 5min);
  CHECK(scenario_config.get_arrival_time(150) == 6min);
  CHECK(scenario_config.fault_period == 9min);
}

TEST_CASE("a scenario accepts quoted place ids and durations with several units") {
  const bench::scenario scenario_config = parse_test_scenario(R"(
    ramp = [{ at = "0s", players_per_minute = 1 }, { at = "1d", players_per_minute = 1 }]
    assumptions.loading_time = "1m30s"
    queues.duel = { place_id = "11", teams = 2, team_size = 1 })");
  CHECK(scenario_config.player_count == 1'440);
  CHECK(scenario_config.model.loading_time == 90s);
}

TEST_CASE("explicit command-line options override the file, and the ramp is scaled to match") {
  const bench::scenario scenario_config = parse_test_scenario(
      ramp_with_pause_toml, {{.lobby_count = 9, .player_count = 8}, true, true});
  CHECK(scenario_config.lobby_count == 9);
  REQUIRE(scenario_config.player_count == 8);
  CHECK(scenario_config.get_arrival_time(1) == 1min);
}

TEST_CASE("both strategies use the scenario file's queue and settings") {
  const bench::scenario scenario_config = parse_test_scenario(
      "queue = \"coop\"\nlobby_place_id = 10\n"
      "handoff.access_codes = true\nassumptions.parties = 1" +
          two_queues_toml,
      {{.lobby_count = 2, .player_count = 30, .faults = {}}});
  for (const auto run_simulation : {bench::run_in_virtual_time, bench::run_baseline}) {
    const bench::simulation_result result = run_simulation(scenario_config, {});
    CHECK(result.violations.get_count() == 0);
    CHECK(result.statistics.matches_started_full > 0);
    CHECK(result.statistics.admitted == 3 * result.statistics.matches_started_full);
    CHECK(result.statistics.reserve_calls > 0);
  }
}

TEST_CASE("a think time longer than an external match's lifetime violates no invariant") {
  const bench::simulation_result result = run_in_virtual_time(parse_test_scenario(
      "[assumptions]\nthink_time = \"20m\"\noutside_matches = 1",
      {{.lobby_count = 2, .player_count = 60, .faults = bench::fault_profile::none}}));
  CHECK(result.statistics.matches >= 6);
  CHECK(result.violations.get_count() == 0);
}

TEST_CASE("a queue too strict to match any player violates no invariant") {
  const bench::simulation_result result = run_in_virtual_time(parse_test_scenario(
      "queues.strict = { place_id = 1, teams = 2, team_size = 5, skill_spread = 0, "
      "ticket_ttl = \"1h\" }",
      {{.lobby_count = 1, .player_count = 20, .faults = {}}}));
  CHECK(result.statistics.admitted == 0);
  CHECK(result.violations.get_count() == 0);
}

TEST_CASE("an invalid scenario is rejected with its line number and the reason") {
  const auto make_ramp_toml = [](const std::string& first_point, const std::string& second_point) {
    return "[[ramp]]\n" + first_point + "\n[[ramp]]\n" + second_point;
  };
  const std::string start_point = "at = \"0s\"\nplayers_per_minute = 0";
  const auto [text, expected_error] = GENERATE_COPY(table<std::string, std::string>({
      {"", "1: the file is empty or has only comments"},
      {"\xEF\xBB\xBF\n# servers = 3\r\n", "1: the file is empty or has only comments"},
      {"servers 3", "1: not valid TOML: "},
      {"\nserver = 3", "2: unknown key \"server\""},
      {"servers = 0", "1: servers: must be a whole number from 1 to 100000"},
      {"[assumptions]\ncall_throw = 0.1", "2: assumptions: unknown key \"call_throw\""},
      {"[assumptions]\ncall_throws = 5", "2: assumptions.call_throws: must be a number from 0 to"},
      {"[assumptions]\ncall_throws = nan", "2: assumptions.call_throws: must be a number from 0"},
      {"[assumptions]\ncall_time = 3", "2: assumptions.call_time: must be a duration"},
      {"[assumptions]\nrecipe_heartbeat = \"0s\"", "2: assumptions.recipe_heartbeat: must be from"},
      {"[assumptions]\nnetwork_time = \"20s\"", "2: assumptions.network_time: must be from 0s"},
      {two_queues_toml, "1: queue: must name the queue that players search in, one of duel, coop"},
      {"\nqueue = \"solo\"" + two_queues_toml, "2: queue: must name"},
      {"[handoff]\nmax_requeues = -1", "2: handoff.max_requeues: must be"},
      {"[[ramp]]\n" + start_point, "1: ramp: must be a list of 2 to 100"},
      {make_ramp_toml(start_point, "at = \"1m\""), "4: ramp[2].players_per_minute: is missing"},
      {make_ramp_toml(start_point, "at = \"1m\"\nplayers_per_minute = 0"),
       "1: ramp: adds up to 0 players"},
      {make_ramp_toml(start_point, "at = \"9m\"\nplayers_per_minute = 2e6"),
       "1: ramp: adds up to 9000000 players"},
      {make_ramp_toml("at = \"1m\"\nplayers_per_minute = 1", start_point),
       "2: ramp[1].at: must be \"0s\""},
      {make_ramp_toml(start_point, "at = \"1m\"\nplayers_per_minute = 1\n[[ramp]]\n" + start_point),
       "8: ramp[3].at: is earlier than the previous point, at 1m"},
  }));
  CHECK(get_scenario_error(text).substr(0, expected_error.size() + 9) ==
        "day.toml:" + expected_error);
}

TEST_CASE("the example scenario in the docs is valid and has the documented player count") {
  std::ifstream file(MUSTER_DOCS "/scenarios.md");
  const std::string markdown(std::istreambuf_iterator<char>{file}, {});
  const std::string code_fence = "```toml\n";
  const std::size_t block_start = markdown.find(code_fence) + code_fence.size();
  const bench::scenario scenario_config = parse_test_scenario(
      markdown.substr(block_start, markdown.find("```", block_start) - block_start));
  CHECK(scenario_config.get_queue().name == "squads");
  CHECK(scenario_config.player_count == 36'000);
}

}  // namespace
}  // namespace muster::cli
