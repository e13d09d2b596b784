# One private PostgreSQL server for all the tests that need one. Each creates its own database.
foreach(action start stop)
  add_test(NAME "postgres: ${action} a private instance"
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/postgres.sh ${action} ${postgres_url_file})
endforeach()
set_tests_properties("postgres: start a private instance" PROPERTIES FIXTURES_SETUP postgres)
set_tests_properties("postgres: stop a private instance" PROPERTIES FIXTURES_CLEANUP postgres)

add_catch_test(storage
  SOURCES
    key_store_test.cpp
    memory_storage_test.cpp
    migrations_test.cpp
    postgres_test.cpp
    sqlite_storage_test.cpp
    storage_contract_test.cpp
    stored_data_test.cpp
  LIBRARIES muster_cluster muster_memory_storage muster_sqlite muster_wire SQLiteCpp
  PROPERTIES FIXTURES_REQUIRED postgres)
target_compile_definitions(test_storage PRIVATE
  MUSTER_POSTGRES_URL_FILE="${postgres_url_file}"
  MUSTER_STORE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_script_test("backup: a backup under write load is consistent, and restores" backup.sh)
add_script_test("postgres: TLS is verified, PGOPTIONS applies and a pooler is rejected"
  postgres_connection.sh)
