/* FLAG's C API, which is FLAME/C with the prefix FLAG_. The headers in api/c/ are parts of this one.
 *
 * Unless its comment says otherwise, a call returns FLAG_SUCCESS, a failed factorization's 1-based `info`, or one of
 * the negative FLAG_ERROR_ codes of api/types.h. Every call checks its arguments. An error goes to the error handler
 * first, and the default handler prints the message and ends the program.
 *
 * In the comments, op(A) is A, its transpose, its adjoint or its conjugate, as `trans` says. */
#ifndef FLAMEGPU_FLAG_H
#define FLAMEGPU_FLAG_H

#include <flamegpu/api/annotation.h>
#include <flamegpu/api/types.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both are FLAG_Obj. A call reads the elements of a FLAG_In parameter, and may write those of a FLAG_Out parameter. */
typedef FLAG_Obj FLAG_In;
typedef FLAG_Obj FLAG_Out;

#include <flamegpu/api/c/batch.h>
#include <flamegpu/api/c/blas.h>
#include <flamegpu/api/c/blocks.h>
#include <flamegpu/api/c/devices.h>
#include <flamegpu/api/c/elementwise.h>
#include <flamegpu/api/c/factorizations.h>
#include <flamegpu/api/c/gram_schmidt.h>
#include <flamegpu/api/c/objects.h>
#include <flamegpu/api/c/partition.h>
#include <flamegpu/api/c/pivoting.h>
#include <flamegpu/api/c/plans.h>
#include <flamegpu/api/c/quantized.h>
#include <flamegpu/api/c/rank_revealing.h>
#include <flamegpu/api/c/solve.h>
#include <flamegpu/api/c/test_matrices.h>
#include <flamegpu/api/c/two_sided.h>

/* ---- Starting and stopping ---- */

/* Starts the default back end. Most other calls fail with FLAG_ERROR_STATE until it has been called. */
FLAG_API FLAG_Error FLAG_Init(void);
/* Waits for the devices, and releases the calling thread's queues and the devices' unused memory. */
FLAG_API FLAG_Error FLAG_Finalize(void);
/* Whether FLAG_Init has been called, and FLAG_Finalize has not been called since. */
FLAG_API FLAG_Bool FLAG_Initialized(void);
/* FLAG_Init for a library inside a larger program. `result` tells whether this call was the first. */
FLAG_API FLAG_Error FLAG_Init_safe(FLAG_Bool* result);
/* Calls FLAG_Finalize if `result`, which came from FLAG_Init_safe, is true. */
FLAG_API FLAG_Error FLAG_Finalize_safe(FLAG_Bool result);
/* The time in seconds from an arbitrary start. It does not wait for the device. */
FLAG_API double FLAG_Clock(void);

/* ---- Errors ---- */

/* Receives each error's code and message. If it returns, the call that failed returns the code. */
typedef void (*FLAG_Error_handler)(FLAG_Error code, const char* message);
/* Installs a handler, or the default one if it is null. Returns the previous handler. */
FLAG_API FLAG_Error_handler FLAG_Set_error_handler(FLAG_Error_handler handler);
/* libflame's level of error checking. It is only stored: FLAG makes its checks at every level. */
FLAG_API unsigned FLAG_Check_error_level(void);
/* Sets that level, and returns the previous one. */
FLAG_API unsigned FLAG_Check_error_level_set(unsigned level);
/* While the counter is on, FLAG_Finalize prints how many objects were created and not freed since it was turned on.
 * Returns the previous setting. */
FLAG_API FLAG_Bool FLAG_Memory_leak_counter_set(FLAG_Bool on);
/* Prints "file:line: message" to standard error. */
FLAG_API void FLAG_Print_message(const char* message, const char* file, int line);
/* Flushes all files, and aborts the program. */
FLAG_API void FLAG_Abort(void);

/* ---- Scopes ---- */

/* Opens a scope. Inside it, calls return 0 and never wait for the device. */
FLAG_API FLAG_Error FLAG_Begin(void);
/* Closes the innermost scope, or fails if none is open. Closing the outermost one returns the `info` of the
 * factorizations in it. */
FLAG_API FLAG_Error FLAG_End(void);

/* Gives the next call its caller's file and line, for its error messages. Each function has a macro of its own name
 * that calls this. Define FLAG_NO_CALL_MACROS before including this header to do without the macros. */
FLAG_API void FLAG_Called_from(const char* file, int line);

#ifdef __cplusplus
}
#endif

#include <flamegpu/api/call_macros.h>

#endif
