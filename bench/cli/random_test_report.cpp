#include <muster/bench/cli/random_test_report.hpp>

#include <format>
#include <print>
#include <ranges>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <muster/bench/random_testing/failure_trace.hpp>
#include <muster/bench/random_testing/random_scenario.hpp>

namespace muster::cli {
namespace {

constexpr std::size_t max_printed_failures = 10;

using random_test_clock = std::chrono::steady_clock;

std::string format_random_test_json(const bench::random_test_result& result, double wall_seconds) {
  boost::json::object hit_counts;
  for (const auto [name, hit_count] :
       std::views::zip(bench::coverage_point_names, result.hit_counts))
    hit_counts[name] = hit_count;
  boost::json::array failures;
  for (const auto& [seed, failure] : result.failures)
    failures.push_back({{"seed", seed},
                        {"promise", bench::describe_invariant(failure.kind)},
                        {"subject", failure.subject},
                        {"detail", failure.detail}});
  const auto missed_points = result.get_missed_coverage_points();
  const boost::json::object json{
      {"passed", result.has_passed()},
      {"seeds", result.seed_count},
      {"players", result.player_count},
      {"matches", result.match_count},
      {"failures", std::move(failures)},
      {"reruns", result.rerun_count},
      {"unrepeatable", boost::json::array(result.nondeterministic_seeds.begin(),
                                          result.nondeterministic_seeds.end())},
      {"paths", std::move(hit_counts)},
      {"paths_missed", boost::json::array(missed_points.begin(), missed_points.end())},
      {"wall_s", wall_seconds}};
  return boost::json::serialize(json) + '\n';
}

std::string format_failed_seeds(const bench::random_test_result& result) {
  std::string text = std::format("INVARIANTS VIOLATED under {} seeds\n", result.failures.size());
  for (const auto& [seed, failure] : result.failures | std::views::take(max_printed_failures)) {
    text += std::format("  seed {}: {} {}\n    invariant: {}\n", seed, failure.subject,
                        failure.detail, bench::describe_invariant(failure.kind));
  }
  const auto& [seed, failure] = *result.failures.begin();
  return text + format_failure_report(std::format("muster bench --campaign 1 --seed {}", seed),
                                      bench::make_random_scenario(seed), failure);
}

std::string format_random_test_summary(const bench::random_test_result& result,
                                       double wall_seconds) {
  std::string text =
      std::format("\n{} random {} in {:.1f} s: {} players, {} matches\n\nCoverage points:\n",
                  result.seed_count, result.seed_count == 1 ? "simulation" : "simulations",
                  wall_seconds, result.player_count, result.match_count);
  for (std::size_t point_index = 0; point_index < result.hit_counts.size(); ++point_index)
    text += std::format("  {:<22} {:>8}{}", bench::coverage_point_names.at(point_index),
                        result.hit_counts.at(point_index), point_index % 2 == 0 ? "    " : "\n");
  text += '\n';
  if (const auto missed_points = result.get_missed_coverage_points(); !missed_points.empty())
    text += fmt::format("NEVER REACHED: {}\n", fmt::join(missed_points, ", "));
  if (!result.nondeterministic_seeds.empty())
    text += fmt::format("NONDETERMINISTIC under seeds {}\n",
                        fmt::join(result.nondeterministic_seeds, ", "));
  if (!result.failures.empty()) text += format_failed_seeds(result);
  if (!result.has_passed()) return text;
  text += "No invariant was violated.\n";
  if (result.rerun_count > 0)
    text += std::format("{} ran twice with identical traces.\n", result.rerun_count);
  return text;
}

}  // namespace

bool run_and_report_random_tests(const bench::random_test_options& options, bool print_json) {
  const auto start_time = random_test_clock::now();
  auto next_report_time = start_time + 3s;
  const auto result =
      bench::run_random_tests(options, [&](const bench::random_test_result& partial_result) {
        if (print_json || random_test_clock::now() < next_report_time) return;
        next_report_time += 3s;
        std::println(stderr, "{} of {} seeds, {} failed", partial_result.seed_count,
                     options.seed_count, partial_result.failures.size());
      });
  const double wall_seconds =
      std::chrono::duration<double>(random_test_clock::now() - start_time).count();
  std::print("{}", print_json ? format_random_test_json(result, wall_seconds)
                              : format_random_test_summary(result, wall_seconds));
  return result.has_passed();
}

std::string format_failure_report(const std::string& replay_command,
                                  const bench::scenario& scenario_config,
                                  const bench::violation& failure) {
  return std::format("\nTo replay it:\n  {}\n\nTrace of {}, with times in seconds:\n{}",
                     replay_command, failure.subject,
                     bench::make_failure_trace(scenario_config, failure));
}

}  // namespace muster::cli
