/* libflame's computing calls on flat objects. FLAME.h includes this. */
#ifndef FLAMEGPU_COMPAT_FLAME_ROUTINES_H
#define FLAMEGPU_COMPAT_FLAME_ROUTINES_H

/* ---- Utilities ---- */

#define FLA_Sqrt(...) flame_success_or_failure(FLAME_HERE(FLAG_Flame_Sqrt(__VA_ARGS__)))
#define FLA_Max_elemwise_diff(...) FLAME_HERE(FLAG_Flame_Max_elemwise_diff(__VA_ARGS__))
#define FLA_Set(...) flame_result(FLAG_Set(__VA_ARGS__))
#define FLA_Setr(...) flame_result(FLAG_Setr(__VA_ARGS__))
#define FLA_Set_diag(...) flame_result(FLAG_Set_diag(__VA_ARGS__))
#define FLA_Set_to_identity(...) flame_result(FLAG_Set_to_identity(__VA_ARGS__))
#define FLA_Set_diagonal_vector(...) flame_result(FLAG_Set_diagonal_vector(__VA_ARGS__))
#define FLA_Set_diagonal_matrix(...) flame_result(FLAG_Set_diagonal_matrix(__VA_ARGS__))
#define FLA_Add_to_diag(...) flame_result(FLAG_Add_to_diag(__VA_ARGS__))
#define FLA_Shift_diag(...) flame_result(FLAG_Shift_diag(__VA_ARGS__))
#define FLA_Scale_diag(...) flame_result(FLAG_Scale_diag(__VA_ARGS__))
#define FLA_Apply_diag_matrix(...) flame_result(FLAG_Apply_diag_matrix(__VA_ARGS__))
#define FLA_Absolute_value(...) flame_result(FLAG_Absolute_value(__VA_ARGS__))
#define FLA_Absolute_square(...) flame_result(FLAG_Absolute_square(__VA_ARGS__))
#define FLA_Conjugate(...) flame_result(FLAG_Conjugate(__VA_ARGS__))
#define FLA_Conjugate_r(...) flame_result(FLAG_Conjugate_r(__VA_ARGS__))
#define FLA_Transpose(...) flame_result(FLAG_Transpose(__VA_ARGS__))
#define FLA_Invert(...) flame_result(FLAG_Invert(__VA_ARGS__))
#define FLA_Negate(...) flame_result(FLAG_Negate(__VA_ARGS__))
#define FLA_Mult_add(...) flame_result(FLAG_Mult_add(__VA_ARGS__))
#define FLA_Scal_elemwise(...) flame_result(FLAG_Scal_elemwise(__VA_ARGS__))
#define FLA_Inv_scal_elemwise(...) flame_result(FLAG_Inv_scal_elemwise(__VA_ARGS__))
#define FLA_Max_abs_value(...) FLAME_OWN(Max_abs_value, __VA_ARGS__)
#define FLA_Norm1(...) FLAME_OWN(Norm1, __VA_ARGS__)
#define FLA_Norm_inf(...) FLAME_OWN(Norm_inf, __VA_ARGS__)
#define FLA_Norm_frob(...) flame_result(FLAG_Norm_frob(__VA_ARGS__))
#define FLA_Random_matrix(...) FLAME_OWN(Random_matrix, __VA_ARGS__)
#define FLA_Random_symm_matrix(...) FLAME_OWN(Random_symm_matrix, __VA_ARGS__)
#define FLA_Random_herm_matrix(...) FLAME_OWN(Random_herm_matrix, __VA_ARGS__)
#define FLA_Random_spd_matrix(...) FLAME_OWN(Random_spd_matrix, __VA_ARGS__)
#define FLA_Random_tri_matrix(...) FLAME_OWN(Random_tri_matrix, __VA_ARGS__)
#define FLA_Random_unitary_matrix(...) FLAME_OWN(Random_unitary_matrix, __VA_ARGS__)
#define FLA_Symmetrize(...) flame_result(FLAG_Symmetrize(__VA_ARGS__))
#define FLA_Hermitianize(...) flame_result(FLAG_Hermitianize(__VA_ARGS__))
#define FLA_Triangularize(...) flame_result(FLAG_Triangularize(__VA_ARGS__))

