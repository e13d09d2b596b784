#pragma once

#include <muster/bench/load_test/backend_processes.hpp>
#include <muster/bench/load_test/http_transport.hpp>
#include <muster/bench/load_test/load_generator.hpp>

namespace muster::bench {

/// A newly started backend with a load generator connected to it. In a multi-node cluster, the
/// generator connects to a node that does not own the universe, so that every request is forwarded.
struct load_test_fixture {
  explicit load_test_fixture(const std::filesystem::path& executable,
                             const backend_deployment& deployment_options = {});

  /// Processes long-poll replies for `interval`.
  void poll_for(duration interval);
  /// Waits until the backend's CPU usage drops, because its actors keep working after a request has
  /// been answered.
  void wait_until_idle();
  /// Returns the backend's CPU time for `work`, including the asynchronous work that it causes.
  [[nodiscard]] duration measure_cpu_time(const std::function<void()>& work);

  backend_processes backend;
  http_transport link_transport;
  load_generator generator{link_transport, [this] { poll_once(); }};

 private:
  void poll_once();
};

}  // namespace muster::bench
