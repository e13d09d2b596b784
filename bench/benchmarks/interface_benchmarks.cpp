#include <algorithm>
#include <ctime>
#include <format>
#include <fstream>
#include <print>
#include <ranges>

#include <muster/bench/benchmarks/benchmark.hpp>
#include <muster/bench/benchmarks/embedded_backend.hpp>
#include <muster/bench/load_test/load_test.hpp>
#include <muster/bench/load_test/load_test_fixture.hpp>
#include <muster/bench/load_test/termination_signals.hpp>
#include <muster/bench/report/summary_table.hpp>
#include <muster/bench/simulation/duration_conversion.hpp>

namespace muster::bench::benchmarks {
namespace {

/// At ten times the input size, the cost per item should stay about the same.
constexpr performance_target linear_scaling_target = make_max_ratio_target(1.5);

measurement make_cost_measurement(std::string label, duration total_time, std::size_t item_count) {
  return {std::move(label), get_microseconds_per_item(total_time, item_count), "µs",
          linear_scaling_target};
}

double get_percentage(duration part, duration total) {
  return 100 * to_milliseconds(part) / to_milliseconds(total);
}

// Game server requests

measurement_list measure_link_requests(benchmark_harness&, std::size_t server_count) {
  const std::size_t request_count = 10 * server_count;
  load_test_fixture fixture(get_muster_executable());
  load_generator& generator = fixture.generator;
  const auto measure_cpu = [&](const char* request_name, std::size_t item_count,
                               const std::function<void()>& work) {
    return make_cost_measurement(std::format("CPU for {}", request_name),
                                 fixture.measure_cpu_time(work), item_count);
  };
  http_client client(fixture.backend.get_address());
  const auto send_get_requests = [&](const char* path) {
    repeat_request(client, default_max_in_flight, request_count, path);
  };
  return {
      measure_cpu("`/v1/link` on a new connection", server_count,
                  [&] { generator.add_lobbies(server_count); }),
      measure_cpu("an empty `/v1/poll`", request_count,
                  [&] { generator.send_empty_polls(request_count); }),
      measure_cpu("an empty `/v1/events`", request_count,
                  [&] { generator.send_empty_reports(request_count); }),
      measure_cpu("a join and search in `/v1/events`", server_count * players_per_lobby,
                  [&] { generator.send_events(make_unmatchable_searches); }),
      measure_cpu("`/healthz`", request_count, [&] { send_get_requests("/healthz"); }),
      measure_cpu("`/dashboard`", request_count, [&] { send_get_requests("/dashboard"); }),
  };
}

measurement_list measure_forwarding(benchmark_harness& harness, std::size_t server_count) {
  const std::size_t request_count = 20 * server_count;
  load_test_fixture fixture(get_muster_executable(),
                            {.store_url = harness.get_store_url(), .node_count = 2});
  fixture.generator.add_lobbies(server_count);
  fixture.wait_until_idle();
  const duration cpu_time =
      fixture.measure_cpu_time([&] { fixture.generator.send_empty_reports(request_count); });
  fixture.backend.stop_nodes();  // Deregisters the nodes from the database.
  return {make_cost_measurement("CPU of both nodes for an empty report", cpu_time, request_count)};
}

/// Uses a new backend, which is equivalent to a restarted one: neither has any link.
measurement_list measure_resync(benchmark_harness&, std::size_t server_count) {
  load_test_fixture fixture(get_muster_executable());
  fixture.generator.max_in_flight = server_count;
  duration wall_time{};
  const duration cpu_time = fixture.measure_cpu_time([&] {
    wall_time = measure_wall_time(
        [&] { fixture.generator.add_lobbies(server_count, make_unmatchable_searches); });
  });
  return {make_cost_measurement("CPU for a snapshot with ten searches", cpu_time, server_count),
          {"Until all are linked", to_milliseconds(wall_time), "ms"}};
}

measurement_list measure_idle_cpu(benchmark_harness& harness, std::size_t server_count) {
  load_test_fixture fixture(get_muster_executable());
  const auto measure_cpu_percent = [&](duration interval) {
    fixture.wait_until_idle();
    const duration start_cpu_time = fixture.backend.get_cpu_time();
    fixture.poll_for(interval);
    return get_percentage(fixture.backend.get_cpu_time() - start_cpu_time, interval);
  };
  const double empty_cpu_percent = measure_cpu_percent(harness.scale_size(2'000) * 1ms);
  fixture.generator.add_lobbies(server_count);
  fixture.generator.start_long_polls();
  const double polling_cpu_percent =
      measure_cpu_percent(harness.scale_size(connector_settings{}.poll_wait / 1ms) * 1ms);
  return {{"CPU usage with no server linked", empty_cpu_percent, "%", make_max_target(1)},
          {"CPU usage with every server long-polling", polling_cpu_percent, "%"}};
}

measurement_list measure_thread_balance(benchmark_harness& harness, std::size_t player_count) {
  const std::string& result_json =
      harness
          .run_bench_command(
              std::format("--http --faults none --threads 2 --servers {} --players {} --rate {}",
                          player_count / 20, player_count, player_count / 10))
          .output;
  const double cpu_seconds = get_json_number(result_json, "/backend_cpu_s");
  const auto get_thread_percent = [&](int thread_rank) {
    return 100 *
           get_json_number(result_json, std::format("/backend_cpu_s_by_thread/{}", thread_rank)) /
           cpu_seconds;
  };
  return {
      {"CPU per player on two threads",
       1e6 * cpu_seconds / get_json_number(result_json, "/admitted"), "µs", linear_scaling_target},
      {"Share of the busiest thread", get_thread_percent(0), "%"},
      {"Share of the second thread", get_thread_percent(1), "%"},
      {"Share of the third thread (the store)", get_thread_percent(2), "%"}};
}

// Admin requests

constexpr duration dashboard_refresh_interval = 2s;  // Matches the dashboard.

/// Sends the requests of the dashboard and of Prometheus to a backend that has many searching
/// players.
class admin_benchmark_client {
 public:
  explicit admin_benchmark_client(std::size_t server_count) {
    fixture_.generator.add_lobbies(server_count, make_unmatchable_searches);
    fixture_.generator.start_long_polls();
    fixture_.wait_until_idle();
  }

  void send_request(const std::string& path, std::string body = {}) {
    const backend_address admin_address{fixture_.backend.get_address().select_port, operator_key_};
    expect_success(path, send_blocking_request(admin_address, path, std::move(body)));
  }

  /// Sends the requests that the dashboard makes while it shows one player.
  void refresh_dashboard() {
    for (const std::string& path : {cluster_path, universe_path + "/overview", player_path})
      send_request(path);
  }

  /// Reports the slowest of three runs of `send_requests`.
  measurement measure_max_latency(std::string label, const std::function<void()>& send_requests) {
    duration max_latency{};
    for (int attempt = 0; attempt < 3; ++attempt) {
      max_latency = std::max(max_latency, measure_wall_time(send_requests));
      fixture_.wait_until_idle();
    }
    return {std::move(label), to_milliseconds(max_latency), "ms", make_max_target(100)};
  }

  measurement measure_request_latency(const std::string& path, const std::string& body = {}) {
    return measure_max_latency(
        std::format("`{}`",
                    path.substr(path.starts_with(universe_path) ? universe_path.size() : 0)),
        [&] { send_request(path, body); });
  }

  /// Returns the backend's CPU usage, in percent of one core, if `send_requests` runs once per
  /// dashboard refresh interval.
  double measure_cpu_percent(duration delay, const std::function<void()>& send_requests) {
    constexpr int round_count = 2;
    const duration start_cpu_time = fixture_.backend.get_cpu_time();
    for (int round = 0; round < round_count; ++round) {
      send_requests();
      fixture_.poll_for(delay);
    }
    return get_percentage(fixture_.backend.get_cpu_time() - start_cpu_time,
                          round_count * dashboard_refresh_interval);
  }

  const std::string cluster_path = "/admin/cluster";
  const std::string universe_path = "/admin/universes/default";
  const std::string player_path = universe_path + "/players/" + std::to_string(first_user_id);

 private:
  load_test_fixture fixture_{get_muster_executable()};
  std::string operator_key_ = fixture_.backend.read_operator_key();
};

measurement_list measure_admin_requests(benchmark_harness& harness, std::size_t server_count) {
  admin_benchmark_client client(server_count);
  const duration delay = harness.scale_size(dashboard_refresh_interval / 1ms) * 1ms;
  const double idle_cpu_percent = client.measure_cpu_percent(delay, [] {});
  const double dashboard_cpu_percent =
      client.measure_cpu_percent(delay, [&] { client.refresh_dashboard(); });
  const std::string queue_body = R"({"queue":"duel"})";
  const std::string place_body = std::format(R"({{"place":{}}})", static_cast<int>(places::lobby));
  return {
      {"CPU usage of an open dashboard", std::max(dashboard_cpu_percent - idle_cpu_percent, 0.0),
       "%", make_max_target(5)},
      client.measure_max_latency("A refresh of the dashboard", [&] { client.refresh_dashboard(); }),
      client.measure_request_latency("/metrics"),
      client.measure_request_latency(client.player_path),
      client.measure_request_latency(client.universe_path + "/matches/unknown"),
      client.measure_request_latency("/admin/universes"),
      client.measure_request_latency(client.universe_path + "/pause", queue_body),
      client.measure_request_latency(client.universe_path + "/resume", queue_body),
      client.measure_request_latency(client.universe_path + "/drain", place_body),
      client.measure_request_latency(client.universe_path + "/undrain", place_body),
      client.measure_request_latency("/admin/reload", "{}"),
  };
}

// Storage

constexpr std::size_t matches_per_lobby = 100;

/// Returns handoff requests for externally formed ten-player matches, each with one player on lobby
/// `lobby_index`.
std::vector<event> make_handoff_events(std::size_t lobby_index) {
  std::vector<event> events;
  for (std::uint32_t visit_index = 0; visit_index < matches_per_lobby; ++visit_index) {
    const std::size_t match_number = lobby_index * matches_per_lobby + visit_index;
    handoff_request request{
        {std::to_string(visit_index)}, {std::to_string(match_number)}, places::arena};
    request.teams.resize(2);
    for (std::size_t seat_index = 0; seat_index < 10; ++seat_index)
      request.teams[seat_index % 2].push_back(make_user_id(10 * match_number + seat_index));
    request.players = {{make_user_id(10 * match_number), visit_id{visit_index}}};
    events.emplace_back(player_joined{request.players.front()});
    events.emplace_back(std::move(request));
  }
  return events;
}

measurement_list measure_store(const backend_deployment& deployment_options,
                               std::size_t match_count) {
  load_test_fixture fixture(get_muster_executable(), deployment_options);
  fixture.generator.add_lobbies(match_count / matches_per_lobby);
  fixture.generator.start_long_polls();
  fixture.generator.max_in_flight = 10;
  const duration store_time = measure_wall_time([&] {
    fixture.generator.send_events(make_handoff_events);
    fixture.generator.wait_for_teleports(match_count);  // A teleport follows its match's commit.
  });
  fixture.backend.stop_nodes();
  const duration startup_time = measure_wall_time([&] {
    fixture.backend.start_node(0);
    fixture.backend.wait_until_ready();
  });
  fixture.backend.stop_nodes();
  return {make_cost_measurement("Time per ten-player handoff, until its teleport", store_time,
                                match_count),
          make_cost_measurement("Startup time per stored match", startup_time, match_count),
          {"Total startup time", to_milliseconds(startup_time), "ms"}};
}

measurement_list measure_sqlite(benchmark_harness&, std::size_t match_count) {
  return measure_store({}, match_count);
}

measurement_list measure_postgres(benchmark_harness& harness, std::size_t match_count) {
  return measure_store({.store_url = harness.get_store_url()}, match_count);
}

// Without HTTP

duration get_other_threads_cpu_time() {
  const auto read_clock = [](clockid_t clock) {
    timespec cpu_time{};
    clock_gettime(clock, &cpu_time);
    return std::chrono::seconds{cpu_time.tv_sec} + std::chrono::nanoseconds{cpu_time.tv_nsec};
  };
  return std::chrono::floor<duration>(read_clock(CLOCK_PROCESS_CPUTIME_ID) -
                                      read_clock(CLOCK_THREAD_CPUTIME_ID));
}

measurement_list measure_embedded_backend(benchmark_harness&, std::size_t player_count) {
  embedded_backend embedded(load_generator::make_universe_settings());
  const poll_function poll_replies = [&] {
    throw_if_interrupted();
    embedded.dispatch_replies();
  };
  while (!embedded.is_ready()) poll_replies();
  load_generator generator(embedded, poll_replies);
  generator.add_lobbies(player_count / players_per_lobby);
  generator.start_long_polls();
  const duration start_cpu_time = get_other_threads_cpu_time();
  generator.send_events(make_paired_searches);
  generator.wait_for_teleports(player_count);
  return {make_cost_measurement("CPU per player, from join to teleport, 1v1",
                                get_other_threads_cpu_time() - start_cpu_time, player_count)};
}

void write_tickets(const std::filesystem::path& path, std::size_t ticket_count) {
  std::ofstream file(path);
  random_generator generator{ticket_count};
  for (std::size_t ticket_number = 1; ticket_number <= ticket_count; ++ticket_number) {
    const std::uint64_t waited_seconds = generator.next_below(6);
    const std::uint64_t skill = 500 + generator.next_below(1'000);
    std::println(file, R"({{"id":"t{0}","waited_s":{1},"players":[{{"id":"{0}","skill":{2}}}]}})",
                 ticket_number, waited_seconds, skill + generator.next_below(1'000));
  }
}

measurement_list measure_match_command(benchmark_harness& harness, std::size_t ticket_count) {
  const std::filesystem::path config_file = harness.directory / "muster.toml";
  const std::filesystem::path ticket_path = harness.directory / "tickets.jsonl";
  std::ofstream(config_file) << "[queues.ranked]\nplace_id = 1\nteams = 2\nteam_size = 5\n"
                                "skill_spread = 200\n";
  write_tickets(ticket_path, ticket_count);
  const auto run = harness.run_process({get_muster_executable(), "match", "--config", config_file,
                                        "--queue", "ranked", ticket_path});
  return {make_cost_measurement("Time per ticket", run.wall_time, ticket_count)};
}

duration time_simulation(const benchmark_harness& harness, std::size_t player_count,
                         std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(),
                   {get_muster_executable(), "bench", "--players", std::to_string(player_count),
                    "--servers", std::to_string(std::max<std::size_t>(player_count / 100, 1))});
  return harness.run_process(arguments).wall_time;
}

measurement_list measure_simulation(benchmark_harness& harness, std::size_t player_count) {
  return {make_cost_measurement("Time per player", time_simulation(harness, player_count),
                                player_count)};
}

measurement_list measure_html_report(benchmark_harness& harness, std::size_t player_count) {
  const duration wall_time =
      time_simulation(harness, player_count, {"--report", harness.directory / "report.html"});
  return {make_cost_measurement("Time per player, for both runs and the report", wall_time,
                                player_count)};
}

/// Returns a benchmark that runs `measure` at `base_size` and at ten times that size, with the
/// smaller run as the baseline. A server count is capped by the open-file limit.
auto make_scaling_benchmark(measurement_list (*measure)(benchmark_harness&, std::size_t),
                            std::size_t base_size, std::string_view item_name) {
  return [=](benchmark_harness& harness) {
    const std::size_t small_size = harness.scale_size(base_size);
    const std::size_t large_size =
        item_name == "servers" ? std::min(10 * small_size, get_max_lobby_count()) : 10 * small_size;
    const measurement_list small_results = measure(harness, small_size);
    measurement_list large_results = measure(harness, large_size);
    for (auto [large_result, small_result] : std::views::zip(large_results, small_results)) {
      large_result.label =
          std::format("{} {}: {}", format_count(large_size), item_name, large_result.label);
      large_result.baseline = baseline_value{small_result.value, "at " + format_count(small_size)};
    }
    return large_results;
  };
}

}  // namespace

std::vector<benchmark> get_interface_benchmarks() {
  return {
      {"http", "Each request that needs no operator key",
       make_scaling_benchmark(measure_link_requests, 1'000, "servers")},
      {"admin", "The dashboard, a metrics scrape and operator overrides",
       make_scaling_benchmark(measure_admin_requests, 1'000, "servers")},
      {"forward", "A request forwarded between nodes",
       make_scaling_benchmark(measure_forwarding, 500, "servers")},
      {"resync", "All servers linking at once",
       make_scaling_benchmark(measure_resync, 1'000, "servers")},
      {"idle", "A backend with no players",
       make_scaling_benchmark(measure_idle_cpu, 1'000, "servers")},
      {"threads", "Load distribution over two threads",
       make_scaling_benchmark(measure_thread_balance, 2'000, "players")},
      {"sqlite", "Storing matches in SQLite and loading them at startup",
       make_scaling_benchmark(measure_sqlite, 10'000, "matches")},
      {"postgres", "Storing matches in PostgreSQL and loading them at startup",
       make_scaling_benchmark(measure_postgres, 5'000, "matches")},
      {"library", "The actors embedded as a library",
       make_scaling_benchmark(measure_embedded_backend, 10'000, "players")},
      {"match", "`muster match`, from file to output",
       make_scaling_benchmark(measure_match_command, 100'000, "tickets")},
      {"bench", "`muster bench` in virtual time",
       make_scaling_benchmark(measure_simulation, 10'000, "players")},
      {"report", "`muster bench --report`",
       make_scaling_benchmark(measure_html_report, 5'000, "players")},
  };
}

}  // namespace muster::bench::benchmarks
