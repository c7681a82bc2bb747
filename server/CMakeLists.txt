pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(PQ REQUIRED IMPORTED_TARGET libpq)

# A glob is sorted, so a migration's place in the list is the number in its name.
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sql/*.sql)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/migrations.c migrations ${migrations})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(phasecheck-server ${sources} ${CMAKE_CURRENT_BINARY_DIR}/migrations.c)
target_link_libraries(phasecheck-server PRIVATE checker common build_id PkgConfig::ZMQ
                                                PkgConfig::MICROHTTPD PkgConfig::PQ m)
add_dependencies(phasecheck-server phasecheck-worker)
