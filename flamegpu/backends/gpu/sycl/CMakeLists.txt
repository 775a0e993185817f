if(FLAG_SYCL)
  find_program(FLAG_ICPX icpx REQUIRED)
  # Kernels are compiled for the device when they are first launched, and the split keeps that to one at a time.
  flag_add_foreign_module(sycl COMPILER ${FLAG_ICPX} SOURCES sycl.cpp ${kernel_sources}
                          OPTIONS -fsycl -fp-model=precise -fsycl-device-code-split=per_kernel
                                  -fno-sycl-id-queries-fit-in-int)
endif()
