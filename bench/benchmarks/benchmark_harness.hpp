#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <muster/app/process/executable_path.hpp>
#include <muster/bench/load_test/http_client.hpp>
#include <muster/bench/load_test/temporary_directory.hpp>
#include <muster/messages/time.hpp>

namespace muster::bench::benchmarks {

/// The output and resource usage of a process that exited successfully.
struct process_result {
  std::string output;
  duration wall_time{};
  std::size_t peak_memory_bytes = 0;
};

/// Shared by all benchmarks: scales input sizes, runs child processes and caches their results.
class benchmark_harness {
 public:
  /// With `is_tiny`, `scale_size` divides by 50. `store_url` is a PostgreSQL URL, or empty.
  benchmark_harness(bool is_tiny, std::string store_url)
      : is_tiny_(is_tiny), store_url_(std::move(store_url)) {}

  [[nodiscard]] std::size_t scale_size(std::size_t size) const;
  /// Throws if no URL was given.
  [[nodiscard]] const std::string& get_store_url() const;

  /// Throws an error that contains the process's output if it exits with a nonzero status.
  [[nodiscard]] process_result run_process(const std::vector<std::string>& arguments) const;
  /// Runs `muster bench --json` with `options`. Results are cached by `options`.
  const process_result& run_bench_command(const std::string& options);

  const temporary_directory directory;

 private:
  bool is_tiny_;
  std::string store_url_;
  std::map<std::string, process_result> cached_bench_results_;
};

[[nodiscard]] inline std::filesystem::path get_muster_executable() {
  return get_sibling_executable("muster");
}

/// Returns the number in `json` at the JSON pointer `pointer`, such as `/timeline/3/cpu_s`.
[[nodiscard]] double get_json_number(const std::string& json, std::string_view pointer);

[[nodiscard]] duration measure_wall_time(const std::function<void()>& work);

/// Sends the same request `request_count` times, round-robin over `connection_count` connections,
/// as fast as the server replies.
void repeat_request(http_client& client, std::size_t connection_count, std::size_t request_count,
                    std::string_view path, const std::string& body = {});

/// Throws unless the status is 200.
void expect_success(std::string_view path, const http_reply& reply);

inline double get_microseconds_per_item(duration interval, std::size_t item_count) {
  return static_cast<double>(interval.count()) / static_cast<double>(item_count);
}

}  // namespace muster::bench::benchmarks