/* ---- Levels 1, 2 and 3 ---- */

#define FLA_Amax(...) flame_result(FLAG_Amax(__VA_ARGS__))
#define FLA_Asum(...) FLAME_OWN(Asum, __VA_ARGS__)
#define FLA_Nrm2(...) flame_result(FLAG_Nrm2(__VA_ARGS__))
#define FLA_Axpy(...) flame_result(FLAG_Axpy(__VA_ARGS__))
#define FLA_Axpyt(...) flame_result(FLAG_Axpyt(__VA_ARGS__))
#define FLA_Axpyrt(...) flame_result(FLAG_Axpyrt(__VA_ARGS__))
#define FLA_Axpys(...) flame_result(FLAG_Axpys(__VA_ARGS__))
#define FLA_Copy(...) flame_result(FLAG_Copy(__VA_ARGS__))
#define FLA_Copyt(...) flame_result(FLAG_Copyt(__VA_ARGS__))
#define FLA_Copyr(...) flame_result(FLAG_Copyr(__VA_ARGS__))
#define FLA_Copyrt(...) flame_result(FLAG_Copyrt(__VA_ARGS__))
#define FLA_Dot(...) flame_result(FLAG_Dot(__VA_ARGS__))
#define FLA_Dotc(...) flame_result(FLAG_Dotc(__VA_ARGS__))
#define FLA_Dots(...) flame_result(FLAG_Dots(__VA_ARGS__))
#define FLA_Dotcs(...) flame_result(FLAG_Dotcs(__VA_ARGS__))
#define FLA_Dot2s(...) flame_result(FLAG_Dot2s(__VA_ARGS__))
#define FLA_Dot2cs(...) flame_result(FLAG_Dot2cs(__VA_ARGS__))
#define FLA_Scal(...) flame_result(FLAG_Scal(__VA_ARGS__))
#define FLA_Scalc(...) flame_result(FLAG_Scalc(__VA_ARGS__))
#define FLA_Scalr(...) flame_result(FLAG_Scalr(__VA_ARGS__))
#define FLA_Inv_scal(...) FLA_Inv_scalc(FLA_NO_CONJUGATE, __VA_ARGS__)
#define FLA_Inv_scalc(...) FLAME_OWN(Inv_scalc, __VA_ARGS__)
#define FLA_Swap(...) flame_result(FLAG_Swap(__VA_ARGS__))
#define FLA_Swapt(...) flame_result(FLAG_Swapt(__VA_ARGS__))
#define FLA_Gemv(...) flame_result(FLAG_Gemv(__VA_ARGS__))
#define FLA_Gemvc(...) flame_result(FLAG_Gemvc(__VA_ARGS__))
#define FLA_Ger(...) flame_result(FLAG_Ger(__VA_ARGS__))
#define FLA_Gerc(...) flame_result(FLAG_Gerc(__VA_ARGS__))
#define FLA_Symv(...) flame_result(FLAG_Symv(__VA_ARGS__))
#define FLA_Hemv(...) flame_result(FLAG_Hemv(__VA_ARGS__))
#define FLA_Hemvc(...) flame_result(FLAG_Hemvc(__VA_ARGS__))
#define FLA_Syr(...) flame_result(FLAG_Syr(__VA_ARGS__))
#define FLA_Syr2(...) flame_result(FLAG_Syr2(__VA_ARGS__))
#define FLA_Her(...) flame_result(FLAG_Her(__VA_ARGS__))
#define FLA_Herc(...) flame_result(FLAG_Herc(__VA_ARGS__))
#define FLA_Her2(...) flame_result(FLAG_Her2(__VA_ARGS__))
#define FLA_Her2c(...) flame_result(FLAG_Her2c(__VA_ARGS__))
#define FLA_Trmv(...) flame_result(FLAG_Trmv(__VA_ARGS__))
#define FLA_Trmvsx(...) flame_result(FLAG_Trmvsx(__VA_ARGS__))
#define FLA_Trsv(...) flame_result(FLAG_Trsv(__VA_ARGS__))
#define FLA_Trsvsx(...) flame_result(FLAG_Trsvsx(__VA_ARGS__))
#define FLA_Gemm(...) flame_result(FLAG_Gemm(__VA_ARGS__))
#define FLA_Symm(...) flame_result(FLAG_Symm(__VA_ARGS__))
#define FLA_Hemm(...) flame_result(FLAG_Hemm(__VA_ARGS__))
#define FLA_Syrk(...) flame_result(FLAG_Syrk(__VA_ARGS__))
#define FLA_Herk(...) flame_result(FLAG_Herk(__VA_ARGS__))
#define FLA_Syr2k(...) flame_result(FLAG_Syr2k(__VA_ARGS__))
#define FLA_Her2k(...) flame_result(FLAG_Her2k(__VA_ARGS__))
#define FLA_Trmm(...) flame_result(FLAG_Trmm(__VA_ARGS__))
#define FLA_Trmmsx(...) flame_result(FLAG_Trmmsx(__VA_ARGS__))
#define FLA_Trsm(...) flame_result(FLAG_Trsm(__VA_ARGS__))
#define FLA_Trsmsx(...) flame_result(FLAG_Trsmsx(__VA_ARGS__))

