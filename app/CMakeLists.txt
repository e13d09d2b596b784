find_package(PostgreSQL REQUIRED)
find_package(ZLIB REQUIRED)
find_library(PQXX pqxx REQUIRED)
# The package's own CMake file would also require an HTTP server and client, which are not used.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

add_library(muster_app_headers INTERFACE)
muster_expose_layer(muster_app_headers INTERFACE app)
target_link_libraries(muster_app_headers INTERFACE muster_actor_headers)

add_library(muster_process STATIC
  process/files.cpp
  process/log.cpp)
target_link_libraries(muster_process PUBLIC muster_app_headers spdlog::spdlog PRIVATE Boost::json)

add_library(muster_auth STATIC
  auth/api_keys.cpp
  auth/key_files.cpp
  auth/key_ring.cpp)
target_link_libraries(muster_auth PUBLIC muster_process PRIVATE ${SODIUM})

add_library(muster_config STATIC
  config/config.cpp
  config/config_source.cpp
  config/duration.cpp
  config/environment.cpp
  config/queues.cpp
  config/toml_reader.cpp
  config/universe.cpp)
target_link_libraries(muster_config
  PUBLIC muster_auth
  PRIVATE fmt::fmt tomlplusplus::tomlplusplus)

add_library(muster_store STATIC store/migrations.cpp store/stored_rows.cpp)
target_link_libraries(muster_store PUBLIC muster_auth PRIVATE muster_wire)

add_library(muster_sqlite STATIC
  store/sqlite/database_file.cpp
  store/sqlite/sqlite_backup.cpp
  store/sqlite/sqlite_keys.cpp
  store/sqlite/sqlite_overrides.cpp
  store/sqlite/sqlite_storage.cpp)
target_link_libraries(muster_sqlite PUBLIC muster_store PRIVATE muster_wire SQLiteCpp)

add_library(muster_postgres STATIC
  store/postgres/postgres_address.cpp
  store/postgres/postgres_keys.cpp
  store/postgres/postgres_overrides.cpp
  store/postgres/postgres_schema.cpp
  store/postgres/postgres_session.cpp
  store/postgres/postgres_storage.cpp)
target_link_libraries(muster_postgres
  PUBLIC muster_store ${PQXX}
  PRIVATE muster_wire PostgreSQL::PostgreSQL)

add_library(muster_http STATIC
  http/connection.cpp
  http/connection_set.cpp
  http/gzip.cpp
  http/listener.cpp
  http/server.cpp)
target_link_libraries(muster_http
  PUBLIC muster_app_headers
  PRIVATE spdlog::spdlog Threads::Threads ZLIB::ZLIB)
target_compile_definitions(muster_http PRIVATE ZLIB_CONST)

add_subdirectory(dashboard)

add_library(muster_api STATIC
  api/admin_routes.cpp
  api/api_router.cpp
  api/config_controller.cpp
  api/error_responses.cpp
  api/json_views.cpp
  api/lag_monitor.cpp
  api/load_shedder.cpp
  api/metrics.cpp
  api/process_usage.cpp
  api/static_files.cpp)
target_link_libraries(muster_api
  PUBLIC muster_actors muster_config muster_http muster_wire
  PRIVATE muster_dashboard Boost::json Boost::url ${PROMETHEUS_CORE})

add_library(muster_cluster STATIC
  cluster/cluster_node.cpp
  cluster/cluster_state.cpp
  cluster/config_store.cpp
  cluster/failure_detector.cpp
  cluster/forwarder.cpp
  cluster/lease_store.cpp
  cluster/node_report.cpp
  cluster/owned_universes.cpp
  cluster/placement.cpp
  cluster/prober.cpp
  cluster/standby.cpp)
target_link_libraries(muster_cluster
  PUBLIC muster_api muster_event_loop muster_postgres
  PRIVATE Boost::json)

add_library(muster_backend STATIC server.cpp standalone_node.cpp)
target_link_libraries(muster_backend
  PUBLIC muster_config
  PRIVATE muster_api muster_cluster muster_event_loop muster_sqlite)

add_subdirectory(cli)
