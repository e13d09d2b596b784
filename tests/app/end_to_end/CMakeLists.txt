# Tests of the real program, through bash, curl and jq.
function(program_test script title)
  add_test(NAME "program: ${title}"
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:muster>)
  set_tests_properties("program: ${title}" PROPERTIES TIMEOUT 120)
endfunction()

program_test(documented_trip "the documented trip works, and leaves no secret in the log")
program_test(access_codes "a trip by access code works, and leaves no secret in the log")
program_test(crash_in_mid_handoff "after kill -9, all reach one server and nobody is sent twice")
program_test(separate_universes "universes share no link, player, queue or roster")
program_test(bad_requests "a bad request is refused and changes nothing")
program_test(refused_start "a bad config, option, folder, address or key file stops the start")
program_test(keys "keys are made, rotated and revoked without a restart")
program_test(help "every command has --help with an example, and no usage error repeats a secret")
program_test(check "muster check says what a config holds, or what is wrong and where")
program_test(environment "keys from the environment work, and reach no file or log")
program_test(reload "SIGHUP puts a waiting ticket under new rules, and a bad config changes nothing")
program_test(logs "a failed teleport is one line with its ids, as text or JSON, whatever it says")
program_test(stalled_log "a log that nothing reads holds up no actor, and later says what it lost")
program_test(stop_signals "SIGTERM and SIGINT answer held polls and exit with 0")
if(NOT MUSTER_SANITIZE)  # UBSan needs free files of its own.
  program_test(no_free_files "the backend outlives a lack of file descriptors")
endif()
