function(add_flame_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/compat)
  target_link_libraries(${name} PRIVATE flamegpu m)
  add_dependencies(test_compat ${name})
endfunction()

add_flame_program(course_program course_program.c)

# Debian's examples are built where they lie, warnings and all. Some images leave /usr/share/doc out.
foreach(name chol gemm lu)
  file(GLOB sources /usr/share/doc/libflame-dev/examples/${name}/*.c)
  if(sources)
    add_flame_program(debian_${name} ${sources})
    target_compile_options(debian_${name} PRIVATE -w)
  endif()
endforeach()
add_dependencies(test_compat flag)
