flag_add_nvidia_module(cuda cuda.cpp)
