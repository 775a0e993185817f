if(NOT FLAG_HIP)
  return()
endif()
set(FLAG_HIP_ARCHITECTURE gfx90a CACHE STRING "AMD's name for the card")
find_program(FLAG_HIPCC hipcc PATHS /opt/rocm/bin REQUIRED)

# Most of HIP's names are CUDA's with another prefix. names.hpp lists the exceptions, and includes the rest from here.
file(GLOB cuda_files ../cuda/*.cpp ../cuda/*.hpp)
set_directory_properties(PROPERTIES CMAKE_CONFIGURE_DEPENDS "${cuda_files}")
execute_process(COMMAND ${CMAKE_COMMAND} -E cat ${cuda_files} OUTPUT_VARIABLE text)
string(REGEX MATCHALL "cuda[A-Z][A-Za-z0-9_]*" names "${text}")
list(TRANSFORM names REPLACE "^cuda(.+)$" "#ifndef cuda\\1\n#define cuda\\1 hip\\1\n#endif\n")
string(CONCAT definitions ${names})
file(GENERATE OUTPUT regular_names.hpp CONTENT "${definitions}")

flag_add_foreign_module(hip COMPILER ${FLAG_HIPCC} OPTIONS --offload-arch=${FLAG_HIP_ARCHITECTURE} -I${CMAKE_CURRENT_BINARY_DIR}
                        SOURCES hip.cpp ../cuda/context.cpp ../cuda/memory.cpp ../cuda/runtime.cpp ${kernel_sources})
