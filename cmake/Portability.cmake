# The settings of `make test-portability`, which builds everything three times and so optimises lightly. The cpu back
# end depends most on the compiler, and is compiled as for a release.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
# A precompiled header would hide a missing include.
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/flamegpu/backends/cpu/*.cpp)
cmake_language(DEFER CALL set_source_files_properties ${cpu_sources} TARGET_DIRECTORY flamegpu
               PROPERTIES COMPILE_OPTIONS -O3)
