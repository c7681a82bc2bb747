pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(PQ REQUIRED IMPORTED_TARGET libpq)

# A glob is sorted, so a migration's place in the list is the number in its name.
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sql/*.sql)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/migrations.c migrations ${migrations})

# Each is served under its name without folders.
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS web/* http/openapi.json)
list(FILTER web_files EXCLUDE REGEX "\\.d\\.ts$")
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.*)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/web_files.c web_files ${web_files})
embed_files(${CMAKE_CURRENT_BINARY_DIR}/example_files.c example_files ${examples})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(phasecheck-server ${sources} migrations.c web_files.c example_files.c)
target_link_libraries(phasecheck-server PRIVATE catalogue common build_id PkgConfig::ZMQ
                                                PkgConfig::MICROHTTPD PkgConfig::PQ m)
add_dependencies(phasecheck-server phasecheck-worker)
