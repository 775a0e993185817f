# flag new, check, derive, show and trace.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(flag_loops STATIC ${sources})
set_target_properties(flag_loops PROPERTIES FLAG_HEADERS_FROM flag_command)
target_link_libraries(flag_loops PUBLIC flag_command flag_derive flag_race ${CMAKE_DL_LIBS})
target_link_libraries(flag PRIVATE flag_loops)

file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH data ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/flamegpu)
target_compile_definitions(flag_loops PRIVATE FLAG_INSTALLED_HEADERS="${headers}" FLAG_INSTALLED_DATA="${data}"
                           FLAG_CHECKOUT="${PROJECT_SOURCE_DIR}")
