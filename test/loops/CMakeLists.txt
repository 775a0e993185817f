target_link_libraries(test_loops PRIVATE nlohmann_json::nlohmann_json flag_tools)
add_dependencies(test_loops flag)
