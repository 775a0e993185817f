// Students' mistakes in C. Each message gives the file, line, routine, operand and sizes, and nothing is changed.
#include "api/api.hpp"

#include <csetjmp>
#include <cstring>

using namespace test;

namespace {

constexpr int N = FLAG_NO_TRANSPOSE, T = FLAG_TRANSPOSE, L = FLAG_LOWER_TRIANGULAR, NU = FLAG_NONUNIT_DIAG;

}  // namespace

Test(misuse_in_c, sizes_that_do_not_conform) {
  in_c([](Trial& t) {
    const Dense c = t.matrix(3, 5);
    const flag::Matrix A = zeros(t, 3, 4), B = zeros(t, 6, 5), C = to_device(t, c), S = zeros(t, 4, 4);
    const flag::Matrix x = zeros(t, 3, 1), y = zeros(t, 4, 1), rho = zeros(t, 1, 1);
    const FLAG_Obj one = FLAG_ONE;
    constexpr FLAG_Error size = FLAG_ERROR_SIZE;
    handled(FLAG_Gemm(N, N, one, A, B, FLAG_ZERO, C))
        .is(size, "FLAG_Gemm", {"A is 3 x 4, B is 6 x 5, C is 3 x 5", "the rows of B must match the 4 columns of A"});
    handled(FLAG_Gemm(T, N, one, A, C, one, B)).is(size, "FLAG_Gemm", {"A is 4 x 3 after transposition", "rows of C"});
    handled(FLAG_Chol(L, A)).is(size, "FLAG_Chol", {"A is 3 x 4", "must be square"});
    handled(FLAG_Trsm(FLAG_LEFT, L, N, NU, one, S, C)).is(size, "FLAG_Trsm", {"A is 4 x 4, B is 3 x 5", "rows of B"});
    handled(FLAG_Trmm(FLAG_RIGHT, L, N, NU, one, S, C)).is(size, "FLAG_Trmm", {"B is 3 x 5", "columns of B"});
    handled(FLAG_Herk(L, N, one, A, one, S)).is(size, "FLAG_Herk", {"A is 3 x 4, C is 4 x 4"});
    handled(FLAG_Syrk(L, N, one, A, one, C)).is(size, "FLAG_Syrk", {"A is 3 x 4, C is 3 x 5"});
    handled(FLAG_Gemv(N, one, C, y, one, x)).is(size, "FLAG_Gemv", {"A is 3 x 5, x is 4 x 1, y is 3 x 1"});
    handled(FLAG_Gemv(N, one, A, S, one, x)).is(size, "FLAG_Gemv", {"x is 4 x 4", "a row or a column"});
    handled(FLAG_Ger(one, x, y, C)).is(size, "FLAG_Ger", {"x is 3 x 1", "A is 3 x 5"});
    handled(FLAG_Her(L, one, x, S)).is(size, "FLAG_Her", {"x is 3 x 1, A is 4 x 4"});
    handled(FLAG_Trsv(L, N, NU, S, x)).is(size, "FLAG_Trsv", {"A is 4 x 4, x is 3 x 1"});
    handled(FLAG_Dot(x, y, rho)).is(size, "FLAG_Dot", {"y is 4 x 1"});
    handled(FLAG_Axpy(one, A, C)).is(size, "FLAG_Axpy", {"A is 3 x 4, B is 3 x 5"});
    handled(FLAG_Copy(A, C)).is(size, "FLAG_Copy", {"A is 3 x 4, B is 3 x 5"});
    handled(FLAG_Scal(x, C)).is(size, "FLAG_Scal", {"alpha is 3 x 1", "1 x 1"});
    handled(FLAG_Sqrt(S)).is(size, "FLAG_Sqrt", {"alpha is 4 x 4", "1 x 1"});
    handled(FLAG_Norm1(C, x)).is(size, "FLAG_Norm1", {"3 x 1"});
    handled(FLAG_Symmetrize(L, C)).is(size, "FLAG_Symmetrize", {"A is 3 x 5", "square"});
    handled(FLAG_Random_spd_matrix(L, C)).is(size, "FLAG_Random_spd_matrix", {"A is 3 x 5", "square"});
    handled(FLAG_Solve(FLAG_FULL_MATRIX, S, C, C, nullptr)).is(size, "FLAG_Solve", {"4 x 4", "3 x 5"});
    handled(FLAG_Chol_solve(L, S, zeros(t, 3, 5), C)).is(size, "FLAG_Chol_solve", {"A is 4 x 4, X is 3 x 5"});
    handled(FLAG_Solve_mixed(L, S, y, C, nullptr, nullptr)).is(size, "FLAG_Solve_mixed", {"X is 3 x 5"});
    handled(FLAG_Obj_transfer(A, C)).is(size, "FLAG_Obj_transfer", {"source (3 x 4", "target (3 x 5"});
    handled_without_code(std::isnan(FLAG_Max_elemwise_diff(A, C))).is(size, "FLAG_Max_elemwise_diff", {"B is 3 x 5"});
    require_equal(to_host(C), c);
  });
}

