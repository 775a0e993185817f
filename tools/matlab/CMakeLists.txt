# The code for Octave is compiled into the tools, so that an installed program needs no file beside it.
foreach(name flag_send flag_serve partition)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.m)
  file(READ ${name}.m ${name})
endforeach()
configure_file(code.cpp.in matlab_code.cpp @ONLY)
target_sources(flag_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/matlab_code.cpp)
