# This builds as part of FLAG, and on its own against an installed FLAG:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(flamegpu_examples LANGUAGES C CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(PROJECT_IS_TOP_LEVEL)
  find_package(flamegpu REQUIRED)
endif()
link_libraries(flamegpu::flamegpu)

add_executable(cholesky_c cholesky.c)
add_executable(cholesky_cpp cholesky.cpp)
add_executable(plugin_gemm plugin_gemm.cpp)
add_executable(quantize quantize.cpp)
add_executable(distributed_cholesky distributed_cholesky.cpp)

# libflame leaves the choice of a BLAS to the program.
find_library(FLAME_LIBRARY flame REQUIRED)
find_package(BLAS REQUIRED)
add_executable(libflame_interop libflame_interop.c)
target_link_libraries(libflame_interop PRIVATE ${FLAME_LIBRARY} BLAS::BLAS m)

# These define operations and have no main: the flag command compiles and loads them.
add_library(example_operations OBJECT sylvester.cpp gram_schmidt.cpp ldl.cpp bunch_kaufman.cpp ltlt.cpp)
set_target_properties(example_operations PROPERTIES UNITY_BUILD OFF)
