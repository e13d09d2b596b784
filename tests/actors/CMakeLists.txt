add_catch_test(matcher
  SOURCES
    matcher/brute_force.cpp
    matcher/cost_test.cpp
    matcher/matcher_properties_test.cpp
    matcher/matcher_test.cpp
    matcher/random_operations_test.cpp
    matcher/rules_test.cpp
  LIBRARIES muster_matcher)

add_catch_test(event_loop SOURCES runtime/event_loop_test.cpp LIBRARIES muster_event_loop)

# Pure functions and state machines.
add_catch_test(rules
  SOURCES
    match/match_state_test.cpp
    queue/arrival_estimator_test.cpp
    session/command_log_test.cpp
    session/event_slices_test.cpp
    telemetry/trace_ring_buffer_test.cpp
    teleport/attempt_test.cpp
    teleport/retry_policy_test.cpp
  LIBRARIES muster_decisions)

# The example in docs/testing.md is compiled from the page itself, so it cannot go stale.
muster_read_embedded_file(page ${PROJECT_SOURCE_DIR}/docs/testing.md)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" example "${page}")
file(CONFIGURE OUTPUT example_test.cpp CONTENT "@example@" @ONLY)

# One actor among probes.
add_catch_test(actors
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/example_test.cpp
    match/destination_test.cpp
    match/match_claim_test.cpp
    player/player_test.cpp
    queue/queue_test.cpp
    runtime/sharded_registry_test.cpp
    store/store_test.cpp
    teleport/hub_test.cpp
    teleport/tracker_test.cpp
    testing/test_kit_test.cpp
  LIBRARIES muster_testing)

# Scripted game servers against all the actors.
add_catch_test(integration
  SOURCES
    backend_test.cpp
    reconfigure_test.cpp
    recovery_test.cpp
    supervisor_test.cpp
    integration/arrival_test.cpp
    integration/backfill_test.cpp
    integration/eviction_test.cpp
    integration/external_match_test.cpp
    integration/handoff_test.cpp
    integration/host_loss_test.cpp
    integration/interruption_test.cpp
    integration/overdue_test.cpp
    integration/prepare_test.cpp
    integration/ready_check_test.cpp
    integration/rejoin_test.cpp
    integration/restore_test.cpp
    integration/resync_test.cpp
    integration/return_test.cpp
    integration/roster_test.cpp
    integration/search_test.cpp
    integration/send_test.cpp
    integration/shutdown_test.cpp
    integration/start_test.cpp
    session/game_server_test.cpp
    session/large_request_test.cpp
    session/limits_test.cpp
    telemetry/telemetry_test.cpp
  LIBRARIES muster_testing)
