/* One loop on many small matrices at once. Part of FLAG.h.
 *
 * A batch is one object that holds its members side by side. The int vector `info` has an element for each member, and
 * gets its `info`, or -i if its pivot number i (from 1) is out of range. */
#pragma once

/* Makes `member` a view of the member with that index, in a batch of `count`. */
FLAG_API FLAG_Error FLAG_Batch_member(FLAG_Obj batch, FLAG_Dim count, FLAG_Dim index, FLAG_Obj* member);

/* A program's loop on one member of each batch. It returns a negative code after an error. */
typedef FLAG_Error (*FLAG_Member_loop)(const FLAG_Obj* members, void* data);
/* Calls the loop once, with the first members of the `count` batches, and repeats its calls for the other members. So
 * the loop cannot read an element on the host. */
FLAG_API FLAG_Error FLAG_For_each_member(FLAG_Member_loop loop, void* data, int count, const FLAG_Obj* batches,
                                         FLAG_Out info);

/* FLAG_Chol, FLAG_LU_piv and FLAG_QR_UT, on batches. */
FLAG_API FLAG_Error FLAG_Chol_batch(FLAG_Uplo uplo, FLAG_Out A, FLAG_Out info);
FLAG_API FLAG_Error FLAG_LU_piv_batch(FLAG_Out A, FLAG_Out p, FLAG_Out info);
FLAG_API FLAG_Error FLAG_QR_UT_batch(FLAG_Out A, FLAG_Out T, FLAG_Out info);
/* These overwrite each member of B with its solution. A member whose factorization failed gets that `info` again. */
FLAG_API FLAG_Error FLAG_Chol_solve_batch(FLAG_Uplo uplo, FLAG_In A, FLAG_Out B, FLAG_Out info);
FLAG_API FLAG_Error FLAG_LU_piv_solve_batch(FLAG_In A, FLAG_In p, FLAG_Out B, FLAG_Out info);
FLAG_API FLAG_Error FLAG_QR_UT_solve_batch(FLAG_In A, FLAG_In T, FLAG_Out B, FLAG_Out info);
