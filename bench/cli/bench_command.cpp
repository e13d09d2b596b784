#include <muster/bench/cli/bench_command.hpp>

#include <charconv>
#include <cstdio>
#include <format>
#include <fstream>
#include <limits>
#include <map>
#include <memory>
#include <print>
#include <thread>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <muster/app/process/executable_path.hpp>
#include <muster/bench/baseline/baseline_run.hpp>
#include <muster/bench/cli/bench_report.hpp>
#include <muster/bench/cli/random_test_report.hpp>
#include <muster/bench/cli/scenario_file.hpp>
#include <muster/bench/report/html_report.hpp>
#include <muster/bench/virtual_time/virtual_run.hpp>

namespace muster::cli {
namespace {

using wall_clock = std::chrono::steady_clock;

const std::map<std::string, bench::fault_profile> fault_profiles_by_name{
    {"none", bench::fault_profile::none},
    {"typical", bench::fault_profile::typical},
    {"storm", bench::fault_profile::storm}};

const std::map<std::string, bench::process_fault> process_faults_by_name{
    {"kill", bench::process_fault::kill},
    {"freeze", bench::process_fault::freeze},
    {"restart", bench::process_fault::restart},
    {"store", bench::process_fault::restart_store}};

// Defaults for `--endless`, which exists to be observed on the dashboard: new players per second,
// and players per batch. One batch lasts about eight minutes, and the bench keeps only one batch in
// memory.
constexpr std::size_t default_endless_rate = 40;
constexpr std::size_t default_endless_batch_size = 20'000;

struct bench_options {
  bench::run_options run;
  bench::load_test_options load_test;
  bench::random_test_options random_test{
      .seed_count = 0, .thread_count = std::max(std::thread::hardware_concurrency(), 1U)};
  std::string fault_profile_name = "typical";
  std::string strategy_name = "muster";
  std::string scenario_file;
  std::string report_file;
  bool use_http = false;
  bool print_json = false;
  bool print_fault_model = false;

  [[nodiscard]] bool uses_baseline() const { return strategy_name == "recipe"; }
};

/// Prints progress to standard error. On a terminal it overwrites one line every 100 ms; otherwise
/// it appends a line every 3 s.
class progress_printer {
 public:
  void update_progress(const bench::simulation_progress& current_progress) {
    latest_progress_ = current_progress;
    if (wall_clock::now() < next_print_time_) return;
    next_print_time_ = wall_clock::now() + (is_terminal_ ? 100ms : 3s);
    print_line(is_terminal_ ? '\r' : '\n');
  }

  void print_final_line() const {
    if (latest_progress_.player_count > 0) print_line('\n');
  }

 private:
  void print_line(char line_terminator) const {
    std::print(stderr, "{}{}", format_bench_progress(latest_progress_), line_terminator);
  }

