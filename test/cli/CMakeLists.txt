target_link_libraries(test_cli PRIVATE nlohmann_json::nlohmann_json flag_tools)
add_dependencies(test_cli flag flag_bench)
flag_add_test(onnx_peer COMMAND test_cli --filter compare_qgemv/hands_onnx_runtime_the_same_bytes)
