# Embeds the files of app/roblox/ in the executable, for `muster init`.
set(roblox_directory ${PROJECT_SOURCE_DIR}/app/roblox)
set(starter_patterns *.luau *.project.json muster.toml .gitignore)
list(TRANSFORM starter_patterns PREPEND ${roblox_directory}/)
file(GLOB_RECURSE starter_paths CONFIGURE_DEPENDS RELATIVE ${roblox_directory} ${starter_patterns})
foreach(path IN LISTS starter_paths)
  muster_read_embedded_file(text ${roblox_directory}/${path})
  string(APPEND starter_rows "{\"${path}\", R\"starter(${text})starter\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/starter.inc CONTENT "@starter_rows@" @ONLY)

add_library(muster_starter STATIC starter_files.cpp)
target_link_libraries(muster_starter PUBLIC muster_app_headers)
target_include_directories(muster_starter PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The input and output of `muster match`, as a library so that tests and a fuzzer can link it.
add_library(muster_match_file STATIC match_report.cpp ticket_file.cpp)
target_link_libraries(muster_match_file
  PUBLIC muster_app_headers muster_matcher
  PRIVATE muster_wire)

# What `muster` and `muster-bench` share: parsing arguments and reporting errors.
add_library(muster_command_line INTERFACE)
target_compile_definitions(muster_command_line INTERFACE MUSTER_VERSION="${PROJECT_VERSION}")
target_sources(muster_command_line INTERFACE command_line.cpp)
target_link_libraries(muster_command_line INTERFACE muster_config CLI11::CLI11)

# The subcommands that call a running backend.
find_package(CURL REQUIRED)
add_library(muster_admin_commands STATIC admin.cpp admin_client.cpp)
target_link_libraries(muster_admin_commands
  PRIVATE muster_config muster_wire Boost::json Boost::url CLI11::CLI11 CURL::libcurl)

add_executable(muster
  backup.cpp bench.cpp check.cpp init.cpp keys.cpp main.cpp match.cpp serve.cpp)
target_link_libraries(muster PRIVATE
  muster_backend muster_command_line muster_match_file muster_postgres muster_sqlite muster_starter
  Boost::json)
target_link_libraries(muster PRIVATE muster_admin_commands)
muster_use_mimalloc(muster)
