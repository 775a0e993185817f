# FindMPI would end the configuration where mpicc is installed without MPI's headers.
pkg_search_module(STARPU QUIET IMPORTED_TARGET starpumpi-1.3 starpumpi-1.4)
pkg_search_module(MPI_FOR_STARPU QUIET IMPORTED_TARGET GLOBAL ompi-c mpich impi)
set(definitions OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX CL_TARGET_OPENCL_VERSION=120)

if(STARPU_FOUND AND MPI_FOR_STARPU_FOUND)
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_INCLUDES ${STARPU_INCLUDE_DIRS} ${MPI_FOR_STARPU_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES ${STARPU_LINK_LIBRARIES} ${MPI_FOR_STARPU_LINK_LIBRARIES})
  list(TRANSFORM definitions PREPEND -D OUTPUT_VARIABLE CMAKE_REQUIRED_DEFINITIONS)
  # Packages come and go between two configurations.
  unset(STARPU_LINKS CACHE)
  check_cxx_symbol_exists(starpu_mpi_init_comm starpu_mpi.h STARPU_LINKS)
endif()
if(NOT (STARPU_FOUND AND MPI_FOR_STARPU_FOUND AND STARPU_LINKS))
  message(STATUS "No StarPU-MPI that links: the module for several machines is left out")
  return()
endif()

flag_add_module(starpu starpu.cpp)
target_compile_definitions(flag_starpu PRIVATE ${definitions})
target_link_libraries(flag_starpu PRIVATE PkgConfig::STARPU PkgConfig::MPI_FOR_STARPU)
set_target_properties(flag_starpu PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