  bool is_terminal_ = isatty(STDERR_FILENO) == 1;
  wall_clock::time_point next_print_time_;
  bench::simulation_progress latest_progress_;
};

/// Calls `run_simulation` with a listener that prints progress. With `--json` the listener is
/// empty.
template <class RunFunction>
auto run_with_progress(const bench_options& options, RunFunction run_simulation) {
  if (options.print_json) return run_simulation({});
  progress_printer printer;
  auto result = run_simulation([&](const bench::simulation_progress& current_progress) {
    printer.update_progress(current_progress);
  });
  printer.print_final_line();
  return result;
}

/// Prints `text` as a line and flushes it, unless `--json` was given.
void print_message(const bench_options& options, std::string_view text) {
  if (options.print_json) return;
  std::println("{}", text);
  std::fflush(stdout);
}

void run_http_bench(const bench_options& options, bench_report& report) {
  const auto executable = get_sibling_executable("muster");

  auto result = run_with_progress(options, [&](const bench::progress_listener& on_progress) {
    const bench::load_test_callbacks callbacks{
        [&](const std::string& dashboard_url) {
          print_message(options, format_dashboard_hint(dashboard_url, report.load_test.is_endless));
        },
        on_progress,
        [&] {
          print_message(
              options,
              "\nWaiting for active players to finish. Press Ctrl-C again to quit without a "
              "summary.");
        }};
    return bench::run_load_test(make_time_scaled_scenario(report.options), executable, callbacks,
                                report.load_test);
  });
  report.options.player_count = result.player_count;
  report.earlier_player_count = result.earlier_player_count;
  report.selected_result = std::move(result.run_result);
  report.backend = std::move(result.backend);
  report.wall_time = report.selected_result.elapsed;
}

bench::simulation_runner get_strategy_runner(bool use_baseline) {
  return use_baseline ? bench::run_baseline : bench::run_in_virtual_time;
}

void run_selected_strategy(const bench_options& options, const bench::scenario& scenario_config,
                           bench_report& report) {
  const auto start_time = wall_clock::now();
  report.selected_result =
      run_with_progress(options, [&](const bench::progress_listener& on_progress) {
        return get_strategy_runner(options.uses_baseline())(scenario_config, {on_progress});
      });
  report.wall_time = std::chrono::duration_cast<duration>(wall_clock::now() - start_time);
}

void write_report_file(const std::string& file, std::ios::openmode mode, const std::string& html) {
  std::ofstream output(file, mode);
  if (!(output << html << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write the report to " + file);
}

/// Runs both strategies on the same scenario and writes the HTML comparison report.
void run_both_strategies(const bench_options& options, const bench::scenario& scenario_config,
                         bench_report& report) {
  const auto record_strategy = [&](bool use_baseline) {
    if (!options.print_json) std::println(stderr, "{}:", use_baseline ? "Recipe" : "Muster");
    return run_with_progress(options, [&](const bench::progress_listener& on_progress) {
      return bench::record_run(get_strategy_runner(use_baseline), scenario_config, on_progress);
    });
  };
  const bool use_baseline = options.uses_baseline();
  const auto start_time = wall_clock::now();
  bench::recording selected_recording = record_strategy(use_baseline);
  report.wall_time = std::chrono::duration_cast<duration>(wall_clock::now() - start_time);
  bench::recording comparison_recording = record_strategy(!use_baseline);
  write_report_file(options.report_file, std::ios::trunc,
                    render_html_report(scenario_config, format_fault_source(report),
                                       use_baseline ? comparison_recording : selected_recording,
                                       use_baseline ? selected_recording : comparison_recording));
  report.selected_result = std::move(selected_recording.run);
  report.comparison_result = std::move(comparison_recording.run);
}

void validate_bench_options(const bench_options& options) {
  if (options.use_http && options.uses_baseline())
    throw std::runtime_error(
        "--strategy recipe uses no backend, so it cannot be combined with --http");
  if (options.report_file.empty()) return;
  if (std::error_code ignored_error;
      std::filesystem::equivalent(options.report_file, options.scenario_file, ignored_error))
    throw std::runtime_error("--report would overwrite the scenario file");
  // Tests write access without truncating an existing report.
  write_report_file(options.report_file, std::ios::app, "");
}

std::string format_replay_command(const bench_options& options,
                                  const bench::scenario& scenario_config) {
  return std::format(
      "muster bench --seed {} --servers {} --players {} --faults {}{}{}", scenario_config.seed,
      scenario_config.lobby_count, scenario_config.player_count, options.fault_profile_name,
      options.run.access_codes ? " --access-codes" : "",
      options.scenario_file.empty() ? "" : " --scenario '" + options.scenario_file + "'");
}

void run_bench(const bench_options& options, command_line_settings command_line) {
  command_line.options.faults = fault_profiles_by_name.at(options.fault_profile_name);
  const bench::scenario scenario_config = options.scenario_file.empty()
                                              ? make_real_time_scenario(command_line.options)
                                              : load_scenario(options.scenario_file, command_line);
  if (options.print_fault_model) {
    std::print(
        "{}", format_fault_model(options.scenario_file.empty() ? nullptr : &scenario_config.model));
    return;
  }
  validate_bench_options(options);
  bench_report report{.options = command_line.options,
                      .fault_profile_name = options.fault_profile_name,
                      .load_test = options.load_test,
                      .strategy_name = options.strategy_name,
                      .scenario_file = std::filesystem::path(options.scenario_file).filename(),
                      .queue_name = scenario_config.get_queue().name};
  report.options.lobby_count = scenario_config.lobby_count;
  report.options.player_count = scenario_config.player_count;
  print_message(options, format_bench_header(report, options.use_http));

  if (options.use_http)
    run_http_bench(options, report);
  else if (options.report_file.empty())
    run_selected_strategy(options, scenario_config, report);
  else
    run_both_strategies(options, scenario_config, report);
  std::print("{}", options.print_json ? format_bench_json(report) : format_bench_summary(report));
  if (!options.report_file.empty())
    print_message(options, "\nReport written to " + options.report_file);
  const bench::simulation_result* muster_result = report.find_result("muster");
  if (!muster_result || muster_result->violations.get_count() == 0) return;
  if (!options.print_json && !options.use_http) {
    std::fflush(stdout);  // Shows the summary while the trace reruns the simulation.
    std::print("{}",
               format_failure_report(format_replay_command(options, scenario_config),
                                     scenario_config, muster_result->violations.get_earliest()));
  }
  throw CLI::RuntimeError(1);
}

/// Accepts a decimal integer from `min_value` to `max_value`. CLI11's own conversion would wrap a
/// negative number around and parse a leading 0 as octal.
CLI::Validator make_integer_validator(std::uint64_t min_value, std::uint64_t max_value) {
  const auto validate_text = [=](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const char* text_end = text.data() + text.size();
    const auto parse_result = std::from_chars(text.data(), text_end, value);
    if (parse_result.ec != std::errc{} || parse_result.ptr != text_end || value < min_value ||
        value > max_value)
      return std::format("must be a whole number from {} to {}, not {}", min_value, max_value,
                         text);
    text = std::to_string(value);
    return "";
  };
  return {validate_text, ""};
}

void add_random_test_options(CLI::App& command, bench::random_test_options& random_test) {
  CLI::Option* campaign_option =
      command
          .add_option("--campaign", random_test.seed_count,
                      "Check the invariants in N random simulations, starting at --seed")
          ->type_name("N")
          ->transform(make_integer_validator(1, 1'000'000'000));
  for (const char* excluded_option :
       {"--servers", "--players", "--faults", "--strategy", "--access-codes", "--http",
        "--scenario", "--report", "--assumptions"})
    campaign_option->excludes(excluded_option);
  command
      .add_option("--jobs", random_test.thread_count,
                  "Threads for --campaign (default: one per core)")
      ->type_name("N")
      ->transform(make_integer_validator(1, 1'024))
      ->needs(campaign_option);
}

void add_load_test_options(CLI::App& command, bench::load_test_options& load_test) {
  const auto require_http = [](CLI::Option* option) {
    return option->group("With --http")->needs("--http");
  };
  const auto add_http_option = [&](const char* name, const char* type_name, auto& value,
                                   const char* description) {
    return require_http(command.add_option(name, value, description)->type_name(type_name));
  };
  add_http_option("--rate", "N", load_test.arrival_rate, "New players per second")
      ->transform(make_integer_validator(1, 1'000'000));
  add_http_option("--surge", "N", load_test.surge_factor,
                  "Multiply --rate by N in the middle third of the run")
      ->transform(make_integer_validator(1, 100));
  add_http_option("--cpu-percent", "N", load_test.cpu_percent,
                  "Limit the backend to N percent of one core")
      ->transform(make_integer_validator(1, 100));
  require_http(command.add_flag("--endless", load_test.is_endless,
                                "Add players until Ctrl-C, for viewing on the dashboard"));
  add_http_option("--threads", "N", load_test.backend.thread_count,
                  "Thread count of each backend node")
      ->transform(make_integer_validator(1, 256));
  require_http(command.add_flag("--soak", load_test.is_soak_test,
                                "Shorten the backend's retention times to 30 s"));
  require_http(command.add_option_function<std::vector<std::string>>(
                   "--chaos",
                   [&load_test](const std::vector<std::string>& names) {
                     for (const std::string& name : names)
                       load_test.process_faults.push_back(process_faults_by_name.at(name));
                   },
                   "Faults to inject, in order: kill, freeze, restart, store"))
      ->type_name("LIST")
      ->delimiter(',')
      ->check(CLI::IsMember(process_faults_by_name).description(""));
  add_http_option("--rounds", "N", load_test.round_count, "Repetitions of the --chaos list")
      ->transform(make_integer_validator(1, 10'000));
  add_http_option("--store", "URL", load_test.backend.store_url, "Run the backend on PostgreSQL");
  add_http_option("--nodes", "N", load_test.backend.node_count, "Node count of the --store cluster")
      ->transform(make_integer_validator(1, 16));
  add_http_option("--lease", "SECONDS", load_test.backend.lease,
                  "Lease duration of the cluster's nodes");
  add_http_option("--restart-store", "COMMAND", load_test.restart_store_command,
                  "Restarts PostgreSQL, for --chaos store");
}

}  // namespace

void add_bench_command(CLI::App& program) {
  const auto options = std::make_shared<bench_options>();
  CLI::App& command = *program.add_subcommand(
      "bench", "Run simulated players against the backend and check its invariants");
  const auto add_integer_option = [&](const char* name, auto& value, const char* description,
                                      const CLI::Validator& range) {
    command.add_option(name, value, description)
        ->type_name("N")
        ->transform(range)
        ->capture_default_str();
  };
  add_integer_option("--seed", options->run.seed,
                     "Random seed for all latencies, faults and player actions",
                     make_integer_validator(0, std::numeric_limits<std::uint64_t>::max()));
  add_integer_option("--servers", options->run.lobby_count,
                     "Lobby count; match servers start on demand",
                     make_integer_validator(1, max_lobbies));
  add_integer_option("--players", options->run.player_count, "Player count; each plays one match",
                     make_integer_validator(1, max_players));
  command.add_option("--faults", options->fault_profile_name, "Fault injection profile")
      ->type_name("none|typical|storm")
      ->check(CLI::IsMember({"none", "typical", "storm"}).description(""))
      ->capture_default_str();
  command
      .add_option("--strategy", options->strategy_name, "Implementation that the game servers run")
      ->type_name("muster|recipe")
      ->check(CLI::IsMember({"muster", "recipe"}).description(""))
      ->capture_default_str();
  command.add_flag("--access-codes", options->run.access_codes,
                   "Reserve servers through ReserveServerAsync");
  command.add_flag("--http", options->use_http,
                   "Run in real time against `muster serve`, not in virtual time");
  command.add_flag("--json", options->print_json, "Print one JSON object and nothing else");
  const auto add_file_option = [&](const char* name, std::string& file, const char* description) {
    const auto validate_file_name = [](const std::string& text) {
      return text.empty() ? "needs a file name" : "";
    };
    command.add_option(name, file, description)
        ->type_name("FILE")
        ->check(validate_file_name)
        ->excludes("--http");
  };
  add_file_option("--scenario", options->scenario_file,
                  "TOML file with a queue, settings, fault model and load ramp");
  add_file_option("--report", options->report_file,
                  "Run both strategies, and compare them on one HTML page");
  command.add_flag("--assumptions", options->print_fault_model,
                   "Print the assumed latencies and fault rates, then exit");
  add_random_test_options(command, options->random_test);
  add_load_test_options(command, options->load_test);
  command.footer("Example:\n  muster bench --http --servers 40 --players 1000 --faults typical");
  command.callback([options, &command] {
    if (options->random_test.seed_count > 0) {
      options->random_test.first_seed = options->run.seed;
      if (!run_and_report_random_tests(options->random_test, options->print_json))
        throw CLI::RuntimeError(1);
      return;
    }
    if (options->load_test.is_endless) {
      if (command.count("--rate") == 0) options->load_test.arrival_rate = default_endless_rate;
      if (command.count("--players") == 0) options->run.player_count = default_endless_batch_size;
    }
    run_bench(*options, {.options = options->run,
                         .is_lobby_count_explicit = command.count("--servers") > 0,
                         .is_player_count_explicit = command.count("--players") > 0});
  });
}

}  // namespace muster::cli
