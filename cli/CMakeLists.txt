file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(phasecheck ${sources})
target_link_libraries(phasecheck PRIVATE checker common)
