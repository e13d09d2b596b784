add_catch_test(config
  SOURCES
    auth/api_keys_test.cpp
    config/config_test.cpp
    config/environment_test.cpp
    config/queues_test.cpp
  LIBRARIES muster_config muster_sqlite)
target_compile_definitions(test_config PRIVATE MUSTER_DOCS="${PROJECT_SOURCE_DIR}/docs")

add_catch_test(http
  SOURCES
    api/api_router_test.cpp
    api/lag_monitor_test.cpp
    api/load_shedder_test.cpp
    http/server_test.cpp
  LIBRARIES muster_api muster_event_loop)

add_catch_test(log SOURCES process/log_test.cpp LIBRARIES muster_process Boost::json)
add_catch_test(match_file SOURCES cli/match_command_test.cpp LIBRARIES muster_match_file)

add_node_test("openapi: docs/openapi.yaml describes the real server's requests and responses"
  openapi/openapi.test.js)
add_node_test("compatibility: recorded link traffic of the previous release"
  compatibility/replay.test.js)
add_node_test("roblox: connector" roblox/connector.test.js)
add_node_test("roblox: init" roblox/init.test.js)
add_node_test("dashboard: statistics" dashboard/statistics.test.js LABELS unsanitized)
add_node_test("dashboard: page" dashboard/page.test.js LABELS unsanitized)

add_subdirectory(api)
add_subdirectory(cluster)
add_subdirectory(end_to_end)
add_subdirectory(fault_injection)
add_subdirectory(store)
