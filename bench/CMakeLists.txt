find_package(TBB REQUIRED)

# The simulated platform, game and connector, and the checker. They use messages, but no actors.
add_library(muster_simulation STATIC
  checker/arrival_check.cpp
  checker/checker.cpp
  checker/consent_check.cpp
  checker/match_check.cpp
  checker/penalty_check.cpp
  checker/presence_table.cpp
  checker/request_check.cpp
  checker/return_check.cpp
  checker/roster_check.cpp
  checker/rule_check.cpp
  checker/seat_check.cpp
  checker/store_check.cpp
  checker/teleport_check.cpp
  checker/violation_log.cpp
  connector/connector.cpp
  connector/connector_state.cpp
  connector/fallbacks.cpp
  connector/request_loop.cpp
  connector/returns.cpp
  connector/searches.cpp
  game/game.cpp
  game/match_server.cpp
  game/search_param_generator.cpp
  platform/network.cpp
  platform/platform.cpp
  platform/return_data.cpp
  platform/roblox_server.cpp
  platform/teleport_service.cpp
  simulation/fault_model.cpp
  simulation/ramp.cpp
  simulation/random_generator.cpp
  simulation/scenario.cpp
  simulation/scheduler.cpp
  simulation/simulation.cpp
  simulation/statistics_collector.cpp)
muster_expose_layer(muster_simulation PUBLIC bench)
target_link_libraries(muster_simulation PUBLIC muster_messages)
# GCC reports reads past the inline storage of Boost's small_vector, on a path that cannot run.
target_compile_options(muster_simulation PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)

# The simulation against the production actors, in virtual time.
add_library(muster_virtual_time STATIC
  random_testing/coverage_points.cpp
  random_testing/failure_trace.cpp
  random_testing/random_scenario.cpp
  random_testing/random_test.cpp
  virtual_time/error_log_capture.cpp
  virtual_time/faulty_storage.cpp
  virtual_time/lookahead_channel.cpp
  virtual_time/virtual_backend.cpp
  virtual_time/virtual_run.cpp)
target_link_libraries(muster_virtual_time
  PUBLIC muster_simulation
  PRIVATE muster_testing muster_wire TBB::tbb)
# GCC reports that moving an empty std::optional reads its uninitialized payload.
target_compile_options(muster_virtual_time PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# The simulation against `muster serve`, in real time.
add_library(muster_load_test STATIC
  load_test/backend_config.cpp
  load_test/backend_processes.cpp
  load_test/child_process.cpp
  load_test/fault_injector.cpp
  load_test/http_client.cpp
  load_test/http_transport.cpp
  load_test/load_generator.cpp
  load_test/load_test.cpp
  load_test/load_test_fixture.cpp
  load_test/load_test_options.cpp
  load_test/memory_probe.cpp
  load_test/temporary_directory.cpp
  load_test/termination_signals.cpp)
target_link_libraries(muster_load_test
  PUBLIC muster_simulation
  PRIVATE muster_app_headers muster_wire tomlplusplus::tomlplusplus Threads::Threads)

add_library(muster_baseline STATIC
  baseline/baseline_run.cpp
  baseline/lobby_script.cpp
  baseline/match_script.cpp
  baseline/matchmaking_client.cpp
  baseline/matchmaking_service.cpp
  baseline/memory_store.cpp
  baseline/non_match_teleports.cpp
  baseline/script_context.cpp
  baseline/server_claim.cpp)
target_link_libraries(muster_baseline
  PUBLIC muster_matcher muster_virtual_time
  PRIVATE muster_actors)

# The HTML report, whose template, style and scripts are embedded.
muster_read_embedded_file(html report/report.html)
muster_read_embedded_file(css report/report.css)
muster_read_embedded_file(script report/report.js)
muster_read_embedded_file(chart_js ${CHART_JS})
configure_file(report/page_parts.hpp.in generated/page_parts.hpp @ONLY)
add_library(muster_report STATIC
  report/charts.cpp
  report/html_report.cpp
  report/recording.cpp
  report/summary_table.cpp)
target_include_directories(muster_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(muster_report PUBLIC muster_simulation PRIVATE Boost::json fmt::fmt)

add_library(muster_scenario_file STATIC cli/scenario_file.cpp)
target_link_libraries(muster_scenario_file PUBLIC muster_config muster_simulation PRIVATE fmt::fmt)

# `muster bench` executes this, and its load tests execute `muster serve`.
add_executable(muster-bench
  cli/bench_command.cpp
  cli/bench_report.cpp
  cli/load_test_report.cpp
  cli/main.cpp
  cli/random_test_report.cpp)
target_link_libraries(muster-bench PRIVATE
  muster_baseline muster_command_line muster_load_test muster_report muster_scenario_file
  Boost::json fmt::fmt)
muster_use_mimalloc(muster-bench)

add_executable(matcher_benchmark benchmarks/matcher_benchmark.cpp)
target_link_libraries(matcher_benchmark PRIVATE muster_matcher)
muster_use_mimalloc(matcher_benchmark)

# Costly but legal requests against the production actors, with every turn timed.
add_executable(cost_benchmark
  cost/bulk_server.cpp
  cost/costly_events.cpp
  cost/costly_queues.cpp
  cost/main.cpp
  cost/metered_backend.cpp
  cost/workloads.cpp)
muster_expose_layer(cost_benchmark PRIVATE bench)
target_link_libraries(cost_benchmark PRIVATE muster_testing muster_wire)
muster_use_mimalloc(cost_benchmark)

# Only `./run bench` builds this. It executes its dependencies, from its own directory.
add_executable(benchmarks EXCLUDE_FROM_ALL
  benchmarks/benchmark_harness.cpp
  benchmarks/echo_server.cpp
  benchmarks/interface_benchmarks.cpp
  benchmarks/main.cpp
  benchmarks/result_table.cpp
  benchmarks/target_benchmarks.cpp)
target_link_libraries(benchmarks PRIVATE
  muster_actors muster_app_headers muster_event_loop muster_load_test muster_memory_storage
  muster_report muster_wire Boost::json)
muster_use_mimalloc(benchmarks)
add_dependencies(benchmarks cost_benchmark matcher_benchmark muster muster-bench)
