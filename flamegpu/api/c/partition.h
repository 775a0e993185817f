/* FLAME/C's calls that cut objects into views. Part of FLAG.h.
 *
 * They touch no elements. A wrong quadrant or side, or parts that are not neighbours, give FLAG_ERROR_PARTITION. */
#pragma once

/* clang-format off */
/* Cuts A into four, so that the named quadrant is mb x nb, or as large as A allows. */
FLAG_API FLAG_Error FLAG_Part_2x2(FLAG_Obj A, FLAG_Obj* ATL, FLAG_Obj* ATR,
                                              FLAG_Obj* ABL, FLAG_Obj* ABR,
                                  FLAG_Dim mb, FLAG_Dim nb, FLAG_Quadrant quadrant);
/* Takes an mb x nb block A11 out of the named quadrant. The block must fit, and must not be empty. */
FLAG_API FLAG_Error FLAG_Repart_2x2_to_3x3(FLAG_Obj ATL, FLAG_Obj ATR, FLAG_Obj* A00, FLAG_Obj* A01, FLAG_Obj* A02,
                                                                       FLAG_Obj* A10, FLAG_Obj* A11, FLAG_Obj* A12,
                                           FLAG_Obj ABL, FLAG_Obj ABR, FLAG_Obj* A20, FLAG_Obj* A21, FLAG_Obj* A22,
                                           FLAG_Dim mb, FLAG_Dim nb, FLAG_Quadrant quadrant);
/* Adds A11 to the named quadrant, which must be opposite the one that it came from. */
FLAG_API FLAG_Error FLAG_Cont_with_3x3_to_2x2(FLAG_Obj* ATL, FLAG_Obj* ATR, FLAG_Obj A00, FLAG_Obj A01, FLAG_Obj A02,
                                                                            FLAG_Obj A10, FLAG_Obj A11, FLAG_Obj A12,
                                              FLAG_Obj* ABL, FLAG_Obj* ABR, FLAG_Obj A20, FLAG_Obj A21, FLAG_Obj A22,
                                              FLAG_Quadrant quadrant);
/* clang-format on */

/* Cuts A by rows, so that the top or bottom part has mb rows, or as many as A has. */
FLAG_API FLAG_Error FLAG_Part_2x1(FLAG_Obj A, FLAG_Obj* AT, FLAG_Obj* AB, FLAG_Dim mb, FLAG_Side side);
/* Takes the mb rows A1 out of the top or bottom part. */
FLAG_API FLAG_Error FLAG_Repart_2x1_to_3x1(FLAG_Obj AT, FLAG_Obj* A0, FLAG_Obj* A1, FLAG_Obj AB, FLAG_Obj* A2,
                                           FLAG_Dim mb, FLAG_Side side);
/* Adds A1 to the top or bottom part. */
FLAG_API FLAG_Error FLAG_Cont_with_3x1_to_2x1(FLAG_Obj* AT, FLAG_Obj A0, FLAG_Obj A1, FLAG_Obj* AB, FLAG_Obj A2,
                                              FLAG_Side side);

/* Cuts A by columns, so that the left or right part has nb columns, or as many as A has. */
FLAG_API FLAG_Error FLAG_Part_1x2(FLAG_Obj A, FLAG_Obj* AL, FLAG_Obj* AR, FLAG_Dim nb, FLAG_Side side);
/* Takes the nb columns A1 out of the left or right part. */
FLAG_API FLAG_Error FLAG_Repart_1x2_to_1x3(FLAG_Obj AL, FLAG_Obj AR, FLAG_Obj* A0, FLAG_Obj* A1, FLAG_Obj* A2,
                                           FLAG_Dim nb, FLAG_Side side);
/* Adds A1 to the left or right part. */
FLAG_API FLAG_Error FLAG_Cont_with_1x3_to_1x2(FLAG_Obj* AL, FLAG_Obj* AR, FLAG_Obj A0, FLAG_Obj A1, FLAG_Obj A2,
                                              FLAG_Side side);

/* Joins four neighbouring views into one. */
FLAG_API FLAG_Error FLAG_Merge_2x2(FLAG_Obj ATL, FLAG_Obj ATR, FLAG_Obj ABL, FLAG_Obj ABR, FLAG_Obj* A);
/* Joins a view and the one below it. */
FLAG_API FLAG_Error FLAG_Merge_2x1(FLAG_Obj AT, FLAG_Obj AB, FLAG_Obj* A);
/* Joins a view and the one to its right. */
FLAG_API FLAG_Error FLAG_Merge_1x2(FLAG_Obj AL, FLAG_Obj AR, FLAG_Obj* A);
