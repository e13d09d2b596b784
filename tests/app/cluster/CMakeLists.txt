add_catch_test(cluster
  SOURCES failure_detector_test.cpp owned_universes_test.cpp placement_test.cpp standby_test.cpp
    startup_config_test.cpp
  LIBRARIES muster_cluster muster_testing)

# Several real nodes on one database.
function(add_cluster_test script title)
  add_script_test("cluster: ${title}" ${script}.sh POSTGRES)
endfunction()

add_cluster_test(forwarding "any node accepts any request, and all nodes share the keys")
add_cluster_test(killed_owner "after kill -9, another node serves the universe and its match")
add_cluster_test(frozen_owner "a node frozen during a commit loses its universe and its write")
add_cluster_test(unreachable_owner "an unreachable node owns no universe until it is reachable")
add_cluster_test(shared_config "all nodes apply one config across reloads, failovers and restarts")
add_cluster_test(database_restart "nodes stop serving without the database, and resume with it")
add_cluster_test(frozen_database "a node disconnects from a frozen database, and exits on SIGTERM")
add_cluster_test(store_change "changing the store does not restore a revoked key")
add_cluster_test(rolling_restart "universes move to new nodes, and a search survives every restart")