Test(misuse_in_c, mixed_types) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 3, 3), B = zeros(t, 3, 2);
    const flag::Matrix S(flag::Type::float32, 3, 2), I(flag::Type::int32, 3, 3), z(flag::Type::complex128, 1, 1);
    const flag::Matrix Z(flag::Type::complex128, 3, 2), H(flag::Type::complex128, 3, 3);
    FLAG_Obj i;
    FLAG_Obj_create_complex_constant(0, 1, &i);
    constexpr FLAG_Error type = FLAG_ERROR_TYPE;
    handled(FLAG_Gemm(N, N, FLAG_ONE, A, S, FLAG_ONE, B))
        .is(type, "FLAG_Gemm", {"A (3 x 3) is double", "B (3 x 2) must be double, not float"});
    handled(FLAG_Axpy(FLAG_ONE, B, S)).is(type, "FLAG_Axpy", {"A (3 x 2) is double", "not float"});
    handled(FLAG_Obj_transfer(B, S)).is(type, "FLAG_Obj_transfer", {"(3 x 2, double)", "(3 x 2, float)"});
    handled(FLAG_Chol(L, I)).is(type, "FLAG_Chol", {"A (3 x 3) is int"});
    handled(FLAG_Scal(z, A)).is(type, "FLAG_Scal", {"alpha (1 x 1) must be double, not double complex"});
    handled(FLAG_Scal(i, A)).is(type, "FLAG_Scal", {"alpha is 0+1i", "A (3 x 3)"});
    handled(FLAG_Herk(L, N, FLAG_ONE, Z, i, H)).is(type, "FLAG_Herk", {"beta is 0+1i", "must be real"});
    handled(FLAG_Set(FLAG_ONE_HALF, I)).is(type, "FLAG_Set", {"0.5", "an int", "A (3 x 3)"});
    handled(FLAG_Norm1(Z, z)).is(type, "FLAG_Norm1", {"must be double, not double complex"});
    FLAG_Obj_free(&i);
  });
}

Test(misuse_in_c, mixed_devices) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 3, 3), B(t.type, 3, 2, elsewhere(t)), alpha(t.type, 1, 1, elsewhere(t));
    const std::string here = "A (3 x 3) is on " + t.device.backend_name();
    handled(FLAG_Trsm(FLAG_LEFT, L, N, NU, FLAG_ONE, A, B))
        .is(FLAG_ERROR_DEVICE, "FLAG_Trsm", {here, "B (3 x 2) is on mock"});
    handled(FLAG_Scal(alpha, A)).is(FLAG_ERROR_DEVICE, "FLAG_Scal", {here, "alpha (1 x 1) is on mock"});
  });
}

