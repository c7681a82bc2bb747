# Only its header: see curl.h.
pkg_check_modules(CURL REQUIRED libcurl)
include_directories(${CURL_INCLUDE_DIRS})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(phasecheck ${sources})
target_link_libraries(phasecheck PRIVATE checker common ${CMAKE_DL_LIBS})
