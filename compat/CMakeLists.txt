add_subdirectory(flame)
add_subdirectory(lapack)
