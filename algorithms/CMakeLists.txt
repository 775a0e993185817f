# Each folder NAME defines `Operation flag::algorithms::define_NAME()`. The list of them is generated, since a linker
# may drop static initialisers.
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
file(GLOB definitions CONFIGURE_DEPENDS */operation.cpp)
set(declarations "")
set(calls "")
foreach(definition ${definitions})
  cmake_path(GET definition PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  string(APPEND declarations "Operation define_${name}();\n")
  string(APPEND calls "algorithms::define_${name}(), ")
endforeach()
configure_file(list.cpp.in list.cpp @ONLY)
target_sources(flamegpu PRIVATE ${sources} ${CMAKE_CURRENT_BINARY_DIR}/list.cpp)
