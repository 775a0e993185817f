# The functions behind FLAME.h are part of the library, so that a FLAME/C program links only that.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(flamegpu PRIVATE ${sources})

# FLAME.h has a folder of its own, so that only a program that asks for it gets it in place of libflame's.
set(installed ${CMAKE_INSTALL_INCLUDEDIR}/flamegpu-flame)
add_library(flamegpu_flame INTERFACE)
add_library(flamegpu::flame ALIAS flamegpu_flame)
set_target_properties(flamegpu_flame PROPERTIES EXPORT_NAME flame)
target_include_directories(flamegpu_flame INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                    $<INSTALL_INTERFACE:${installed}>)
target_link_libraries(flamegpu_flame INTERFACE flamegpu m)
install(TARGETS flamegpu_flame EXPORT flamegpu)
file(GLOB headers CONFIGURE_DEPENDS *.h)
install(FILES ${headers} ${FLAG_GENERATED_DIR}/compat/flame/FLAME_names.h DESTINATION ${installed})
