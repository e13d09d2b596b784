// Usage: find_failing_seed FIRST_SEED SEED_COUNT
// Prints the first seed that violates an invariant and exits with 1, or exits with 0 if none does.
// It builds much faster than `muster-bench`, which matters because each mutation needs a rebuild.

#include <exception>
#include <iostream>
#include <print>
#include <string>
#include <vector>

#include <muster/bench/random_testing/random_test.hpp>

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::uint64_t first_seed = std::stoull(arguments.at(0));
  const std::uint64_t end_seed = first_seed + std::stoull(arguments.at(1));
  for (std::uint64_t seed = first_seed; seed < end_seed; ++seed) {
    const auto result = muster::bench::run_random_tests({.first_seed = seed});
    if (result.failures.empty()) continue;
    const auto& first_violation = result.failures.begin()->second;
    std::println("{} {} {}", seed, first_violation.subject, first_violation.detail);
    return 1;
  }
} catch (const std::exception& error) {
  std::cerr << "find_failing_seed: " << error.what() << '\n';
  return 2;
}
