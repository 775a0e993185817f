if(FLAG_HIP)
  set(FLAG_HIP_ARCHITECTURE gfx90a CACHE STRING "AMD's name for the card")
  find_program(FLAG_HIPCC hipcc PATHS /opt/rocm/bin REQUIRED)
  flag_add_foreign_module(hip COMPILER ${FLAG_HIPCC} OPTIONS --offload-arch=${FLAG_HIP_ARCHITECTURE}
                          SOURCES hip.cpp ../cuda/context.cpp ../cuda/memory.cpp ../cuda/runtime.cpp ${kernel_sources})
endif()
