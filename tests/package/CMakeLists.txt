# Muster as its users get it: installed, packaged, and behind a proxy.
function(add_package_test script title)
  add_script_test("${title}" ${script}.sh ${ARGN}
    PROPERTIES TIMEOUT 600 LABELS unsanitized ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endfunction()

add_package_test(match_function "library: a custom backend matches with a custom function")
add_package_test(engine "library: a custom engine moves players to their match")
add_package_test(actor_test "library: the test kit tests a custom actor")
add_package_test(caddy "package: Caddy proxies long polls to one or more nodes, and hides the rest"
  POSTGRES)

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  add_package_test(debian "package: the executables and the service work from the unpacked .deb")
endif()
