add_library(muster_actor_headers INTERFACE)
muster_expose_layer(muster_actor_headers INTERFACE actors)
target_link_libraries(muster_actor_headers INTERFACE muster_messages)

# The matching algorithm, with no CAF.
add_library(muster_matcher STATIC
  matcher/attribute_combinations.cpp
  matcher/avoid_filter.cpp
  matcher/backfill_index.cpp
  matcher/compiled_rules.cpp
  matcher/huge_page_allocator.cpp
  matcher/match_finder.cpp
  matcher/match_search.cpp
  matcher/matcher.cpp
  matcher/nearest_ticket_scan.cpp
  matcher/partition_index.cpp
  matcher/proposal_builder.cpp
  matcher/role_constraints.cpp
  matcher/role_packer.cpp
  matcher/size_packer.cpp
  matcher/skill_index.cpp
  matcher/team_balance.cpp
  matcher/team_builder.cpp
  matcher/ticket_pool.cpp
  matcher/ticket_validation.cpp
  matcher/wait_reason.cpp)
target_link_libraries(muster_matcher PUBLIC muster_actor_headers PRIVATE Boost::headers fmt::fmt)

# The actors' decisions: pure functions and state machines, with no CAF.
add_library(muster_decisions STATIC
  match/backfill.cpp
  match/match_hosts.cpp
  match/match_lifecycle.cpp
  match/match_seats.cpp
  match/match_state.cpp
  match/overdue.cpp
  match/return_rules.cpp
  match/roster.cpp
  match/roster_size.cpp
  queue/arrival_estimator.cpp
  session/command_log.cpp
  session/command_size.cpp
  session/event_slices.cpp
  telemetry/aggregation.cpp
  telemetry/link_tracer.cpp
  telemetry/server_table.cpp
  telemetry/trace_ring_buffer.cpp
  teleport/attempt.cpp
  teleport/player_call.cpp
  teleport/retry_policy.cpp)
target_link_libraries(muster_decisions PUBLIC muster_actor_headers muster_wire)

add_library(muster_actors STATIC
  backend.cpp
  supervisor.cpp
  match/destination.cpp
  match/match_claim.cpp
  matcher/match_function.cpp
  player/player.cpp
  queue/matcher_set.cpp
  queue/proposal_table.cpp
  queue/queue.cpp
  queue/ticket.cpp
  queue/ticket_table.cpp
  runtime/actor.cpp
  runtime/caf_adapter.cpp
  runtime/sharded_registry.cpp
  session/eviction_handler.cpp
  session/game_server.cpp
  session/handoff_handler.cpp
  session/host_handler.cpp
  session/restored_calls.cpp
  session/return_handler.cpp
  session/search_handler.cpp
  session/server_session.cpp
  session/session_context.cpp
  session/shutdown_handler.cpp
  store/store.cpp
  telemetry/server_reporter.cpp
  telemetry/stats_query.cpp
  telemetry/telemetry_shard.cpp
  teleport/hub.cpp
  teleport/tracker.cpp)
target_link_libraries(muster_actors
  PUBLIC muster_decisions muster_matcher spdlog::spdlog ${CAF_CORE} Threads::Threads)

add_library(muster_event_loop STATIC runtime/event_loop.cpp)
target_link_libraries(muster_event_loop
  PUBLIC muster_actor_headers Boost::headers Threads::Threads ${CAF_CORE}
  PRIVATE ${SODIUM})
set_target_properties(muster_event_loop PROPERTIES UNITY_BUILD OFF)

add_library(muster_memory_storage STATIC testing/memory_storage.cpp)
target_link_libraries(muster_memory_storage PUBLIC muster_actor_headers)

add_library(muster_testing STATIC
  testing/inbox.cpp
  testing/integration_fixture.cpp
  testing/probe.cpp
  testing/probe_fixture.cpp
  testing/sandbox.cpp
  testing/scripted_engine.cpp
  testing/scripted_server.cpp
  testing/simulated_runtime.cpp)
target_link_libraries(muster_testing PUBLIC muster_actors muster_memory_storage)
# In an object file of its own, because the simulator links nothing else from the test kit.
set_source_files_properties(testing/simulated_runtime.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
