add_catch_test(bench
  SOURCES
    checker/checker_test.cpp
    checker/fairness_test.cpp
    checker/rule_check_test.cpp
    connector/connector_test.cpp
    connector/rate_limiter_test.cpp
    load_test/backend_config_test.cpp
    platform/platform_test.cpp
    random_testing/random_testing_test.cpp
    simulation/fault_model_test.cpp
    simulation/random_generator_test.cpp
    simulation/scheduler_test.cpp
    simulation/simulation_context_test.cpp
    simulation/simulation_test.cpp
    virtual_time/virtual_run_test.cpp
  LIBRARIES muster_config muster_load_test muster_virtual_time)

add_executable(trace_driver connector/trace_driver.cpp)
target_link_libraries(trace_driver PRIVATE muster_simulation muster_wire Boost::json)
target_compile_options(trace_driver PRIVATE -O0)
add_node_test("bench: the simulated connector and the Luau connector agree on random traces"
  connector/differential.test.js
  ENVIRONMENT_MODIFICATION TRACE_DRIVER=set:$<TARGET_FILE:trace_driver>)

add_catch_test(baseline
  SOURCES
    baseline/baseline_test.cpp
    baseline/memory_store_test.cpp
    report/html_report_test.cpp
  LIBRARIES muster_baseline muster_report)

add_catch_test(scenario SOURCES cli/scenario_file_test.cpp
  LIBRARIES muster_baseline muster_scenario_file)
target_compile_definitions(test_scenario PRIVATE MUSTER_DOCS="${PROJECT_SOURCE_DIR}/docs")
add_script_test("scenario: the command line runs a scenario, the baseline and a report"
  cli/scenario_test.sh)

function(add_bench_test case title)
  add_script_test("bench: ${title}" cli/bench_test.sh ARGUMENTS ${case})
endfunction()

add_bench_test(no_faults "over HTTP with no faults, every player plays")
add_bench_test(faults "over HTTP, the storm profile violates no invariant")
add_bench_test(replay "a seed gives the same trace in another process")
add_bench_test(reasons "lost players and send-backs are counted by reason for both strategies")
if(MUSTER_SANITIZE)
  add_bench_test(short_random_testing "random scenarios violate no invariant")
else()
  add_bench_test(threads "a large simulation has the same trace on one core as on two")
  add_bench_test(random_testing "random scenarios hit every coverage point and violate no invariant")
endif()
add_bench_test(invalid_options "invalid options are rejected with the reason")
add_bench_test(terminated "SIGTERM leaves no backend process or directory behind")
add_bench_test(killed "the backend exits even if the bench is killed")
add_bench_test(backend_crash "a backend crash fails the run")

add_executable(find_failing_seed EXCLUDE_FROM_ALL mutations/find_failing_seed.cpp)
target_link_libraries(find_failing_seed PRIVATE muster_virtual_time)
add_test(NAME "bench: every mutation still applies"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mutations/run_mutations.sh --check)
