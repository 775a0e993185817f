# Unity builds and precompiled headers, which spare the compiler from parsing the same headers and instantiating the same
# templates for every file. Several files are compiled as one unit, so their file-local names must differ.
# -DCMAKE_UNITY_BUILD=OFF compiles each file alone, which is quicker when only one file changes.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
# Clang refuses a precompiled header that ccache has kept from an earlier build.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# Sets `variable` to the name of the unit that a file belongs to, such as flamegpu_io. The library has a unit for
# each folder, so that every operation can use names such as `residual`. Any other target is one unit.
function(flag_unit_of source variable)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  string(REGEX REPLACE "^(tools|cli|python|test)/.*" [[\1]] folder ${folder})
  string(MAKE_C_IDENTIFIER ${folder} unit)
  set(${variable} ${unit} PARENT_SCOPE)
endfunction()

# Groups a target's files into units. A file with options of its own can share neither a unit nor a precompiled header.
function(flag_group_sources target)
  get_target_property(home ${target} SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(FILTER sources INCLUDE REGEX [[\.cpp$]])
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home} NORMALIZE)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} generated)
    cmake_path(IS_PREFIX PROJECT_SOURCE_DIR ${source} ours)
    if(generated OR NOT ours)
      continue()
    endif()
    # Highway includes such a file again for each instruction set, which works only if the file is a whole unit.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    get_source_file_property(own_options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(includes_itself OR own_options)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    else()
      flag_unit_of(${source} unit)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${unit})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Groups the files of every target that is defined in a folder or below it.
function(flag_group_all_sources folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    flag_group_sources(${target})
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner ${folders})
    flag_group_all_sources(${inner})
  endforeach()
endfunction()

# flag_cuda_units(VARIABLE SOURCE...) sets the variable to files that nvcc compiles in place of the sources.
# CMake has unity builds for CUDA only since release 3.31.
function(flag_cuda_units variable)
  if(NOT CMAKE_UNITY_BUILD)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
    set(${variable} ${ARGN} PARENT_SCOPE)
    return()
  endif()
  set(files "")
  foreach(source ${ARGN})
    flag_unit_of(${source} unit)
    list(APPEND files ${CMAKE_CURRENT_BINARY_DIR}/${unit}.cu)
    string(APPEND includes_of_${unit} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES files)
  foreach(file ${files})
    cmake_path(GET file STEM unit)
    file(CONFIGURE OUTPUT ${file} CONTENT "${includes_of_${unit}}" @ONLY)
  endforeach()
  set(${variable} ${files} PARENT_SCOPE)
endfunction()
