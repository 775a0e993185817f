if(NOT FLAG_CUDA)
  return()
endif()

# The 64-bit cuBLAS interface and C++20 in nvcc both came with CUDA 12.
find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cublas)
  set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT TARGET CUDA::cublas OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No working CUDA toolkit, version 12 or later, with cuBLAS: the cublas back end is left out")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75 80 90 CACHE STRING "Each gets machine code and PTX")
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
# CMake before 3.25.2 does not know how to ask nvcc for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)

file(GLOB shared_sources CONFIGURE_DEPENDS ../nvidia/*.cpp ../../kernels/*.cu)
flag_add_module(cublas cublas.cpp ${shared_sources})
target_compile_options(flag_cublas PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
if(FLAG_WERROR)
  target_compile_options(flag_cublas PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
target_link_libraries(flag_cublas PRIVATE CUDA::cudart fmt::fmt ${CMAKE_DL_LIBS})
# cuBLAS is not linked. It is found at run time through this path, beside the CUDA runtime.
set_target_properties(flag_cublas PROPERTIES CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
