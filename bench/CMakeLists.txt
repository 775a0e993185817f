file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flag_bench ${sources})
add_dependencies(flag_bench flag)
target_link_libraries(flag_bench PRIVATE flag_command flag_race flag_search PkgConfig::HWY)
set_target_properties(flag_bench PROPERTIES FLAG_HEADERS_FROM flag_command INSTALL_RPATH "$ORIGIN/${libraries}")
install(TARGETS flag_bench RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
set_source_files_properties(overhead.cpp PROPERTIES COMPILE_OPTIONS "${optimized}" SKIP_PRECOMPILE_HEADERS ON)
# It measures the processor, in any kind of build.
set_source_files_properties(peak.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)
