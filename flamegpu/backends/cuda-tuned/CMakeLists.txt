flag_add_nvidia_module(cuda-tuned tuned.cpp)
