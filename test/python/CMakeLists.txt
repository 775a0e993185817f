# With no argument pytest runs the whole folder, and PYTEST_ADDOPTS can name a file in it.
flag_add_test(python COMMAND ${Python_EXECUTABLE} -m pytest -p no:cacheprovider LABELS backends
              ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python FLAG_BUILD_DIR=${PROJECT_BINARY_DIR}
                          FLAG_SOURCE_DIR=${PROJECT_SOURCE_DIR})
set_tests_properties(python PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

flag_add_test(pip COMMAND ${PROJECT_SOURCE_DIR}/test/check-pip ${PROJECT_BINARY_DIR} ${Python_EXECUTABLE}
              ENVIRONMENT CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
set_tests_properties(pip PROPERTIES TIMEOUT 7200)
