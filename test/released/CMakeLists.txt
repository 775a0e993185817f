# These programs follow the manual of release 0.2. If a change breaks one, it would break users' programs too, so the
# library must be fixed, not the program.
add_executable(released_c programs/program.c)
add_executable(released_cpp programs/program.cpp)
foreach(program released_c released_cpp)
  target_link_libraries(${program} PRIVATE flamegpu)
  add_dependencies(test_released ${program})
endforeach()
