# Deriving, recording and checking loops, on the public API alone. The command and the tests link it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(flag_derive STATIC ${sources})
if(NOT FLAG_SANITIZE)
  target_compile_options(flag_derive PRIVATE -O1)
endif()
target_link_libraries(flag_derive PUBLIC flamegpu fmt::fmt)
