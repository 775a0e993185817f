/* Thin QR with an explicit Q. Part of FLAG.h. */
#pragma once

/* A = Q R, where A has at least as many rows as columns. Q overwrites A, and the square R gets zeros below its
 * diagonal. It fails at the first element of that diagonal that is 0 or NaN. */
FLAG_API FLAG_Error FLAG_QR_GS(FLAG_Out A, FLAG_Out R);
FLAG_API FLAG_Error FLAG_QR_GS_with_plan(FLAG_Out A, FLAG_Out R, const char* plan);
