# The packages `muster` and `muster-dev`, which `./run package` builds.

# System files, which do not belong under a prefix. A plain `cmake --install` omits them.
set(service COMPONENT service EXCLUDE_FROM_ALL)
install(FILES muster.service DESTINATION lib/systemd/system ${service})
install(FILES muster.toml DESTINATION /etc/muster ${service})
install(FILES environment DESTINATION /etc/muster PERMISSIONS OWNER_READ OWNER_WRITE ${service})

function(install_notices package component)
  set(directory share/doc/${package})
  install(FILES debian/copyright DESTINATION ${directory} COMPONENT ${component} EXCLUDE_FROM_ALL)
  foreach(bundled_package libcli11-dev libjs-chart.js libsqlitecpp-dev)
    install(FILES /usr/share/doc/${bundled_package}/copyright RENAME ${bundled_package} OPTIONAL
      DESTINATION ${directory}/licenses COMPONENT ${component} EXCLUDE_FROM_ALL)
  endforeach()
endfunction()
install_notices(muster service)
install_notices(muster-dev notices)

set(CPACK_PACKAGE_CONTACT "Muster <nobody@muster.invalid>" CACHE STRING "The packages' maintainer")
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "matchmaking and teleport backend for Roblox games")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_COMPONENTS_ALL program service library notices)
set(CPACK_COMPONENT_PROGRAM_GROUP server)
set(CPACK_COMPONENT_SERVICE_GROUP server)
set(CPACK_COMPONENT_LIBRARY_GROUP dev)
set(CPACK_COMPONENT_NOTICES_GROUP dev)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME muster)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVER_DESCRIPTION
  "Muster matches players, gives each match one reserved server, teleports them
with safe retries, and checks who arrives.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "adduser, procps")
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS "caddy, prometheus, sqlite3")
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(name conffiles postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${name})
endforeach()

# dpkg-shlibdeps cannot derive the dependencies of static libraries.
set(boost_release ${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})
list(TRANSFORM boost_components REPLACE "(.+)" "libboost-\\1${boost_release}-dev"
  OUTPUT_VARIABLE dev_dependencies)
list(TRANSFORM dev_dependencies REPLACE "-headers" "")
list(APPEND dev_dependencies libcaf-dev libfmt-dev libpq-dev libpqxx-dev libsodium-dev
  libspdlog-dev libsqlitecpp-dev libtomlplusplus-dev prometheus-cpp-dev zlib1g-dev)
list(JOIN dev_dependencies ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_DEV_PACKAGE_NAME muster-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_PACKAGE_SUGGESTS muster)
set(CPACK_DEBIAN_DEV_DESCRIPTION
  "The headers and static libraries of Muster's actors, backend and test kit, for
CMake's find_package(muster). They need GCC 16. The manual is in the package
muster.")

include(CPack)