Test(misuse_in_c, a_wrong_quadrant_or_block_size) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 6, 6);
    FLAG_Obj TL, TR, BL, BR, a, b, c, d, e, f, g, h, i;
    constexpr FLAG_Error partition = FLAG_ERROR_PARTITION;
    const char* repart = "FLAG_Repart_2x2_to_3x3";
    const char* cont_with = "FLAG_Cont_with_3x3_to_2x2";
    handled(FLAG_Part_2x2(A, &TL, &TR, &BL, &BR, 0, 0, FLAG_TOP))
        .is(partition, "FLAG_Part_2x2", {"FLAG_TOP", "FLAG_TL"});
    handled(FLAG_Part_2x2(A, &TL, &TR, &BL, &BR, -1, 0, FLAG_TL))
        .is(FLAG_ERROR_ARGUMENT, "FLAG_Part_2x2", {"-1 x 0", "A (6 x 6)"});
    FLAG_Part_2x2(A, &TL, &TR, &BL, &BR, 0, 0, FLAG_TL);
    handled(FLAG_Repart_2x2_to_3x3(TL, TR, &a, &b, &c, &d, &e, &f, BL, BR, &g, &h, &i, 2, 2, FLAG_TL))
        .is(partition, repart, {"2 x 2", "ATL (0 x 0)", "FLAG_TL"});
    handled(FLAG_Repart_2x2_to_3x3(TL, TR, &a, &b, &c, &d, &e, &f, BL, BR, &g, &h, &i, 7, 7, FLAG_BR))
        .is(partition, repart, {"7 x 7", "ABR (6 x 6)"});
    handled(FLAG_Repart_2x2_to_3x3(TL, TR, &a, &b, &c, &d, &e, &f, BL, BR, &g, &h, &i, 0, 0, FLAG_BR))
        .is(FLAG_ERROR_ARGUMENT, repart, {"block size is 0 x 0", "ABR (6 x 6)"});
    handled(FLAG_Repart_2x2_to_3x3(TL, BL, &a, &b, &c, &d, &e, &f, TR, BR, &g, &h, &i, 2, 2, FLAG_BR))
        .is(partition, repart, {"not adjacent", "ATR is 6 x 0"});
    handled(FLAG_Repart_2x2_to_3x3(TL, TR, &a, &b, &c, &d, nullptr, &f, BL, BR, &g, &h, &i, 2, 2, FLAG_BR))
        .is(FLAG_ERROR_ARGUMENT, repart, {"A11 is null"});
    FLAG_Repart_2x2_to_3x3(TL, TR, &a, &b, &c, &d, &e, &f, BL, BR, &g, &h, &i, 2, 2, FLAG_BR);
    for (const int quadrant : {FLAG_BR, FLAG_BL, FLAG_TR}) {
      handled(FLAG_Cont_with_3x3_to_2x2(&TL, &TR, a, b, c, d, e, f, &BL, &BR, g, h, i, quadrant))
          .is(partition, cont_with, {"A11 (2 x 2) was taken from FLAG_BR", "must join FLAG_TL"});
    }
    handled(FLAG_Cont_with_3x3_to_2x2(&TL, &TR, a, b, c, d, e, h, &BL, &BR, g, f, i, FLAG_TL))
        .is(partition, cont_with, {"A12 is not adjacent", "A12 is 4 x 2 at (2, 0)"});
    require(FLAG_Obj_length(TL) == 0 && FLAG_Obj_length(BR) == 6);
  });
}

