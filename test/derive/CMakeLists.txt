target_link_libraries(test_derive PRIVATE flag_derive)
target_compile_options(test_derive PRIVATE -O0)
