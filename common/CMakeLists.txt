file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(common STATIC ${sources})
target_link_libraries(common PUBLIC m PkgConfig::JANSSON PkgConfig::ARCHIVE PkgConfig::SODIUM
                                    PkgConfig::ZLIB ${UNISTRING} Threads::Threads)