Test(misuse_in_c, a_wrong_side_or_block_size) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 6, 4), other = zeros(t, 6, 4);
    FLAG_Obj P, Q, A0, A1, A2;
    constexpr FLAG_Error partition = FLAG_ERROR_PARTITION, argument = FLAG_ERROR_ARGUMENT;
    const char* repart = "FLAG_Repart_2x1_to_3x1";
    handled(FLAG_Part_2x1(A, &P, &Q, 0, FLAG_LEFT))
        .is(partition, "FLAG_Part_2x1", {"FLAG_LEFT", "FLAG_TOP, FLAG_BOTTOM"});
    FLAG_Part_2x1(A, &P, &Q, 0, FLAG_TOP);
    handled(FLAG_Repart_2x1_to_3x1(P, &A0, &A1, Q, &A2, 2, FLAG_TOP)).is(partition, repart, {"AT (0 x 4)"});
    handled(FLAG_Repart_2x1_to_3x1(P, &A0, &A1, Q, &A2, 2, FLAG_BR)).is(partition, repart, {"FLAG_BR"});
    handled(FLAG_Repart_2x1_to_3x1(P, &A0, &A1, Q, &A2, -3, FLAG_BOTTOM)).is(argument, repart, {"is -3", "AB (6 x 4)"});
    FLAG_Repart_2x1_to_3x1(P, &A0, &A1, Q, &A2, 2, FLAG_BOTTOM);
    handled(FLAG_Cont_with_3x1_to_2x1(&P, A0, A1, &Q, A2, FLAG_BOTTOM))
        .is(partition, "FLAG_Cont_with_3x1_to_2x1", {"A1 (2 x 4)", "must join FLAG_TOP"});
    handled(FLAG_Merge_2x1(A2, A1, &P)).is(partition, "FLAG_Merge_2x1", {"AT is 4 x 4 at (2, 0)"});
    handled(FLAG_Merge_2x1(A1, other.block(2, 0, 4, 4), &P)).is(partition, "FLAG_Merge_2x1", {"another object"});

    repart = "FLAG_Repart_1x2_to_1x3";
    FLAG_Part_1x2(A, &P, &Q, 0, FLAG_RIGHT);
    handled(FLAG_Repart_1x2_to_1x3(P, Q, &A0, &A1, &A2, 2, FLAG_RIGHT)).is(partition, repart, {"AR (6 x 0)"});
    handled(FLAG_Repart_1x2_to_1x3(P, Q, &A0, &A1, &A2, 0, FLAG_LEFT)).is(argument, repart, {"is 0", "AL (6 x 4)"});
    FLAG_Repart_1x2_to_1x3(P, Q, &A0, &A1, &A2, 1, FLAG_LEFT);
    handled(FLAG_Cont_with_1x3_to_1x2(&P, &Q, A0, A1, A2, FLAG_LEFT))
        .is(partition, "FLAG_Cont_with_1x3_to_1x2", {"A1 (6 x 1)", "must join FLAG_RIGHT"});
  });
}

Test(misuse_in_c, an_output_that_overlaps_an_input) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 4, 4), B = zeros(t, 4, 4);
    const FLAG_Obj one = FLAG_ONE, corner = A.block(0, 0, 2, 2), middle = A.block(1, 1, 2, 2);
    constexpr FLAG_Error overlap = FLAG_ERROR_OVERLAP;
    handled(FLAG_Gemm(N, T, one, B, A, one, A)).is(overlap, "FLAG_Gemm", {"output C (4 x 4) overlaps B (4 x 4"});
    handled(FLAG_Trsm(FLAG_LEFT, L, N, NU, one, corner, middle))
        .is(overlap, "FLAG_Trsm", {"B (2 x 2) overlaps A (2 x 2)"});
    handled(FLAG_Herk(L, N, one, A, one, A)).is(overlap, "FLAG_Herk", {"C (4 x 4) overlaps A (4 x 4)"});
    handled(FLAG_Copyt(T, A, A)).is(overlap, "FLAG_Copyt", {"B (4 x 4) overlaps A"});
  });
}

Test(misuse_in_c, writing_to_a_constant) {
  in_c([](Trial& t) {
    const flag::Matrix x = zeros(t, 1, 1);
    const double five = 5;
    FLAG_Obj one = FLAG_ONE;
    constexpr FLAG_Error constant = FLAG_ERROR_CONSTANT;
    handled(FLAG_Set(FLAG_TWO, one)).is(constant, "FLAG_Set", {"A (1 x 1) is a constant"});
    handled(FLAG_Scal(FLAG_TWO, one)).is(constant, "FLAG_Scal", {"A (1 x 1) is a constant"});
    handled(FLAG_Copy(x, one)).is(constant, "FLAG_Copy", {"B (1 x 1) is a constant"});
    handled(FLAG_Dot(x, x, one)).is(constant, "FLAG_Dot", {"(1 x 1) is a constant"});
    handled(FLAG_Sqrt(FLAG_TWO)).is(constant, "FLAG_Sqrt", {"(1 x 1) is a constant"});
    handled(FLAG_Random_matrix(one)).is(constant, "FLAG_Random_matrix", {"A (1 x 1) is a constant"});
    handled(FLAG_Obj_upload(&five, 1, one)).is(constant, "FLAG_Obj_upload", {"A (1 x 1) is a constant"});
    handled(FLAG_Obj_free(&one)).is(constant, "FLAG_Obj_free", {"built-in constant"});
    require(flag::value_of(FLAG_ONE) == 1.0 && flag::value_of(FLAG_TWO) == 2.0);
  });
}

