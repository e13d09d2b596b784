add_catch_test(messages
  SOURCES
    invariant_test.cpp
    small_string_test.cpp
    timer_heap_test.cpp
    wire_link_test.cpp
    wire_record_test.cpp
  LIBRARIES muster_wire)
