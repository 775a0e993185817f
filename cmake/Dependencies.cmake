# What the library needs, and the oldest release of each. What only one folder needs is found there.

set(oldest_GNU 12)
set(oldest_Clang 16)
set(oldest ${oldest_${CMAKE_CXX_COMPILER_ID}})
if(oldest AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest)
  message(FATAL_ERROR "FLAG needs GCC ${oldest_GNU}, Clang ${oldest_Clang} or later, "
                      "but ${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}")
endif()

find_package(fmt 9.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(ZLIB 1.2.11 REQUIRED)
find_package(OpenMP 4.5 REQUIRED COMPONENTS CXX)
find_package(TBB 2021.5 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
