# add_fuzzer(NAME LIBRARY...) builds `fuzz_NAME`, whose seed corpus is the directory seeds/NAME.
function(add_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(wire muster_wire)
add_fuzzer(config muster_config)
add_fuzzer(tickets muster_match_file)
