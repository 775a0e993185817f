target_link_libraries(test_lapack PRIVATE flag_lapack)
# So that the library finds this program's xerbla_.
set_target_properties(test_lapack PROPERTIES ENABLE_EXPORTS ON)
