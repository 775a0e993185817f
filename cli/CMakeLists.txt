find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp compare/*.cpp)
add_executable(flag ${sources})
target_link_libraries(flag PRIVATE flamegpu CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# The parser runs once, and takes far longer to optimize than to run.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(flag PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}")
install(TARGETS flag RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
