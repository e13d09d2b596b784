include(GNUInstallDirs)

include(library.cmake)

# The executables need this compiler's runtime libraries, which may be newer than the system's. They
# load private copies; linking statically would give Debian's shared libraries a second runtime.
set(runtime_directory lib/muster)
foreach(name libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(stripped_copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${stripped_copy} ${path}
    COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${stripped_copy} DESTINATION ${runtime_directory} COMPONENT program)
endforeach()
set_target_properties(muster muster-bench PROPERTIES INSTALL_RPATH $ORIGIN/../${runtime_directory})

install(TARGETS muster muster-bench COMPONENT program)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC COMPONENT program)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC COMPONENT program)
install(FILES ../api/alerts.yml ../api/prometheus.yml
  DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT program)

include(debian.cmake)
