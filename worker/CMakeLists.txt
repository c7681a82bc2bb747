file(GLOB model_files CONFIGURE_DEPENDS models/*.cat)
file(GLOB library_files CONFIGURE_DEPENDS models/library/*.cat)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/model_files.c model_files ${model_files})
embed_files(${CMAKE_CURRENT_BINARY_DIR}/library_files.c library_files ${library_files})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/daemon/[^/]*$")
add_library(checker STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/model_files.c
                           ${CMAKE_CURRENT_BINARY_DIR}/library_files.c)
# The assembler alone: what pkg-config names would bring the optimiser too. It is written in C++.
find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)
# Only the headers: the loader of OpenCL is opened at run time.
find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
target_include_directories(checker SYSTEM PUBLIC ${OPENCL_HEADERS})
target_link_libraries(checker PUBLIC common ${SPIRV_TOOLS} stdc++ m)
