find_package(BLAS REQUIRED)
target_link_libraries(test_libflame PRIVATE ${FLAME_LIBRARY} BLAS::BLAS)