Test(misuse_in_c, freeing_a_view_or_twice_and_use_after_free) {
  in_c([](Trial& t) {
    FLAG_Obj A, AT, AB;
    constexpr FLAG_Error object = FLAG_ERROR_OBJECT;
    FLAG_Obj_create(FLAG_DOUBLE, 4, 4, &A);
    FLAG_Part_2x1(A, &AT, &AB, 4, FLAG_TOP);
    handled(FLAG_Obj_free(&AT)).is(object, "FLAG_Obj_free", {"(4 x 4) is a view"});
    require(FLAG_Obj_free(&A) == FLAG_SUCCESS);
    // It takes the place of the freed one, and must not be mistaken for it.
    const flag::Matrix successor = to_device(t, identity(4));
    handled(FLAG_Obj_free(&A)).is(object, "FLAG_Obj_free", {"(4 x 4) has already been freed"});
    handled(FLAG_Chol(L, AT)).is(object, "FLAG_Chol", {"A (4 x 4) has already been freed"});
    handled(FLAG_Copy(successor, A)).is(object, "FLAG_Copy", {"B (4 x 4) has already been freed"});
    handled(FLAG_Obj_length(AB)).is(object, "FLAG_Obj_length", {"(0 x 4) has already been freed"});
    handled(FLAG_Merge_2x1(AT, AB, &A)).is(object, "FLAG_Merge_2x1", {"AT (4 x 4) has already been freed"});
    handled(FLAG_Obj_show("", A, "%g", "")).is(object, "FLAG_Obj_show", {"freed"});
    handled_without_code(!FLAG_Obj_buffer_at_view(A)).is(object, "FLAG_Obj_buffer_at_view", {"freed"});
    handled_without_code(!FLAG_Obj_is_real(A)).is(object, "FLAG_Obj_is_real", {"freed"});
    require_equal(to_host(successor), identity(4));
  });
}

Test(misuse_in_c, an_object_that_was_never_set) {
  const auto body = [](Trial& t) {
    FLAG_Obj junk;
    std::memset(&junk, t.each<int>("byte", {0, 0x01, 0x7F, 0x80, 0xCD, 0xFF}), sizeof junk);
    FLAG_Obj AT, AB;
    const flag::Matrix A = zeros(t, 3, 3);
    constexpr FLAG_Error object = FLAG_ERROR_OBJECT;
    handled(FLAG_Gemm(T, N, FLAG_ONE, junk, A, FLAG_ONE, A)).is(object, "FLAG_Gemm", {"A is not an object"});
    handled(FLAG_Scal(junk, A)).is(object, "FLAG_Scal", {"alpha is not an object"});
    handled(FLAG_Trsv(L, N, NU, A, junk)).is(object, "FLAG_Trsv", {"x is not an object"});
    handled(FLAG_Sqrt(junk)).is(object, "FLAG_Sqrt", {"alpha is not an object"});
    handled(FLAG_Triangularize(L, NU, junk)).is(object, "FLAG_Triangularize", {"A is not an object"});
    handled(FLAG_Part_2x1(junk, &AT, &AB, 1, FLAG_TOP)).is(object, "FLAG_Part_2x1", {"A is not an object"});
    handled(FLAG_Merge_2x1(A, junk, &AT)).is(object, "FLAG_Merge_2x1", {"AB is not an object"});
    handled(FLAG_Obj_free(&junk)).is(object, "FLAG_Obj_free", {"not an object"});
  };
  in_c(body);
}

