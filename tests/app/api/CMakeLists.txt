add_script_test("admin: overrides survive a restart, and a reload adds and removes universes"
  admin_single_node.sh)
add_script_test("admin: any node reports on and controls a universe; overrides survive a failover"
  admin_cluster.sh POSTGRES)
add_script_test("metrics: a player flow is counted, promtool passes, and no game text appears"
  metrics_exposition.sh)
add_script_test("metrics: a real Prometheus scrapes with the example config"
  metrics_scrape.sh PROPERTIES LABELS unsanitized)

set(title "metrics: each example alert fires when it should, and only then")
add_test(NAME ${title} COMMAND promtool test rules alerts_test.yml
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(${title} PROPERTIES TIMEOUT 120 LABELS unsanitized)