#define FLA_Amax_external FLA_Amax
#define FLA_Asum_external FLA_Asum
#define FLA_Nrm2_external FLA_Nrm2
#define FLA_Axpy_external FLA_Axpy
#define FLA_Axpyt_external FLA_Axpyt
#define FLA_Axpyrt_external FLA_Axpyrt
#define FLA_Axpys_external FLA_Axpys
#define FLA_Copy_external FLA_Copy
#define FLA_Copyt_external FLA_Copyt
#define FLA_Copyr_external FLA_Copyr
#define FLA_Copyrt_external FLA_Copyrt
#define FLA_Dot_external FLA_Dot
#define FLA_Dotc_external FLA_Dotc
#define FLA_Dots_external FLA_Dots
#define FLA_Dotcs_external FLA_Dotcs
#define FLA_Dot2s_external FLA_Dot2s
#define FLA_Dot2cs_external FLA_Dot2cs
#define FLA_Scal_external FLA_Scal
#define FLA_Scalc_external FLA_Scalc
#define FLA_Scalr_external FLA_Scalr
#define FLA_Inv_scal_external FLA_Inv_scal
#define FLA_Inv_scalc_external FLA_Inv_scalc
#define FLA_Swap_external FLA_Swap
#define FLA_Swapt_external FLA_Swapt
#define FLA_Gemv_external FLA_Gemv
#define FLA_Gemvc_external FLA_Gemvc
#define FLA_Ger_external FLA_Ger
#define FLA_Gerc_external FLA_Gerc
#define FLA_Symv_external FLA_Symv
#define FLA_Hemv_external FLA_Hemv
#define FLA_Hemvc_external FLA_Hemvc
#define FLA_Syr_external FLA_Syr
#define FLA_Syr2_external FLA_Syr2
#define FLA_Her_external FLA_Her
#define FLA_Herc_external FLA_Herc
#define FLA_Her2_external FLA_Her2
#define FLA_Her2c_external FLA_Her2c
#define FLA_Trmv_external FLA_Trmv
#define FLA_Trmvsx_external FLA_Trmvsx
#define FLA_Trsv_external FLA_Trsv
#define FLA_Trsvsx_external FLA_Trsvsx
#define FLA_Gemm_external FLA_Gemm
#define FLA_Symm_external FLA_Symm
#define FLA_Hemm_external FLA_Hemm
#define FLA_Syrk_external FLA_Syrk
#define FLA_Herk_external FLA_Herk
#define FLA_Syr2k_external FLA_Syr2k
#define FLA_Her2k_external FLA_Her2k
#define FLA_Trmm_external FLA_Trmm
#define FLA_Trmmsx_external FLA_Trmmsx
#define FLA_Trsm_external FLA_Trsm
#define FLA_Trsmsx_external FLA_Trsmsx

