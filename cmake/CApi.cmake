# Generates all that follows from the declarations in the C headers, so that each C function is declared only once:
#
#   flamegpu/api/call_macros.h    a macro for each function, which passes on the caller's file and line
#   flamegpu/c/signatures.hpp     each function's name, result, parameters and operands, for FLAG_DEFINE; the options' names
#   compat/flame/FLAME_names.h    the FLA_ and FLASH_ names that only rename a FLAG_ function or constant
#
# A declaration starts a line with FLAG_API, and names all its parameters.

set(FLAG_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

# Sets `result` to the matches of a pattern in the headers that follow, without their comments.
function(flag_match_in_headers result pattern)
  string(ASCII 1 comment_end)
  set(matches "")
  foreach(header ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REPLACE "*/" ${comment_end} text "${text}")
    string(REGEX REPLACE "/\\*[^${comment_end}]*${comment_end}" "" text "${text}")
    string(REGEX MATCHALL "${pattern}" found "${text}")
    list(APPEND matches ${found})
  endforeach()
  set(${result} ${matches} PARENT_SCOPE)
endfunction()

# Sets `names` to the functions that the headers declare. For each function F, sets F_result and the list F_parameters.
function(flag_read_functions names)
  flag_match_in_headers(declarations "\nFLAG_API [^;(]+\\([^;]*\\)" ${ARGN})
  set(found "")
  foreach(declaration ${declarations})
    string(REGEX REPLACE "[\n ]+" " " declaration "${declaration}")
    string(REGEX MATCH "FLAG_API (.+) (FLAG_[A-Za-z0-9_]+)\\( ?(.*)\\)" declaration "${declaration}")
    string(REPLACE ", " ";" parameters "${CMAKE_MATCH_3}")
    list(REMOVE_ITEM parameters void)
    set(${CMAKE_MATCH_2}_result ${CMAKE_MATCH_1} PARENT_SCOPE)
    set(${CMAKE_MATCH_2}_parameters "${parameters}" PARENT_SCOPE)
    list(APPEND found ${CMAKE_MATCH_2})
  endforeach()
  set(${names} ${found} PARENT_SCOPE)
endfunction()

# Sets `names` to the enumerators and constant objects that the headers declare, apart from the error codes.
function(flag_read_constants names)
  flag_match_in_headers(declarations "\nenum {[^}]*|\nFLAG_API extern [^;]*" ${ARGN})
  list(FILTER declarations EXCLUDE REGEX FLAG_SUCCESS)
  string(REGEX MATCHALL "FLAG_[A-Za-z0-9_]+" found "${declarations}")
  list(REMOVE_ITEM found FLAG_API FLAG_Obj)
  set(${names} ${found} PARENT_SCOPE)
endfunction()

# Writes a header into the build folder, and into the checkout too, so that `cc -I.` works there.
function(flag_write_header path text)
  set(notice "/* cmake/CApi.cmake generates this file from the declarations in the C headers. Do not edit it. */")
  file(CONFIGURE OUTPUT ${FLAG_GENERATED_DIR}/${path} CONTENT "@notice@\n#pragma once\n\n@text@" @ONLY)
  file(COPY_FILE ${FLAG_GENERATED_DIR}/${path} ${PROJECT_SOURCE_DIR}/${path} ONLY_IF_DIFFERENT RESULT error)
  if(error)
    # The checkout is read-only.
    target_include_directories(flamegpu PUBLIC "$<BUILD_INTERFACE:${FLAG_GENERATED_DIR};${FLAG_GENERATED_DIR}/compat/flame>")
  else()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  endif()
endfunction()

# Sets `result` to the call macros of the functions that follow.
function(flag_call_macros result)
  list(TRANSFORM ARGN REPLACE "^.+$" "#define \\0(...) FLAG_HERE(\\0(__VA_ARGS__))\n" OUTPUT_VARIABLE lines)
  string(JOIN "" text "#ifndef FLAG_NO_CALL_MACROS\n" ${lines} "#endif\n\n")
  set(${result} ${text} PARENT_SCOPE)
endfunction()

# Sets `result` to the macros from which FLAG_DEFINE builds a function. The last three start with a comma. They give the
# parameters of the function's body, the arguments for those, and the operands.
function(flag_signature result name)
  string(JOIN ", " declared ${${name}_parameters})
  foreach(parameter ${${name}_parameters})
    string(REGEX MATCH "[A-Za-z0-9_]+$" argument ${parameter})
    if(parameter MATCHES "FLAG_(In|Out)[ *]")
      string(APPEND operands ", ::flag::c::Operand::${CMAKE_MATCH_1}(${argument})")
    endif()
    if(parameter MATCHES "^FLAG_(Obj|In|Out) ")
      set(parameter "const FLAG_Obj& ${argument}")
    elseif(parameter MATCHES "^FLAG_Obj\\* ")
      set(parameter "FLAG_Obj& ${argument}")
      set(argument "::flag::c::required(${argument}, \"${argument}\", site)")
    elseif(parameter MATCHES "^FLAG_(Side|Uplo|Trans|Conj|Diag) ")
      set(parameter "const ::flag::c::${CMAKE_MATCH_1}Option& ${argument}")
      set(argument "{{${argument}, site}}")
    endif()
    string(APPEND parameters ", [[maybe_unused]] ${parameter}")
    string(APPEND arguments ", ${argument}")
  endforeach()
  string(REPLACE FLAG_Flame_ FLA_ routine ${name})
  string(CONCAT text "#define ${name}_ROUTINE \"${routine}\"\n#define ${name}_RESULT ${${name}_result}\n"
         "#define ${name}_DECLARED ${declared}\n#define ${name}_PARAMETERS ${parameters}\n"
         "#define ${name}_ARGUMENTS ${arguments}\n#define ${name}_OPERANDS ${operands}\n\n")
  set(${result} ${text} PARENT_SCOPE)
endfunction()

# Sets `result` to the macro FLASH_X, which runs FLAG_X in the queue. The blocks of its operand A become the tiles.
function(flag_flash_macro result name)
  list(TRANSFORM FLAG_${name}_parameters REPLACE "^.* " "" OUTPUT_VARIABLE parameters)
  list(TRANSFORM FLAG_${name}_parameters REPLACE "^FLAG_(In|Out) A$" "FLASH_QUEUED(A)" OUTPUT_VARIABLE arguments)
  list(TRANSFORM arguments REPLACE "^FLAG_In (.+)$" "FLASH_IN(\\1)")
  list(TRANSFORM arguments REPLACE "^FLAG_Out (.+)$" "FLASH_OUT(\\1)")
  list(TRANSFORM arguments REPLACE "^.* " "")
  list(JOIN parameters ", " parameters)
  list(JOIN arguments ", " arguments)
  set(${result} "#define FLASH_${name}(${parameters}) FLASH_TASKS(FLAG_${name}(${arguments}))\n" PARENT_SCOPE)
endfunction()

# Sets `result` to the macro FLA_X for FLAG_X or FLAG_Flame_X, which converts the result to libflame's convention.
function(flag_flame_macro result name flame_name)
  if(${name}_result STREQUAL FLAG_Error)
    set(${result} "#define ${flame_name}(...) flame_result(${name}(__VA_ARGS__))\n" PARENT_SCOPE)
  elseif(${name}_result STREQUAL FLAG_Dim)
    set(${result} "#define ${flame_name}(...) ((dim_t)${name}(__VA_ARGS__))\n" PARENT_SCOPE)
  else()
    set(${result} "#define ${flame_name} ${name}\n" PARENT_SCOPE)
  endif()
endfunction()

# Writes the three headers. It needs the target flamegpu.
function(flag_generate_c_api)
  set(api ${PROJECT_SOURCE_DIR}/flamegpu/api)
  set(flame ${PROJECT_SOURCE_DIR}/compat/flame)
  file(GLOB parts CONFIGURE_DEPENDS ${api}/c/*.h)
  flag_read_functions(public ${PROJECT_SOURCE_DIR}/flamegpu/FLAG.h ${parts})
  list(REMOVE_ITEM public FLAG_Called_from)
  flag_read_functions(own_meaning ${flame}/FLAME_functions.h)
  flag_read_functions(hierarchical ${flame}/FLASH_functions.h)
  flag_read_constants(options ${api}/types.h ${api}/c/factorizations.h)

  flag_call_macros(text ${public})
  flag_write_header(flamegpu/api/call_macros.h
                    "#define FLAG_HERE(call) (FLAG_Called_from(__FILE__, __LINE__), call)\n\n${text}")

  # The levels of error checking are 0, 1 and 2, which are more likely to be plain mistakes.
  list(TRANSFORM options REPLACE "^.+$" "{\\0, \"\\0\"}" OUTPUT_VARIABLE names)
  list(FILTER names EXCLUDE REGEX CHECKING)
  list(JOIN names ", " names)
  set(text "#define FLAG_OPTION_NAMES ${names}\n\n")
  foreach(name ${public} ${own_meaning} ${hierarchical})
    flag_signature(lines ${name})
    string(APPEND text "${lines}")
  endforeach()
  flag_write_header(flamegpu/c/signatures.hpp "// NOLINTBEGIN\n${text}// NOLINTEND\n")

  # FLAME/C has every function of these headers, and every constant but those for low-bit products.
  flag_read_functions(shared ${api}/c/objects.h ${api}/c/partition.h ${api}/c/elementwise.h ${api}/c/factorizations.h)
  flag_read_functions(blas ${api}/c/blas.h)
  flag_read_constants(constants ${api}/c/objects.h)
  list(FILTER options EXCLUDE REGEX "^FLAG_(HALF|BFLOAT16|QUANTIZED)$|ZERO_POINTS")
  list(TRANSFORM blas REPLACE "^FLAG_(.+)$" "#define FLA_\\1_external FLA_\\1\n" OUTPUT_VARIABLE external)
  list(APPEND constants ${options})
  list(TRANSFORM constants REPLACE "^FLAG_(.+)$" "#define FLA_\\1 FLAG_\\1\n")
  flag_call_macros(text ${own_meaning} ${hierarchical})
  string(APPEND text ${constants} ${external})
  # In libflame these call LAPACK.
  foreach(name Chol LU_piv Trinv Ttmm)
    string(APPEND text "#define FLA_${name}_blk_external FLA_${name}\n#define FLA_${name}_unb_external FLA_${name}\n")
  endforeach()
  # For a FLASH object, the FLA_ query counts blocks and the FLASH_ query counts elements.
  foreach(name length width min_dim max_dim vector_dim row_offset col_offset)
    string(APPEND text "#define FLA_Obj_${name}(...) ((dim_t)FLAG_Obj_${name}(flash_shape(__VA_ARGS__)))\n")
    string(APPEND text "#define FLASH_Obj_scalar_${name}(H) FLA_Obj_${name}(flash_flat(H))\n")
    list(REMOVE_ITEM shared FLAG_Obj_${name})
  endforeach()
  # A macro in FLAME.h or FLASH.h takes precedence over FLAG_Flame_X, and that over FLAG_X.
  flag_match_in_headers(defined "#define FLA_[A-Za-z0-9_]+" ${flame}/FLAME.h ${flame}/FLASH.h)
  foreach(name ${own_meaning} ${shared} ${blas})
    string(REGEX REPLACE "^FLAG_(Flame_)?" FLA_ flame_name ${name})
    if(NOT "#define ${flame_name}" IN_LIST defined)
      list(APPEND defined "#define ${flame_name}")
      flag_flame_macro(line ${name} ${flame_name})
      string(APPEND text "${line}")
    endif()
  endforeach()
  foreach(name Axpy Axpyt Copy Copyt Copyr Scal Scalr Gemv Trsv Gemm Symm Hemm Syrk Herk Syr2k Her2k Trmm Trsm Chol
               Chol_solve LU_nopiv LU_nopiv_solve LU_piv LU_piv_solve Apply_pivots Trinv Ttmm SPDinv)
    flag_flash_macro(line ${name})
    string(APPEND text "${line}")
  endforeach()
  flag_write_header(compat/flame/FLAME_names.h "${text}")
endfunction()
