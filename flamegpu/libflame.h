/* Moving data to and from real libflame objects. Only programs that include this header link libflame.
 * In C++, include it last and in place of FLAME.h, which defines macros such as min and max. */
#ifndef FLAMEGPU_LIBFLAME_H
#define FLAMEGPU_LIBFLAME_H

#include <flamegpu/FLAG.h>

/* FLAME.h has a type named like our namespace. */
#define flag flame_f2c_flag
#include <FLAME.h>
#undef flag

/* The parentheses bypass the call macro, since the macros below have already passed on the caller's file and line. */
static inline FLAG_Error flag_libflame_exchange(const char* routine, FLAG_Bool into_flag, FLAG_Obj ours,
                                                FLA_Obj theirs) {
  /* NOLINTNEXTLINE(readability-redundant-parentheses) */
  return (FLAG_Obj_exchange)(routine, into_flag, ours, FLA_Obj_datatype(theirs), (FLAG_Dim)FLA_Obj_length(theirs),
                             (FLAG_Dim)FLA_Obj_width(theirs), FLA_Obj_buffer_at_view(theirs),
                             (FLAG_Dim)FLA_Obj_row_stride(theirs), (FLAG_Dim)FLA_Obj_col_stride(theirs));
}

/* Copies a libflame object into a FLAG object of the same type and size, and waits for the copy. */
static inline FLAG_Error FLAG_Obj_set(FLA_Obj from, FLAG_Obj to) {
  return flag_libflame_exchange("FLAG_Obj_set", 1, to, from);
}

/* Copies a FLAG object into a libflame object of the same type and size, and waits for the copy. */
static inline FLAG_Error FLAG_Obj_get(FLAG_Obj from, FLA_Obj to) {
  return flag_libflame_exchange("FLAG_Obj_get", 0, from, to);
}

#ifndef FLAG_NO_CALL_MACROS
#define FLAG_Obj_set(...) FLAG_HERE(FLAG_Obj_set(__VA_ARGS__))
#define FLAG_Obj_get(...) FLAG_HERE(FLAG_Obj_get(__VA_ARGS__))
#endif

#endif
