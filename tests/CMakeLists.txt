find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

# The fixture `postgres` writes its server's URL to this file.
set(postgres_url_file ${PROJECT_BINARY_DIR}/postgres.url)

# Tests include each other's headers as "tests/...". The source root would expose every layer.
set(test_include_root ${PROJECT_BINARY_DIR}/layers/tests)
file(MAKE_DIRECTORY ${test_include_root})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${test_include_root}/tests SYMBOLIC)

# add_catch_test(NAME SOURCES ... LIBRARIES ... [PROPERTIES ...]) builds the executable `test_NAME`.
function(add_catch_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;PROPERTIES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_include_directories(test_${name} PRIVATE ${test_include_root})
  target_compile_definitions(test_${name} PRIVATE CATCH_CONFIG_ENABLE_CHRONO_STRINGMAKER)
  target_link_libraries(test_${name} PRIVATE Catch2::Catch2WithMain ${ARG_LIBRARIES})
  # Optimising the tests would take longer than running them.
  target_compile_options(test_${name} PRIVATE -O0)
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: "
    PROPERTIES TIMEOUT 300 ${ARG_PROPERTIES})
endfunction()

# add_script_test(TITLE SCRIPT [POSTGRES] [ARGUMENTS ...] [PROPERTIES ...]) runs a bash script. Its
# arguments are the path of `muster`, with POSTGRES `postgres_url_file`, and then ARGUMENTS.
function(add_script_test title script)
  cmake_parse_arguments(ARG POSTGRES "" "ARGUMENTS;PROPERTIES" ${ARGN})
  if(ARG_POSTGRES)
    list(PREPEND ARG_ARGUMENTS ${postgres_url_file})
    list(APPEND ARG_PROPERTIES FIXTURES_REQUIRED postgres)
  endif()
  add_test(NAME "${title}"
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:muster> ${ARG_ARGUMENTS})
  set_tests_properties("${title}" PROPERTIES TIMEOUT 300 ${ARG_PROPERTIES})
endfunction()

# add_node_test(TITLE SCRIPT [PROPERTY VALUE]...) runs a Node.js script in its own directory, with
# the path of `muster` in MUSTER. It needs `npm ci` in tests/.
function(add_node_test title script)
  cmake_path(ABSOLUTE_PATH script)
  cmake_path(GET script PARENT_PATH directory)
  add_test(NAME "${title}" COMMAND node ${script} WORKING_DIRECTORY ${directory})
  set_tests_properties("${title}" PROPERTIES
    TIMEOUT 300 ENVIRONMENT MUSTER=$<TARGET_FILE:muster> ${ARGN})
endfunction()

add_subdirectory(messages)
add_subdirectory(actors)
add_subdirectory(app)
add_subdirectory(bench)
add_subdirectory(package)
