find_package(Boost REQUIRED CONFIG COMPONENTS context)

flag_add_module(sim fibers.cpp sim.cpp ${kernel_sources})
# Kernels read neighbouring elements as one packet.
target_compile_options(flag_sim PRIVATE -O2 -fno-strict-aliasing -fno-math-errno)
target_link_libraries(flag_sim PRIVATE Boost::context)