Test(misuse_in_c, bad_options_sizes_strides_and_pointers) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 3, 3), B = zeros(t, 3, 2);
    FLAG_Obj X, owner = A;
    double host[9] = {};
    constexpr FLAG_Error argument = FLAG_ERROR_ARGUMENT;
    handled(FLAG_Trsm(L, FLAG_LEFT, N, NU, FLAG_ONE, A, B)).is(argument, "FLAG_Trsm", {"must be one of"});
    handled(FLAG_Trsm(FLAG_LEFT, L, NU, N, FLAG_ONE, A, B)).is(argument, "FLAG_Trsm", {"diag is FLAG_NO_TRANSPOSE"});
    handled(FLAG_Chol('L', A)).is(argument, "FLAG_Chol", {"uplo is 76", "FLAG_LOWER_TRIANGULAR"});
    handled(FLAG_Obj_create(FLAG_DOUBLE, -1, 2, &X)).is(argument, "FLAG_Obj_create", {"-1 x 2"});
    handled(FLAG_Obj_create(3, 2, FLAG_DOUBLE, &X)).is(argument, "FLAG_Obj_create", {"3 is not the datatype"});
    handled(FLAG_Obj_create(FLAG_DOUBLE, 1, 2, nullptr)).is(argument, "FLAG_Obj_create", {"obj is null"});
    handled(FLAG_Obj_upload(host, 2, B)).is(argument, "FLAG_Obj_upload", {"ld is 2", "A (3 x 2)"});
    handled(FLAG_Obj_download(B, nullptr, 3)).is(argument, "FLAG_Obj_download", {"A (3 x 2) is null"});
    handled(FLAG_Obj_attach_buffer(host, 1, 3, &owner)).is(FLAG_ERROR_OBJECT, "FLAG_Obj_attach_buffer", {"(3 x 3)"});

    FLAG_Obj_create_without_buffer(FLAG_DOUBLE, 3, 3, &X);
    handled(FLAG_Obj_attach_buffer(host, 1, 2, &X))
        .is(argument, "FLAG_Obj_attach_buffer", {"strides 1 and 2", "3 x 3"});
    handled(FLAG_Obj_attach_buffer(nullptr, 1, 3, &X)).is(argument, "FLAG_Obj_attach_buffer", {"3 x 3", "null"});
    handled(FLAG_Chol(L, X)).is(FLAG_ERROR_OBJECT, "FLAG_Chol", {"A (3 x 3) has no buffer"});
    FLAG_Obj_free_without_buffer(&X);
  });
}

Test(misuse_in_c, a_call_before_init_or_after_finalize) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 3, 3);
    FLAG_Obj B, C;
    FLAG_Finalize();
    require(!FLAG_Initialized());
    handled(FLAG_Obj_create(FLAG_DOUBLE, 3, 3, &B)).is(FLAG_ERROR_STATE, "FLAG_Obj_create", {"before FLAG_Init"});
    handled(FLAG_Chol(L, A)).is(FLAG_ERROR_STATE, "FLAG_Chol", {"before FLAG_Init"});
    handled(FLAG_Part_1x2(A, &B, &C, 1, FLAG_LEFT)).is(FLAG_ERROR_STATE, "FLAG_Part_1x2", {"before FLAG_Init"});
    handled(FLAG_Finalize()).is(FLAG_ERROR_STATE, "FLAG_Finalize", {"after FLAG_Finalize"});
    FLAG_Init();
    require_usable(t);
  });
}

Test(misuse_in_c, a_call_within_arguments_does_not_hide_the_line) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 3, 3);
    const auto rows = [&] { return FLAG_Obj_length(A); };
    FLAG_Obj B;
    handled(FLAG_Obj_create(FLAG_DOUBLE, rows(), -rows(), &B)).is(FLAG_ERROR_ARGUMENT, "FLAG_Obj_create", {"3 x -3"});
  });
}

Test(misuse_in_c, a_handler_may_jump_out) {
  static std::jmp_buf escape;
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 2, 3);
    const FLAG_Error_handler usual = FLAG_Set_error_handler([](FLAG_Error, const char*) { std::longjmp(escape, 1); });
    if (setjmp(escape) == 0) {
      FLAG_Chol(L, A);
      require(false, "the call returned");
    }
    FLAG_Set_error_handler(usual);
    require_usable(t);
  });
}

Test(misuse_in_c, the_default_handler_prints_and_exits) {
  const Outcome outcome = run({built("test/bin/forgets_init")});
  cr_expect(outcome.status == 1 && outcome.out == "before\n");
  cr_expect(contains(outcome.err, "forgets_init.c:9: FLAG_Obj_create: called before FLAG_Init"), "%s",
            outcome.err.c_str());
}
