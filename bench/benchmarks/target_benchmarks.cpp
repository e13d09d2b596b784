#include <algorithm>
#include <array>
#include <format>

#include <muster/bench/benchmarks/benchmark.hpp>
#include <muster/bench/benchmarks/echo_server.hpp>
#include <muster/bench/load_test/load_test.hpp>
#include <muster/bench/load_test/load_test_fixture.hpp>
#include <muster/bench/report/summary_table.hpp>

namespace muster::bench::benchmarks {
namespace {

// Matcher benchmarks

std::string run_matcher_benchmark(const benchmark_harness& harness, const std::string& pool_name,
                                  std::size_t ticket_count) {
  return harness
      .run_process({get_sibling_executable("matcher_benchmark"), "--json", pool_name,
                    std::to_string(ticket_count)})
      .output;
}

measurement_list measure_matcher_passes(benchmark_harness& harness) {
  measurement_list measurements;
  for (const auto& [pool_name, max_sort_ratio] :
       {std::pair{"1v1", 10}, {"5v5", 10}, {"5v5-parties", 10}, {"mode-and-maps", 30}}) {
    for (const std::size_t ticket_count :
         {harness.scale_size(5'000), harness.scale_size(100'000), harness.scale_size(1'000'000)}) {
      const std::string result_json = run_matcher_benchmark(harness, pool_name, ticket_count);
      measurements.push_back(
          {std::format("A pass over {} tickets, `{}`", format_count(ticket_count), pool_name),
           get_json_number(result_json, "/pass_ms"), "ms", make_max_ratio_target(max_sort_ratio),
           baseline_value{get_json_number(result_json, "/sort_ms"), "`std::sort`"}});
    }
  }
  return measurements;
}

measurement_list measure_match_quality(benchmark_harness& harness) {
  struct nakama_result {
    const char* pool_name;
    double matched_percent;
    double mean_spread;
  };
  // Nakama 3.40 on 5,000 tickets, measured separately: see docs/performance.md.
  constexpr std::array nakama_results{nakama_result{"1v1", 99.8, 52},
                                      nakama_result{"5v5", 99.2, 136},
                                      nakama_result{"5v5-parties", 99.3, 112}};
  measurement_list measurements;
  for (const nakama_result& reference : nakama_results) {
    const auto make_label = [&](std::string_view metric_name, std::size_t ticket_count) {
      return std::format("{} {} tickets, `{}`", metric_name, format_count(ticket_count),
                         reference.pool_name);
    };
    const std::size_t small_size = harness.scale_size(5'000);
    const std::size_t large_size = harness.scale_size(200'000);
    const std::string result_json = run_matcher_benchmark(harness, reference.pool_name, small_size);
    measurements.push_back({make_label("Players matched of", small_size),
                            get_json_number(result_json, "/matched_percent"), "%",
                            make_min_ratio_target(1),
                            baseline_value{reference.matched_percent, "Nakama"}});
    measurements.push_back(
        {make_label("Mean spread of", small_size), get_json_number(result_json, "/mean_spread"), "",
         make_max_ratio_target(0.1), baseline_value{reference.mean_spread, "Nakama"}});
    measurements.push_back(
        {make_label("Players matched of", large_size),
         get_json_number(run_matcher_benchmark(harness, reference.pool_name, large_size),
                         "/matched_percent"),
         "%", make_min_target(99)});
  }
  return measurements;
}

// Costly requests

constexpr double max_turn_ms = 20;

/// Runs `cost_benchmark`. Interference from the machine can lengthen a turn, so a run above the
/// limit is repeated, up to three runs in all.
process_result run_cost_workload(const benchmark_harness& harness, std::string_view name,
                                 std::size_t seed, std::size_t percent) {
  for (int run_count = 1;; ++run_count) {
    process_result result =
        harness.run_process({get_sibling_executable("cost_benchmark"), std::string{name},
                             std::to_string(seed), std::to_string(percent)});
    if (run_count == 3 || get_json_number(result.output, "/longest_turn_ms") <= max_turn_ms)
      return result;
  }
}

measurement_list measure_costly_requests(benchmark_harness& harness) {
  measurement_list measurements;
  for (const auto& [name, seed_count] : {std::pair{"queue", 8UZ},
                                         {"match", 12UZ},
                                         {"searches", 12UZ},
                                         {"sends", 12UZ},
                                         {"handoffs", 12UZ},
                                         {"restart", 3UZ}}) {
    measurement longest_turn{std::format("Longest turn, `{}`", name), 0, "ms",
                             make_max_target(max_turn_ms)};
    // Twice the linear growth allows for cache misses and logarithmic factors.
    measurement growth{"CPU at ten times the size", 0, "×", make_max_target(20)};
    measurement peak_memory{"Peak memory, including the generator's", 0, "MB"};
    for (std::size_t seed = 0; seed < harness.scale_size(seed_count); ++seed) {
      const process_result small = run_cost_workload(harness, name, seed, harness.scale_size(10));
      const process_result large = run_cost_workload(harness, name, seed, harness.scale_size(100));
      longest_turn.value =
          std::max({longest_turn.value, get_json_number(small.output, "/longest_turn_ms"),
                    get_json_number(large.output, "/longest_turn_ms")});
      growth.value = std::max(growth.value, get_json_number(large.output, "/cpu_ms") /
                                                get_json_number(small.output, "/cpu_ms"));
      peak_memory.value =
          std::max(peak_memory.value, static_cast<double>(large.peak_memory_bytes) / 1e6);
    }
    measurements.append_range(std::array{longest_turn, growth, peak_memory});
  }
  return measurements;
}

// HTTP benchmarks

constexpr std::size_t default_lobby_count = 1'000;
constexpr std::size_t arrival_rate_per_lobby = 2;
constexpr std::size_t default_connection_count = 2 * default_lobby_count;
constexpr std::size_t empty_request_count = 200'000;

baseline_value measure_echo_baseline(const benchmark_harness& harness) {
  const std::size_t request_count = harness.scale_size(empty_request_count);
  return {get_microseconds_per_item(
              measure_echo_cpu_time(harness, harness.scale_size(default_connection_count),
                                    request_count),
              request_count),
          "echo server"};
}

const std::string& run_http_load(benchmark_harness& harness, std::size_t arrival_rate,
                                 std::size_t duration_seconds) {
  const std::size_t lobby_count = std::max<std::size_t>(arrival_rate / arrival_rate_per_lobby, 1);
  return harness
      .run_bench_command(std::format("--http --faults none --servers {} --rate {} --players {}",
                                     lobby_count, arrival_rate, arrival_rate * duration_seconds))
      .output;
}

const std::string& run_default_http_load(benchmark_harness& harness) {
  return run_http_load(harness, harness.scale_size(default_lobby_count * arrival_rate_per_lobby),
                       15);
}

/// Counts only admitted players, because a player whose search was shed costs less CPU.
double get_players_per_cpu_second(const std::string& result_json) {
  return get_json_number(result_json, "/admitted") / get_json_number(result_json, "/backend_cpu_s");
}

measurement_list measure_player_flow(benchmark_harness& harness) {
  const std::string& result_json = run_default_http_load(harness);
  const std::string& high_load_json = run_http_load(harness, harness.scale_size(5'000), 10);
  const baseline_value echo_baseline = measure_echo_baseline(harness);
  const std::string& simulated_json =
      harness
          .run_bench_command(std::format("--faults none --servers {} --players {}",
                                         harness.scale_size(default_lobby_count),
                                         harness.scale_size(20'000)))
          .output;
  return {
      {"CPU per player, end to end", 1e6 / get_players_per_cpu_second(result_json), "µs",
       make_max_ratio_target(15), echo_baseline},
      {"Players per CPU-second", get_players_per_cpu_second(result_json)},
      {std::format("CPU per player at {} players per second",
                   format_count(harness.scale_size(5'000))),
       1e6 / get_players_per_cpu_second(high_load_json), "µs", make_max_ratio_target(15),
       echo_baseline},
      {"Requests per player", get_json_number(result_json, "/requests_per_player"), "",
       make_max_target(8)},
      {"Requests per player at real-time pacing, simulated",
       get_json_number(simulated_json, "/requests_per_player"), "", make_max_target(8)},
  };
}

measurement_list measure_empty_requests(benchmark_harness& harness) {
  const baseline_value echo_baseline = measure_echo_baseline(harness);
  load_test_fixture fixture(get_muster_executable());
  fixture.generator.add_lobbies(harness.scale_size(default_connection_count));
  fixture.wait_until_idle();
  const std::size_t request_count = harness.scale_size(empty_request_count);
  const duration poll_cpu_time =
      fixture.measure_cpu_time([&] { fixture.generator.send_empty_polls(request_count); });
  const duration report_cpu_time =
      fixture.measure_cpu_time([&] { fixture.generator.send_empty_reports(request_count); });
  return {
      {"CPU for an empty poll", get_microseconds_per_item(poll_cpu_time, request_count), "µs",
       make_max_ratio_target(2), echo_baseline},
      {"CPU for an empty report", get_microseconds_per_item(report_cpu_time, request_count), "µs",
       make_max_ratio_target(2), echo_baseline},
  };
}

measurement_list measure_latency(benchmark_harness& harness) {
  // The capacity of one core.
  const double max_arrival_rate = get_players_per_cpu_second(run_default_http_load(harness));
  const std::size_t arrival_rate =
      harness.scale_size(static_cast<std::size_t>(max_arrival_rate / 2));
  const std::string& result_json = run_http_load(harness, arrival_rate, 10);
  return {
      {std::format("Match to teleport at {} players per second, p99", format_count(arrival_rate)),
       get_json_number(result_json, "/match_to_teleport_ms/p99"), "ms", make_max_target(20)},
      {"Match to teleport in that run, median",
       get_json_number(result_json, "/match_to_teleport_ms/p50"), "ms"},
      {"Search to teleport in that run, p99",
       get_json_number(result_json, "/search_to_teleport_ms/p99"), "ms"},
      {"Searches shed in that run", get_json_number(result_json, "/shed_searches"), "",
       make_max_target(0)},
  };
}

measurement_list measure_memory(benchmark_harness& harness) {
  const memory_usage usage = measure_memory_usage(
      get_muster_executable(), std::min(harness.scale_size(10'000), get_max_lobby_count()));
  return {
      {std::format("Memory per idle server, with {} servers", format_count(usage.server_count)),
       static_cast<double>(usage.bytes_per_idle_server) / 1e3, "KB", make_max_target(16)},
      {std::format("Memory per searching player, with {} players",
                   format_count(usage.player_count)),
       static_cast<double>(usage.bytes_per_searching_player) / 1e3, "KB", make_max_target(4)},
  };
}

measurement_list measure_soak(benchmark_harness& harness) {
  constexpr std::size_t arrival_rate = 200;
  // After the 30 s retention has begun to expire.
  const std::size_t early_second = harness.scale_size(45);
  const std::size_t late_second = early_second + harness.scale_size(25);
  const std::string& result_json =
      harness
          .run_bench_command(
              std::format("--http --soak --faults none --servers 100 --rate {} --players {}",
                          arrival_rate, arrival_rate * (late_second + 1)))
          .output;
  const auto get_megabytes = [&](std::size_t second) {
    return get_json_number(result_json, std::format("/timeline/{}/memory_bytes", second)) / 1e6;
  };
  return {{std::format("Memory after {} s at {} players per second", late_second, arrival_rate),
           get_megabytes(late_second), "MB", make_max_ratio_target(1.1),
           baseline_value{get_megabytes(early_second), std::format("after {} s", early_second)}}};
}

// Simulator benchmarks, in virtual time

const process_result& run_simulation(benchmark_harness& harness, std::size_t lobby_count,
                                     std::size_t player_count,
                                     std::string_view strategy_name = "muster") {
  return harness.run_bench_command(std::format(
      "--faults typical --servers {} --players {} --strategy {}", harness.scale_size(lobby_count),
      harness.scale_size(player_count), strategy_name));
}

double get_players_per_wall_second(const std::string& result_json) {
  return get_json_number(result_json, "/players") / get_json_number(result_json, "/wall_s");
}

measurement_list measure_simulator_throughput(benchmark_harness& harness) {
  measurement_list measurements;
  for (const std::size_t lobby_count : {200U, 1'000U})
    measurements.push_back(
        {std::format("Players per second on {} lobbies",
                     format_count(harness.scale_size(lobby_count))),
         get_players_per_wall_second(run_simulation(harness, lobby_count, 40'000).output), "",
         make_min_target(20'000)});
  return measurements;
}

measurement_list measure_million_players(benchmark_harness& harness) {
  const process_result& run = run_simulation(harness, 20'000, 1'000'000);
  return {
      {"Players in one run", get_json_number(run.output, "/players"), "", make_min_target(1e6)},
      {std::format("Players per second in that run, on {} lobbies",
                   format_count(harness.scale_size(20'000))),
       get_players_per_wall_second(run.output)},
      {"Peak memory of that run", static_cast<double>(run.peak_memory_bytes) / 1e9, "GB"},
  };
}

measurement_list measure_against_baseline_strategy(benchmark_harness& harness) {
  const std::string& result_json = run_simulation(harness, 200, 40'000).output;
  const std::string& baseline_json = run_simulation(harness, 200, 40'000, "recipe").output;
  const auto compare_strategies = [&](const char* label, std::string_view unit,
                                      const auto& get_value) {
    return measurement{label, get_value(result_json), unit, make_max_ratio_target(0.25),
                       baseline_value{get_value(baseline_json), "recipe strategy"}};
  };
  return {
      compare_strategies("Match to teleport, median, simulated", "ms",
                         [](const std::string& json) {
                           return get_json_number(json, "/match_to_teleport_ms/p50");
                         }),
      compare_strategies("Matches that do not start full, simulated", "%",
                         [](const std::string& json) {
                           return 100 * get_json_number(json, "/short_handed") /
                                  get_json_number(json, "/matches");
                         }),
  };
}

measurement_list measure_quota_usage(benchmark_harness& harness) {
  const std::string& result_json = run_simulation(harness, 200, 40'000).output;
  return {
      {"Reserve calls, simulated", get_json_number(result_json, "/reserve_calls"), "",
       make_max_target(0)},
      {"Memory store calls, simulated", get_json_number(result_json, "/memory_store_calls"), "",
       make_max_target(0)},
      {"Requests in the busiest minute of any server, simulated",
       get_json_number(result_json, "/busiest_minute_requests"), "", make_max_target(120)},
  };
}

}  // namespace

std::vector<benchmark> get_target_benchmarks() {
  return {
      {"pass", "One matcher pass, compared with a sort", measure_matcher_passes},
      {"quality", "Match rate and skill spread, compared with Nakama", measure_match_quality},
      {"cost", "Longest actor turn and growth of cost, on costly but legal requests",
       measure_costly_requests},
      {"trip", "End-to-end CPU per player over HTTP, compared with an echo server",
       measure_player_flow},
      {"empty", "Empty poll and event requests, compared with an echo server",
       measure_empty_requests},
      {"latency", "Match-to-teleport latency at half the maximum load", measure_latency},
      {"memory", "Memory per idle server and per searching player", measure_memory},
      {"soak", "Memory under a steady load", measure_soak},
      {"recipe", "Handoff latency and success, compared with the recipe strategy",
       measure_against_baseline_strategy},
      {"budget", "Muster's usage of Roblox's quotas", measure_quota_usage},
      {"simulator", "Simulated players per second in virtual time", measure_simulator_throughput},
      {"million", "A million players in one run", measure_million_players},
  };
}

}  // namespace muster::bench::benchmarks