/* ---- Factorizations ---- */

#define FLA_Chol(...) flame_result(FLAG_Chol(__VA_ARGS__))
#define FLA_Chol_solve(...) flame_result(FLAG_Chol_solve(__VA_ARGS__))
#define FLA_LU_nopiv(...) flame_result(FLAG_LU_nopiv(__VA_ARGS__))
#define FLA_LU_nopiv_solve(...) flame_result(FLAG_LU_nopiv_solve(__VA_ARGS__))
#define FLA_LU_piv(...) flame_result(FLAG_LU_piv(__VA_ARGS__))
#define FLA_LU_piv_solve(...) flame_result(FLAG_LU_piv_solve(__VA_ARGS__))
#define FLA_Apply_pivots(...) flame_result(FLAG_Apply_pivots(__VA_ARGS__))
#define FLA_Shift_pivots_to(...) flame_result(FLAG_Shift_pivots_to(__VA_ARGS__))
#define FLA_Form_perm_matrix(...) flame_result(FLAG_Form_perm_matrix(__VA_ARGS__))
#define FLA_Trinv(...) flame_result(FLAG_Trinv(__VA_ARGS__))
#define FLA_Ttmm(...) flame_result(FLAG_Ttmm(__VA_ARGS__))
#define FLA_SPDinv(...) flame_result(FLAG_SPDinv(__VA_ARGS__))
#define FLA_QR_UT(...) FLAME_OWN(QR_UT, __VA_ARGS__)
#define FLA_QR_UT_create_T(...) FLAME_OWN(QR_UT_create_T, __VA_ARGS__)
#define FLA_QR_UT_solve(...) flame_result(FLAG_QR_UT_solve(__VA_ARGS__))
#define FLA_QR_UT_form_Q(...) flame_result(FLAG_QR_UT_form_Q(__VA_ARGS__))
#define FLA_QR_UT_recover_tau(...) flame_result(FLAG_QR_UT_recover_tau(__VA_ARGS__))
#define FLA_Househ2_UT(...) FLAME_OWN(Househ2_UT, __VA_ARGS__)
#define FLA_Apply_H2_UT(...) flame_result(FLAG_Apply_H2_UT(__VA_ARGS__))
#define FLA_Accum_T_UT(...) flame_result(FLAG_Accum_T_UT(__VA_ARGS__))
#define FLA_Apply_Q_UT(...) flame_result(FLAG_Apply_Q_UT(__VA_ARGS__))
#define FLA_Apply_Q_UT_create_workspace(...) flame_result(FLAG_Apply_Q_UT_create_workspace(__VA_ARGS__))
#define FLA_Apply_Q_UT_create_workspace_side(...) flame_result(FLAG_Apply_Q_UT_create_workspace_side(__VA_ARGS__))

#define FLA_Chol_blk_external FLA_Chol
#define FLA_Chol_unb_external FLA_Chol
#define FLA_LU_piv_blk_external FLA_LU_piv
#define FLA_LU_piv_unb_external FLA_LU_piv
#define FLA_Trinv_blk_external FLA_Trinv
#define FLA_Trinv_unb_external FLA_Trinv
#define FLA_Ttmm_blk_external FLA_Ttmm
#define FLA_Ttmm_unb_external FLA_Ttmm
#define FLA_SPDinv_blk_external FLA_SPDinv
#define FLA_Apply_pivots_unb_external FLA_Apply_pivots

#endif
