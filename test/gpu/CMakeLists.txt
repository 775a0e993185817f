find_package(nlohmann_json REQUIRED)

add_executable(gpu_workload workload/main.cpp workload/flame_loop.c)
target_link_libraries(gpu_workload PRIVATE flamegpu)
target_link_libraries(test_gpu PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(test_gpu gpu_workload flag_sim)
flag_add_test(gpu_subgroup_64 COMMAND test_gpu ENVIRONMENT FLAG_TEST_BACKENDS=sim FLAG_SIM_SUBGROUP=64)
flag_add_test(api_subgroup_64 COMMAND test_api ENVIRONMENT FLAG_TEST_BACKENDS=sim FLAG_SIM_SUBGROUP=64)
flag_add_test(numerics_subgroup_64 COMMAND test_numerics ENVIRONMENT FLAG_TEST_BACKENDS=sim FLAG_SIM_SUBGROUP=64)

# These cases make CUDA calls of their own.
if(TARGET flag_cublas)
  find_package(CUDAToolkit REQUIRED)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  target_sources(test_gpu PRIVATE ${cuda_sources})
  target_compile_definitions(test_gpu PRIVATE FLAG_HAVE_CUDA)
  target_link_libraries(test_gpu PRIVATE CUDA::cudart)
  target_link_options(test_gpu PRIVATE LINKER:--export-dynamic-symbol=cuda*)
  add_library(test_driver SHARED cuda/driver.c)
  set_target_properties(test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/driver)
  add_dependencies(test_gpu test_driver flag_cublas flag_cuda flag_cuda-tuned)
endif()
