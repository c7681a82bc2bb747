# With PHASECHECK_FUZZ each target is a fuzzer. Otherwise it is a test, which replays its findings.
file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz_harness STATIC harness.c)
target_link_libraries(fuzz_harness PUBLIC commands)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE fuzz_harness)
  string(REPLACE "fuzz_" "" kind ${name})
  file(GLOB findings CONFIGURE_DEPENDS findings/${kind}/*)
  if(PHASECHECK_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE replay.c)
    add_test(NAME ${name} COMMAND ${name} ${findings})
  endif()
endforeach()

# The server is no library, and is not built for fuzzing.
set(http ${PROJECT_SOURCE_DIR}/server/http)
target_sources(fuzz_multipart PRIVATE ${http}/multipart.c ${http}/mime_header.c
                                      ${http}/transfer_encoding.c)
