// Runs the performance-target and interface benchmarks, and prints Markdown tables for
// docs/performance.md.

#include <array>
#include <cstdlib>
#include <fstream>
#include <print>
#include <set>
#include <thread>

#include <muster/app/process/descriptor_limit.hpp>
#include <muster/bench/benchmarks/benchmark.hpp>
#include <muster/bench/benchmarks/echo_server.hpp>
#include <muster/bench/load_test/termination_signals.hpp>

namespace muster::bench::benchmarks {
namespace {

struct benchmark_suite {
  std::string_view name;
  std::string_view title;
  std::vector<benchmark> entries;
};

using suite_list = std::array<benchmark_suite, 2>;
using name_set = std::set<std::string_view>;

void print_usage(std::FILE* output, const suite_list& suites) {
  std::print(output,
             "Usage: ./run bench [--tiny] [NAME...]\n\n"
             "Runs the named suites and benchmarks (default: goals).\n"
             "--tiny divides each input size by 50, as a smoke test.\n");
  for (const benchmark_suite& suite : suites) {
    std::println(output, "\n{}", suite.name);
    for (const benchmark& entry : suite.entries)
      std::println(output, "  {:<11} {}", entry.name, entry.description);
  }
}

/// Removes from `suites` the benchmarks that `requested_names` does not select. Returns the names
/// that match no suite or benchmark.
name_set filter_benchmarks(suite_list& suites, name_set requested_names) {
  for (benchmark_suite& suite : suites) {
    const bool is_suite_requested = requested_names.erase(suite.name) > 0;
    std::erase_if(suite.entries, [&](const benchmark& entry) {
      return requested_names.erase(entry.name) == 0 && !is_suite_requested;
    });
  }
  return requested_names;
}

std::string get_cpu_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);)
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  return "an unknown processor";
}

/// Runs `suite` and prints its table. Returns false if a benchmark threw; a missed target is not a
/// failure.
bool run_suite(const benchmark_suite& suite, benchmark_harness& harness) {
  bool is_complete = true;
  result_table output_table(suite.title);
  for (const benchmark& entry : suite.entries) {
    try {
      for (const measurement& result : entry.measure(harness))
        output_table.add_row(entry.name, result);
    } catch (const std::exception& error) {
      throw_if_interrupted();
      std::println(stderr, "bench: cannot measure `{}`: {}", entry.name, error.what());
      is_complete = false;
    }
  }
  output_table.print_summary();
  return is_complete;
}

int run_benchmarks(name_set requested_names) {
  const suite_list suites{{{"goals", "Performance targets", get_target_benchmarks()},
                           {"interfaces", "Every interface", get_interface_benchmarks()}}};
  if (requested_names.contains("--help")) {
    print_usage(stdout, suites);
    return 0;
  }
  const bool is_tiny = requested_names.erase("--tiny") > 0;
  suite_list selected_suites = suites;
  if (const name_set unknown_names = filter_benchmarks(
          selected_suites, requested_names.empty() ? name_set{"goals"} : requested_names);
      !unknown_names.empty()) {
    std::println(stderr, "bench: unknown suite or benchmark: {}\n", *unknown_names.begin());
    print_usage(stderr, suites);
    return 2;
  }

  raise_descriptor_limit();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started.
  const char* store_url = std::getenv("MUSTER_BENCH_STORE");
  benchmark_harness harness(is_tiny, store_url == nullptr ? "" : store_url);
  std::println("On {} cores of {}{}.", std::thread::hardware_concurrency(), get_cpu_model(),
               is_tiny ? ", at tiny sizes (results are not meaningful)" : "");
  bool is_complete = true;
  for (const benchmark_suite& suite : selected_suites)
    if (!suite.entries.empty() && !run_suite(suite, harness)) is_complete = false;
  return is_complete ? 0 : 1;
}

}  // namespace
}  // namespace muster::bench::benchmarks

int main(int argc, char** argv) {
  using namespace muster::bench::benchmarks;
  try {
    const name_set arguments(argv + 1, argv + argc);
    if (arguments != name_set{"--echo"}) return run_benchmarks(arguments);
    run_echo_server();
  } catch (const std::exception& error) {
    // NOLINTNEXTLINE(modernize-use-std-print): `std::println` can throw out of `main`.
    std::fprintf(stderr, "bench: %s\n", error.what());
  }
  return 1;
}
