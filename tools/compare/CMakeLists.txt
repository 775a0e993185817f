# The timing that `flag compare` and flag_bench share.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(flag_race STATIC ${sources})
target_compile_options(flag_race PRIVATE ${optimized})
target_link_libraries(flag_race PUBLIC flag_peers)
target_link_libraries(flag PRIVATE flag_race)
