# The tools: one library on FLAG's public API, which the command and the tests link.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
add_library(flag_tools STATIC)
set_target_properties(flag_tools PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(flag_tools PUBLIC flamegpu fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_options(flag_tools PRIVATE ${FLAG_UNOPTIMIZED})

# These files are timed, or are where the search for a fix spends its time as it runs a loop thousands of times.
if(NOT FLAG_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  set(hot compare/runner.cpp compare/timing.cpp peers/lapack.cpp peers/own.cpp peers/peer.cpp trace/model.cpp
          check/record.cpp check/snapshot.cpp check/trial.cpp derive/partitioning.cpp)
  list(REMOVE_ITEM sources ${hot})
  add_library(flag_tools_optimized OBJECT ${hot})
  set_target_properties(flag_tools_optimized PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(flag_tools_optimized PRIVATE flamegpu fmt::fmt nlohmann_json::nlohmann_json)
  target_compile_options(flag_tools_optimized PRIVATE -O2)
  list(APPEND sources $<TARGET_OBJECTS:flag_tools_optimized>)
endif()
target_sources(flag_tools PRIVATE ${sources})

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
