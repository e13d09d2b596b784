// Runs one costly workload under a memory limit, and prints what it cost as JSON. `./run bench
// cost` runs it for many seeds and sizes.

#include <algorithm>
#include <cstdio>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <muster/bench/cost/workloads.hpp>

namespace muster::bench {
namespace {

void limit_memory() {
  constexpr rlim_t max_bytes = rlim_t{8} << 30U;
  constexpr rlimit limit{max_bytes, max_bytes};
  if (setrlimit(RLIMIT_DATA, &limit) != 0) throw std::runtime_error{"cannot limit the memory"};
}

void run_workload(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3)
    throw std::runtime_error{"usage: cost_benchmark WORKLOAD SEED PERCENT"};
  const auto workloads = get_cost_workloads();
  const auto workload = std::ranges::find(workloads, arguments[0], &cost_workload::name);
  if (workload == workloads.end()) throw std::runtime_error{"unknown workload: " + arguments[0]};
  limit_memory();
  spdlog::set_level(spdlog::level::err);
  const cost_totals totals = workload->run(std::stoull(arguments[1]), std::stoull(arguments[2]));
  std::println(R"({{"longest_turn_ms":{:.2f},"longest_turn_actor":"{}","cpu_ms":{:.2f},)"
               R"("request_bytes":{},"max_reply_bytes":{}}})",
               totals.longest_turn.count(), totals.longest_turn_actor, totals.cpu_time.count(),
               totals.request_bytes, totals.max_reply_bytes);
}

}  // namespace
}  // namespace muster::bench

int main(int argc, char** argv) {
  try {
    muster::bench::run_workload({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    // NOLINTNEXTLINE(modernize-use-std-print): `std::println` can throw out of `main`.
    std::fprintf(stderr, "cost_benchmark: %s\n", error.what());
    return 1;
  }
}
