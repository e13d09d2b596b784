# The real executable with a failing disk, clock or process, and past its limits.
# add_fault_test(SCRIPT TITLE [PROPERTY VALUE]...)
function(add_fault_test script title)
  add_script_test("fault_injection: ${title}" ${script}.sh
    PROPERTIES ENVIRONMENT MUSTER_SANITIZE=${MUSTER_SANITIZE} ${ARGN})
endfunction()

add_fault_test(blocked_store "on a full disk or locked database, searches wait and no match is lost")
add_fault_test(bad_database "a bad database is rejected unmodified, and a live backup replaces it")
add_fault_test(limits "each limit accepts input just under it, and rejects input far over it")
add_fault_test(kill_under_load "kill -9 under load violates no invariant")
if(NOT MUSTER_SANITIZE)  # These are too slow, and AddressSanitizer allows no preloaded library.
  add_fault_test(clock_jumps "a clock jump loses no match and leaves no player waiting")
  add_fault_test(endless_bench "an endless bench shows on its dashboard, and ends with a summary")
  # These must keep up with real time, so no other test runs beside them.
  add_fault_test(failover "a cluster survives a kill, a freeze and restarts under load"
    RUN_SERIAL ON)
  add_fault_test(overload "overload sheds new searches, and the handoffs in progress finish"
    RUN_SERIAL ON)
  add_fault_test(soak "under a steady load, actor count, memory and database size stop growing"
    RUN_SERIAL ON)
endif()
