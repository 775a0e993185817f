# The pages are compiled into the tools, so that an installed program needs no file beside it.
file(GLOB assets CONFIGURE_DEPENDS *.html *.css *.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
# In a page, @plot_js@ stands for plot.js.
foreach(asset ${assets})
  cmake_path(GET asset FILENAME file)
  string(MAKE_C_IDENTIFIER ${file} variable)
  file(READ ${asset} ${variable})
endforeach()
foreach(name compare trace)
  string(CONFIGURE "${${name}_html}" page @ONLY)
  configure_file(page.cpp.in ${name}_page.cpp @ONLY)
  target_sources(flag_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_page.cpp)
endforeach()
