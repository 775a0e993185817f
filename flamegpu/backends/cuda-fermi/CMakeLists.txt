flag_add_nvidia_module(cuda-fermi fermi.cpp)
