# Users' files are compiled against the installed headers, else those of the checkout.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH data ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/flamegpu)
target_compile_definitions(flag_tools PRIVATE FLAG_INSTALLED_HEADERS="${headers}" FLAG_INSTALLED_DATA="${data}"
                           FLAG_CHECKOUT="${PROJECT_SOURCE_DIR}")
