# Every .cpp file under kernels/ is compiled once for each platform.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.cpp)

add_subdirectory(cuda)
add_subdirectory(cublas)
add_subdirectory(hip)
add_subdirectory(sim)
add_subdirectory(sycl)

set(backend_names cublas cuda-fermi cuda-tuned cuda hip sim sycl PARENT_SCOPE)
