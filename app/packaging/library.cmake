# The CMake package for `find_package(muster)`: four public targets, each of which groups some of
# the internal ones.

function(add_public_library name)
  add_library(muster_public_${name} INTERFACE)
  add_library(muster::${name} ALIAS muster_public_${name})
  target_link_libraries(muster_public_${name} INTERFACE ${ARGN})
  set_target_properties(muster_public_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

add_public_library(messages muster_messages muster_wire ${CAF_CORE} Threads::Threads)
add_public_library(actors muster_actors muster_event_loop muster_public_messages)
add_public_library(backend muster_backend muster_public_actors)
add_public_library(testing muster_testing muster_public_actors)
target_compile_features(muster_public_messages INTERFACE cxx_std_23)

# Records `target` and its link dependencies, recursively: Muster's targets in the global property
# `muster_targets`, and other packages' imported targets in `muster_imports`.
function(export_target target)
  get_property(visited GLOBAL PROPERTY muster_targets)
  if(target IN_LIST visited)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY muster_targets ${target})

  get_property(has_name TARGET ${target} PROPERTY EXPORT_NAME SET)
  if(NOT has_name)
    string(REPLACE "muster_" "internal_" name ${target})
    set_property(TARGET ${target} PROPERTY EXPORT_NAME ${name})
  endif()

  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  foreach(link IN LISTS links)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" link ${link})
    if(link MATCHES "^muster_")
      export_target(${link})
    elseif(link MATCHES "^[A-Za-z]")
      set_property(GLOBAL APPEND PROPERTY muster_imports ${link})
    endif()
  endforeach()

  # A library's absolute path is valid only on this machine, so the export links it by name.
  list(TRANSFORM links REPLACE "/.*/lib([^/.]+)\\.(so|a)"
    "$<BUILD_INTERFACE:\\0>$<INSTALL_INTERFACE:-l\\1>")
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${links})
endfunction()

export_target(muster_public_backend)
export_target(muster_public_testing)
get_property(exported_targets GLOBAL PROPERTY muster_targets)
get_property(imports GLOBAL PROPERTY muster_imports)
list(REMOVE_DUPLICATES imports)

# An imported target is called PACKAGE or PACKAGE::COMPONENT.
list(TRANSFORM imports REPLACE "::.*" "" OUTPUT_VARIABLE packages)
list(REMOVE_DUPLICATES packages)
list(REMOVE_ITEM packages Boost)
set(boost_components ${imports})
list(FILTER boost_components INCLUDE REGEX "^Boost::")
list(TRANSFORM boost_components REPLACE "^Boost::" "")

install(TARGETS ${exported_targets} EXPORT muster
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/muster COMPONENT library
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

include(public_headers.cmake)
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH directory)
  install(FILES ${PROJECT_SOURCE_DIR}/${header}
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/muster/${directory} COMPONENT library)
endforeach()

include(CMakePackageConfigHelpers)
configure_file(muster-config.cmake.in muster-config.cmake @ONLY)
write_basic_package_version_file(muster-config-version.cmake COMPATIBILITY SameMinorVersion)

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/muster)
install(EXPORT muster NAMESPACE muster:: FILE muster-targets.cmake
  DESTINATION ${config_directory} COMPONENT library)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/muster-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/muster-config-version.cmake
  DESTINATION ${config_directory} COMPONENT library)
