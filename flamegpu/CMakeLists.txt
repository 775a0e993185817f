find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp c/*.cpp io/*.cpp backends/cpu/*.cpp)
add_library(flamegpu SHARED ${sources})
add_library(flamegpu::flamegpu ALIAS flamegpu)
set_target_properties(flamegpu PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(flamegpu PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(flamegpu PUBLIC cxx_std_20)
target_compile_options(flamegpu PRIVATE -ffp-contract=fast -fno-math-errno -fno-semantic-interposition)
target_link_options(flamegpu PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
target_link_libraries(flamegpu PRIVATE fmt::fmt OpenMP::OpenMP_CXX Threads::Threads PkgConfig::HWY ${CMAKE_DL_LIBS})

# Each back end's folder with a CMakeLists.txt is a module. The library knows its name even where it cannot be built.
file(GLOB module_lists CONFIGURE_DEPENDS backends/*/CMakeLists.txt)
set(modules "")
foreach(list_file ${module_lists})
  cmake_path(GET list_file PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  string(APPEND modules "\"${name}\",")
  add_subdirectory(${folder})
endforeach()
set_source_files_properties(core/backends.cpp PROPERTIES COMPILE_DEFINITIONS
                            "FLAG_MODULES=${modules};FLAG_VERSION=\"${PROJECT_VERSION}\"")
