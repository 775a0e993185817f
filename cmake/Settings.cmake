# Compiler settings and the layout of the build folder, for every target.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Modules lie in flamegpu/ beside the library, here as in an installed tree.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

set(host_code "$<COMPILE_LANGUAGE:C,CXX>")
add_compile_options("$<${host_code}:-Wall;-Wextra>")
# GCC 12 sees an overlap in "text" + std::string where there is none.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
# Later releases suspect every reference that a function returns if it was given a temporary, such as a View or a Site.
if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-dangling-reference>")
endif()
# Inside a project that names no build type, the kernels would be a hundred times slower.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O3)
endif()
if(FLAG_WERROR)
  add_compile_options("$<${host_code}:-Werror>")
endif()
# The options for the tools and the command, most of whose own work takes far longer to optimize than to run.
set(FLAG_UNOPTIMIZED -O0)
if(FLAG_SANITIZE)
  # UBSan's checks of pointers would add half to their compiling, and AddressSanitizer finds the accesses that follow.
  list(APPEND FLAG_UNOPTIMIZED -fno-sanitize=alignment,null,pointer-overflow,vptr)
  add_compile_options("$<${host_code}:-fsanitize=${FLAG_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options("$<$<LINK_LANGUAGE:C,CXX>:-fsanitize=${FLAG_SANITIZE}>")
endif()

# Without these settings, ccache would not keep what is compiled with a precompiled header. It must also notice a change
# to a comment, or GCC would take the edited header for another file than the precompiled one, and read it twice.
find_program(ccache_program ccache NO_CACHE)
foreach(language C CXX CUDA)
  if(ccache_program AND PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_COMMENTS=1 ${ccache_program})
  endif()
endforeach()

# What `make run` builds: the command, and the libraries and modules that can run on this machine.
add_custom_target(flag_runnable)

# A library that is loaded on demand, from flamegpu/NAME.so.
# flag_add_module(NAME [NEEDS_CARD] file...)
function(flag_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NEEDS_CARD "" "")
  add_library(flag_${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(flag_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(flag_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/flamegpu)
  install(TARGETS flag_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/flamegpu)
  if(flag_cards OR NOT arg_NEEDS_CARD)
    add_dependencies(flag_runnable flag_${name})
  endif()
endfunction()

# The same, by a compiler that is not one of CMake's languages here.
# flag_add_foreign_module(NAME COMPILER program OPTIONS option... SOURCES file...)
function(flag_add_foreign_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" COMPILER "OPTIONS;SOURCES")
  # Only nvcc reads a kernel's `blocks`.
  set(compile ${arg_COMPILER} ${arg_OPTIONS} -std=c++20 -O3 -fPIC -fvisibility=hidden -fno-strict-aliasing -Wall -Wextra
              -Wno-unused-const-variable $<$<BOOL:${FLAG_WERROR}>:-Werror>)
  foreach(source ${arg_SOURCES})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${stem}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM
                       COMMAND ${compile} -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d -c ${source} -o ${object})
    list(APPEND objects ${object})
  endforeach()
  set(module ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/flamegpu/${name}.so)
  add_custom_command(OUTPUT ${module} DEPENDS ${objects} VERBATIM
                     COMMAND ${arg_COMPILER} ${arg_OPTIONS} -shared ${objects} -o ${module})
  add_custom_target(flag_${name} ALL DEPENDS ${module})
  add_dependencies(flag_runnable flag_${name})
  install(FILES ${module} DESTINATION ${CMAKE_INSTALL_LIBDIR}/flamegpu)
endfunction()
