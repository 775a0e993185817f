find_package(BLAS REQUIRED)
target_link_libraries(test_libflame PRIVATE ${FLAME_LIBRARY} BLAS::BLAS)
# Some of these files include libflame's header and some FLAG's FLAME.h, and their macros must stay apart.
set_target_properties(test_libflame PROPERTIES UNITY_BUILD OFF)
