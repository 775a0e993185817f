# The page is compiled into the command, so that an installed `flag` needs no file beside it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compare.html compare.css plot.js compare.js)
file(READ compare.css style)
file(READ plot.js plot)
file(READ compare.js script)
file(READ compare.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page.cpp.in page.cpp @ONLY)
target_sources(flag PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
