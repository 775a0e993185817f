flag_add_nvidia_module(cublas cublas.cpp)
