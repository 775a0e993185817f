# It is not linked to FLAG, which it loads as an interpreter would.
add_executable(loads_library loads_library.c)
find_package(OpenMP REQUIRED COMPONENTS C)
target_include_directories(loads_library PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(loads_library PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})

target_link_libraries(test_process PRIVATE flag_static_guards)
add_dependencies(test_process loads_library flag flag_lapack flag_sim)
