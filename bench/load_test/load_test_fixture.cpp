#include <muster/bench/load_test/load_test_fixture.hpp>

namespace muster::bench {
namespace {

backend_address get_entry_address(backend_processes& backend) {
  backend.wait_until_ready();
  return backend.get_node_address((backend.find_owner_node() + 1) % backend.get_node_count());
}

}  // namespace

load_test_fixture::load_test_fixture(const std::filesystem::path& executable,
                                     const backend_deployment& deployment_options)
    : backend(executable, load_generator::make_universe_settings(), deployment_options),
      link_transport(get_entry_address(backend)) {}

void load_test_fixture::poll_for(duration interval) {
  const auto deadline = std::chrono::steady_clock::now() + interval;
  while (std::chrono::steady_clock::now() < deadline) poll_once();
}

void load_test_fixture::wait_until_idle() {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const duration start_cpu_time = backend.get_cpu_time();
    poll_for(100ms);
    if (backend.get_cpu_time() - start_cpu_time < 5ms) return;
  }
}

duration load_test_fixture::measure_cpu_time(const std::function<void()>& work) {
  const duration start_cpu_time = backend.get_cpu_time();
  work();
  wait_until_idle();
  return backend.get_cpu_time() - start_cpu_time;
}

void load_test_fixture::poll_once() {
  backend.check_health();
  link_transport.poll_io(10ms);
  link_transport.dispatch_replies();
}

}  // namespace muster::bench
