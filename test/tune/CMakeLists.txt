target_link_libraries(test_tune PRIVATE flag_tools nlohmann_json::nlohmann_json)
add_dependencies(test_tune flag flag_bench flag_sim)
# In this program, these files take the place of the library's own.
flag_build_in_tuning(test_tune ${CMAKE_CURRENT_SOURCE_DIR}/built_in)
