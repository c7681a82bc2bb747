pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)

# Stored results are reused only by the build that made them. The version does not tell builds
# apart, so a build is named by a hash of the sources that decide a result.
file(GLOB_RECURSE deciding_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/common/*.[ch] ${PROJECT_SOURCE_DIR}/worker/*.[ch]
     ${PROJECT_SOURCE_DIR}/worker/*.cat ${PROJECT_SOURCE_DIR}/worker/*.inc)
string(REPLACE ";" "|" joined_sources "${deciding_sources}")
add_custom_command(
  OUTPUT build_id.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=build_id.c -DVERSION=${PROJECT_VERSION}
          -DFILES=${joined_sources} -P ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake
  DEPENDS ${deciding_sources} ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake
          ${PROJECT_SOURCE_DIR}/CMakeLists.txt
  VERBATIM)
add_library(build_id STATIC build_id.c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(phasecheck-worker ${sources})
target_link_libraries(phasecheck-worker PRIVATE checker common build_id PkgConfig::ZMQ m)
