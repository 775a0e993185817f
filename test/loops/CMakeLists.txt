target_link_libraries(test_loops PRIVATE nlohmann_json::nlohmann_json flag_race)
add_dependencies(test_loops flag)
