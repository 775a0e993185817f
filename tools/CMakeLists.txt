# The tools: one library on FLAG's public API, which the command and the tests link.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(flag_tools STATIC ${sources})
set_target_properties(flag_tools PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(flag_tools PUBLIC flamegpu fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Most of the tools' own work is slight, and takes far longer to optimize than to run.
target_compile_options(flag_tools PRIVATE -O0)

# flag_optimize_tools(LEVEL PATTERN...) compiles the current folder's matching files with -OLEVEL.
function(flag_optimize_tools level)
  if(NOT FLAG_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    file(GLOB matching ${ARGN})
    set_source_files_properties(${matching} TARGET_DIRECTORY flag_tools PROPERTIES COMPILE_OPTIONS -O${level})
  endif()
endfunction()

# The search for a fix runs a loop thousands of times, and spends its time in these files.
flag_optimize_tools(1 derive/partitioning.cpp check/record.cpp check/trial.cpp)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
