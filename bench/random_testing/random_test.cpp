#include <muster/bench/random_testing/random_test.hpp>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <ranges>

#include <muster/bench/random_testing/random_scenario.hpp>
#include <muster/bench/virtual_time/virtual_run.hpp>

namespace muster::bench {
namespace {

constexpr std::uint64_t seeds_per_rerun = 20;

random_test_result run_seed(std::uint64_t seed) {
  const scenario config = make_random_scenario(seed);
  coverage_counter coverage;
  const simulation_result run_result = run_in_virtual_time(config, {.observers = {&coverage}});
  random_test_result seed_result{.seed_count = 1,
                                 .player_count = config.player_count,
                                 .match_count = run_result.statistics.matches,
                                 .hit_counts = coverage.get_counts()};
  if (run_result.violations.get_count() > 0)
    seed_result.failures.emplace(seed, run_result.violations.get_earliest());
  if (seed % seeds_per_rerun == 0) {
    seed_result.rerun_count = 1;
    if (run_in_virtual_time(config).statistics.trace_hash != run_result.statistics.trace_hash)
      seed_result.nondeterministic_seeds = {seed};
  }
  return seed_result;
}

void merge_seed_result(random_test_result& total, random_test_result seed_result) {
  total.seed_count += seed_result.seed_count;
  total.player_count += seed_result.player_count;
  total.match_count += seed_result.match_count;
  total.rerun_count += seed_result.rerun_count;
  std::ranges::transform(total.hit_counts, seed_result.hit_counts, total.hit_counts.begin(),
                         std::plus{});
  total.failures.merge(seed_result.failures);
  total.nondeterministic_seeds.merge(seed_result.nondeterministic_seeds);
}

}  // namespace

std::vector<std::string_view> random_test_result::get_missed_coverage_points() const {
  if (seed_count < min_seeds_for_full_coverage) return {};
  std::vector<std::string_view> missed_names;
  for (const auto [name, hit_count] : std::views::zip(coverage_point_names, hit_counts))
    if (hit_count == 0) missed_names.push_back(name);
  return missed_names;
}

bool random_test_result::has_passed() const {
  return failures.empty() && nondeterministic_seeds.empty() && get_missed_coverage_points().empty();
}

random_test_result run_random_tests(
    const random_test_options& options,
    const std::function<void(const random_test_result&)>& on_progress) {
  random_test_result total;
  std::mutex total_mutex;
  std::atomic<std::size_t> next_seed_offset = 0;
  const auto run_worker = [&] {
    for (std::size_t seed_offset = next_seed_offset++; seed_offset < options.seed_count;
         seed_offset = next_seed_offset++) {
      random_test_result seed_result = run_seed(options.first_seed + seed_offset);
      const std::scoped_lock lock{total_mutex};
      merge_seed_result(total, std::move(seed_result));
      if (on_progress) on_progress(total);
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(options.thread_count, options.seed_count))
    workers.push_back(std::async(std::launch::async, run_worker));
  for (auto& worker : workers) worker.get();
  return total;
}

}  // namespace muster::bench
