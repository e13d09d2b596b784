cmake_minimum_required(VERSION 4.4)
project(muster VERSION 0.2.0 LANGUAGES CXX)

option(MUSTER_TESTS "Build the tests" ON)
option(MUSTER_SANITIZE "Build with clang's address and undefined behavior sanitizers" OFF)
option(MUSTER_FUZZ "Build the fuzzers, which need clang, instead of the tests" OFF)
option(MUSTER_WERROR "Treat warnings as errors" OFF)

if(MUSTER_SANITIZE OR MUSTER_FUZZ)
  set(required_compiler Clang 22)
else()
  set(required_compiler GNU 16)
endif()
list(POP_FRONT required_compiler required_id required_version)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL required_id
    OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS required_version)
  message(FATAL_ERROR "Muster needs the ${required_id} C++ compiler ${required_version} or later, "
    "but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Set CXX, and configure in an empty build directory.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Each target is one translation unit. The templates of CAF, Boost and Catch2 cost far more to
# compile than the code that uses them, and small functions are inlined across files.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${MUSTER_WERROR}>:-Werror>)
if(MUSTER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(MUSTER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
# SQLiteCpp's CMake file links SQLite by a target name that CMake has deprecated.
find_package(SQLiteCpp REQUIRED)
set_property(TARGET SQLite::SQLite3 PROPERTY DEPRECATION)
find_package(tomlplusplus REQUIRED)
find_library(CAF_CORE caf_core REQUIRED)
find_library(MIMALLOC mimalloc REQUIRED)
find_library(SODIUM sodium REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "The minified build of Chart.js 3 (Debian's libjs-chart.js)")

# Lets `target` include <muster/LAYER/...>. A target sees only its own layer and those that it
# links, so an include against the direction messages <- actors <- app <- bench does not compile.
function(muster_expose_layer target scope layer)
  set(include_root ${PROJECT_BINARY_DIR}/layers/${layer})
  file(MAKE_DIRECTORY ${include_root}/muster)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${include_root}/muster/${layer} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${include_root}>)
endfunction()

# Makes mimalloc the allocator of the executable `target` and of every library that it loads.
function(muster_use_mimalloc target)
  if(NOT MUSTER_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--push-state,--no-as-needed,${MIMALLOC},--pop-state)
  endif()
endfunction()

# Reads the file `path` into `variable` for embedding, and reconfigures when the file changes.
function(muster_read_embedded_file variable path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

add_subdirectory(messages)
add_subdirectory(actors)
add_subdirectory(app)
add_subdirectory(bench)
add_subdirectory(app/packaging)

if(MUSTER_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(MUSTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
