#include <muster/bench/benchmarks/benchmark_harness.hpp>

#include <algorithm>
#include <format>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <thread>

#include <boost/json/parse.hpp>

#include <muster/bench/load_test/child_process.hpp>
#include <muster/bench/load_test/file_contents.hpp>
#include <muster/bench/load_test/load_generator.hpp>
#include <muster/bench/load_test/termination_signals.hpp>

namespace muster::bench::benchmarks {

std::size_t benchmark_harness::scale_size(std::size_t size) const {
  return is_tiny_ ? std::max<std::size_t>(size / 50, 1) : size;
}

const std::string& benchmark_harness::get_store_url() const {
  if (store_url_.empty())
    throw std::runtime_error("MUSTER_BENCH_STORE must be set to a PostgreSQL URL");
  return store_url_;
}

process_result benchmark_harness::run_process(const std::vector<std::string>& arguments) const {
  const std::filesystem::path log_file = directory / "output";
  std::filesystem::remove(log_file);
  std::optional<child_process> child;
  const duration wall_time = measure_wall_time([&] {
    for (child.emplace(arguments, log_file); !child->poll_exit_status();
         std::this_thread::sleep_for(2ms))
      // Lets the child clean up its files.
      if (is_interrupt_pending()) child->send_signal(SIGTERM);
  });
  throw_if_interrupted();
  if (const int status = child->poll_exit_status().value(); status != 0)
    throw std::runtime_error(std::format("{} exited with status {}: {:.4000}", arguments.front(),
                                         status, read_file_contents(log_file)));
  return {read_file_contents(log_file), wall_time, child->get_peak_memory_bytes()};
}

const process_result& benchmark_harness::run_bench_command(const std::string& options) {
  if (const auto it = cached_bench_results_.find(options); it != cached_bench_results_.end())
    return it->second;
  std::vector<std::string> arguments{get_muster_executable(), "bench", "--json"};
  std::istringstream option_stream(options);
  arguments.insert(arguments.end(), std::istream_iterator<std::string>(option_stream), {});
  return cached_bench_results_.emplace(options, run_process(arguments)).first->second;
}

double get_json_number(const std::string& json, std::string_view pointer) {
  return boost::json::parse(json).at_pointer(pointer).to_number<double>();
}

duration measure_wall_time(const std::function<void()>& work) {
  const auto start_time = std::chrono::steady_clock::now();
  work();
  return std::chrono::floor<duration>(std::chrono::steady_clock::now() - start_time);
}

void repeat_request(http_client& client, std::size_t connection_count, std::size_t request_count,
                    std::string_view path, const std::string& body) {
  const auto poll_replies = [&] {
    throw_if_interrupted();
    client.poll_io(10ms);
    client.dispatch_replies();
  };
  run_requests(request_count, default_max_in_flight, poll_replies,
               [&](std::size_t request_index, std::function<void()> on_complete) {
                 client.send_request(
                     static_cast<server_index>(request_index % connection_count), path, body, 1min,
                     [path, on_complete = std::move(on_complete)](const http_reply& reply) {
                       expect_success(path, reply);
                       on_complete();
                     });
               });
}

void expect_success(std::string_view path, const http_reply& reply) {
  if (reply.status != 200)
    throw std::runtime_error(
        std::format("{} returned status {}: {}", path, reply.status, reply.body));
}

}  // namespace muster::bench::benchmarks
