file(GLOB model_files CONFIGURE_DEPENDS models/*.cat)
file(GLOB library_files CONFIGURE_DEPENDS models/library/*.cat)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/model_files.c model_files ${model_files})
embed_files(${CMAKE_CURRENT_BINARY_DIR}/library_files.c library_files ${library_files})

# The part of checker.h that the server uses. It has no reader of programs, so the server fails to
# link if it comes to need one.
file(GLOB_RECURSE catalogue_sources CONFIGURE_DEPENDS checker_catalogue.c cat/*.c models/*.c ir/*.c
     front/litmus/supported.c front/spirv/supported.c)
add_library(catalogue STATIC ${catalogue_sources} ${CMAKE_CURRENT_BINARY_DIR}/model_files.c
                             ${CMAKE_CURRENT_BINARY_DIR}/library_files.c)
target_link_libraries(catalogue PUBLIC common)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/daemon/[^/]*$|/front/llvm/")
list(REMOVE_ITEM sources ${catalogue_sources})
file(GLOB_RECURSE cuda_headers CONFIGURE_DEPENDS front/cuda/include/*)
list(FILTER cuda_headers EXCLUDE REGEX "/\\.[^/]*$")
embed_files(${CMAKE_CURRENT_BINARY_DIR}/cuda_headers.c cuda_headers ${cuda_headers}
            BASE ${CMAKE_CURRENT_SOURCE_DIR}/front/cuda/include)
add_library(checker STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/cuda_headers.c)
# Host code in CUDA is compiled for this machine, against its headers.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dumpmachine OUTPUT_VARIABLE triple
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(CMAKE_LIBRARY_ARCHITECTURE)
  set(triple ${CMAKE_LIBRARY_ARCHITECTURE})
endif()
set_source_files_properties(front/toolchain/cuda.c PROPERTIES COMPILE_DEFINITIONS
                            HOST_TRIPLE="${triple}")
# Neither errno nor the floating-point flags are ever read, and keeping them prevents vector code.
set_source_files_properties(search/lockstep/vectors.c PROPERTIES COMPILE_OPTIONS
                            "-fno-math-errno;-fno-trapping-math")
# The assembler alone: what pkg-config names would bring the optimiser too. It is written in C++.
find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)
# Only the headers: the loader of OpenCL is opened at run time.
find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
target_include_directories(catalogue SYSTEM PUBLIC ${OPENCL_HEADERS})
target_link_libraries(checker PUBLIC catalogue ${SPIRV_TOOLS} stdc++)
# A driver for 1.2 has only the deprecated clCreateCommandQueue.
target_compile_definitions(catalogue PUBLIC CL_TARGET_OPENCL_VERSION=300
                                            CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# The names of OpenCL.std's functions, for --dump-ir. Khronos's header has only an enum.
find_file(OPENCL_STD_HEADER spirv/unified1/OpenCL.std.h REQUIRED)
file(STRINGS ${OPENCL_STD_HEADER} names REGEX "OpenCLstd_[A-Za-z0-9_]+ = [0-9]+")
list(TRANSFORM names REPLACE ".*OpenCLstd_([A-Za-z0-9_]+) = ([0-9]+).*" "[\\2] = \"\\1\",")
list(JOIN names "\n" names)
file(CONFIGURE OUTPUT opencl_std_names.inc CONTENT "${names}\n")
set_source_files_properties(ir/scalar.c PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(front/llvm)
