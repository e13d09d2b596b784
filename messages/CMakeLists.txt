add_library(muster_messages INTERFACE)
muster_expose_layer(muster_messages INTERFACE messages)
target_link_libraries(muster_messages INTERFACE Boost::headers)

add_library(muster_wire STATIC
  wire/enum_names.cpp
  wire/error.cpp
  wire/game_data.cpp
  wire/json.cpp
  wire/link.cpp
  wire/options.cpp
  wire/overrides.cpp
  wire/record.cpp
  wire/ticket_file.cpp
  wire/values.cpp)
target_link_libraries(muster_wire PUBLIC muster_messages PRIVATE Boost::json)
