// The same mistakes in C++, and those that only C++ allows.
#include <sstream>

#include "api/api.hpp"

using namespace test;
using flag::Matrix, flag::View, flag::left, flag::forward;

namespace {

// It leaves out the transposition of A10, which shows once that is not square.
void faulty_variant(View A, flag::Plan plan) {
  for (auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    flag::gemm(-1, A20, A10, 1, A21);
  }
}

}  // namespace

Test(misuse_in_cpp, sizes_types_and_devices) {
  in_cpp([](Trial& t) {
    const Dense c = t.matrix(3, 5);
    const Matrix A = zeros(t, 3, 4), B = zeros(t, 4, 5), C = to_device(t, c), x = zeros(t, 3, 1);
    const Matrix S(flag::Type::float32, 4, 5), far(t.type, 4, 5, elsewhere(t));
    constexpr FLAG_Error size = FLAG_ERROR_SIZE;
    THROWN_BY(gemm(1, adjoint(A), B, 0, C)).is(size, "gemm", {"A is 4 x 3 after transposition, B is 4 x 5"});
    THROWN_BY(chol(lower(C))).is(size, "chol", {"A is 3 x 5", "square"});
    THROWN_BY(trsm(left, 1, lower(B.block(0, 0, 4, 4)), C)).is(size, "trsm", {"A is 4 x 4, B is 3 x 5"});
    THROWN_BY(gemv(1, A, x, 0, C.block(0, 0, 3, 1))).is(size, "gemv", {"A is 3 x 4, x is 3 x 1"});
    THROWN_BY(C.block(1, 1, 3, 1)).is(size, "block", {"3 x 1 block at (1, 1)", "3 x 5"});
    THROWN_BY(value_of(x)).is(size, "value_of", {"alpha is 3 x 1"});
    THROWN_BY(gemm(1, A, S, 0, C)).is(FLAG_ERROR_TYPE, "gemm", {"A (3 x 4) is double", "B (4 x 5)", "float"});
    THROWN_BY(flag::scal(Number(1, 2), C)).is(FLAG_ERROR_TYPE, "scal", {"alpha is 1+2i", "B (3 x 5)"});
    THROWN_BY(gemm(1, A, far, 0, C)).is(FLAG_ERROR_DEVICE, "gemm", {"A (3 x 4) is on", "B (4 x 5) is on mock"});
    THROWN_BY(Matrix(t.type, 2, -2).release()).is(FLAG_ERROR_ARGUMENT, "Matrix", {"2 x -2"});
    require_equal(to_host(C), c);
  });
}

Test(misuse_in_cpp, a_triangle_that_is_missing_or_out_of_place) {
  in_cpp([](Trial& t) {
    const Matrix A = zeros(t, 3, 3), B = zeros(t, 3, 3), C = zeros(t, 3, 3);
    constexpr FLAG_Error argument = FLAG_ERROR_ARGUMENT;
    THROWN_BY(chol(A)).is(argument, "chol", {"A (3 x 3) must name its triangle"});
    THROWN_BY(chol(unit(lower(A)))).is(argument, "chol", {"A (3 x 3) cannot have a unit diagonal"});
    THROWN_BY(chol(reverse(lower(A)))).is(argument, "chol", {"A (3 x 3) is a reversed view"});
    THROWN_BY(trsm(left, 1, A, B)).is(argument, "trsm", {"A (3 x 3) must name its triangle"});
    THROWN_BY(herk(1, A, 1, C)).is(argument, "herk", {"C (3 x 3) must name its triangle"});
    THROWN_BY(gemm(1, lower(A), B, 0, C)).is(argument, "gemm", {"A (3 x 3) names a triangle"});
    THROWN_BY(copy(lower(A), upper(B))).is(argument, "copy", {"B (3 x 3)", "A (3 x 3) leaves out"});
    THROWN_BY(triangularize(A)).is(argument, "triangularize", {"A (3 x 3) must name its triangle"});
  });
}

Test(misuse_in_cpp, a_sweep_that_cannot_end) {
  in_cpp([](Trial& t) {
    const Matrix A = zeros(t, 4, 4), B = zeros(t, 5, 2);
    THROWN_BY(sweep(diagonal(A), forward, 0)).is(FLAG_ERROR_ARGUMENT, "sweep", {"block size is 0", "(4 x 4)"});
    THROWN_BY(sweep(rows(B), flag::backward, -8)).is(FLAG_ERROR_ARGUMENT, "sweep", {"is -8", "(5 x 2)"});
    THROWN_BY(sweep(diagonal(A), rows(B), forward, 2)).is(FLAG_ERROR_SIZE, "sweep", {"(4 x 4) has 4", "(5 x 2) has 5"});
  });
}

Test(misuse_in_cpp, constants_and_views_that_outlive_their_matrix) {
  in_cpp([](Trial& t) {
    const View stale = lower(zeros(t, 3, 3));
    const Matrix successor = zeros(t, 3, 3);
    THROWN_BY(chol(stale)).is(FLAG_ERROR_OBJECT, "chol", {"A (3 x 3) has already been freed"});
    THROWN_BY(copy_of(stale)).is(FLAG_ERROR_OBJECT, "copy_of", {"(3 x 3) has already been freed"});
    THROWN_BY(sweep(rows(stale), forward, 1)).is(FLAG_ERROR_OBJECT, "sweep", {"(3 x 3) has already been freed"});
    THROWN_BY(copy(Matrix(), successor)).is(FLAG_ERROR_OBJECT, "copy", {"A is not an object"});
    THROWN_BY(flag::scal(2, FLAG_ONE)).is(FLAG_ERROR_CONSTANT, "scal", {"B (1 x 1) is a constant"});
    // An operator cannot learn its caller's line.
    std::ostringstream out;
    require(THROWN_BY(out << stale).message == "operator<<: the view (3 x 3) has already been freed");
  });
}

// One block is cut from the owner, and the other from the owner or from a buffer attached over the same memory.
Test(misuse_in_cpp, overlap_is_an_error_exactly_where_an_element_is_shared) {
  const auto body = [](Trial& t) {
    const Matrix memory = zeros(t, 64, 1);
    const Dim ld = t.between("ld", 6, 8), other_ld = t.between("other_ld", 6, 8), shift = t.between("shift", 0, 9);
    const Matrix first = Matrix::attach(t.type, 6, 6, memory.data(), 1, ld, t.device);
    const Matrix second = Matrix::attach(t.type, 6, 6, memory.block(shift, 0, 1, 1).data(), other_ld, 1, t.device);
    const View other = t.both("attached") ? View(second) : t.either("transposed") ? transpose(first) : View(first);
    const Dim m = t.between("m", 0, 3), n = t.between("n", 0, 3);
    const View A = first.block(t.between("i", 0, 3), t.between("j", 0, 3), m, n);
    const View B = other.block(t.between("i", 0, 3), t.between("j", 0, 3), m, n);
    bool shared = false;
    for (Dim a = 0; a < m * n; ++a) {
      for (Dim b = 0; b < m * n; ++b)
        shared |= A.block(a % m, a / m, 1, 1).data() == B.block(b % m, b / m, 1, 1).data();
    }
    if (!shared) return flag::axpy(1, A, B);
    THROWN_BY(flag::axpy(1, A, B)).is(FLAG_ERROR_OVERLAP, "axpy", {"the output B (", "overlaps A ("});
  };
  in_cpp(body, Trials().of_double().rounds(400));
}

Test(misuse_in_cpp, a_fault_inside_a_variant_names_the_outermost_caller_first) {
  flag::register_variant("chol", {"faulty", faulty_variant});
  in_c([](Trial& t) {
    const Matrix A = to_device(t, identity(8));
    const std::initializer_list<std::string_view> parts{"misuse_cpp.cpp:14: gemm: ", "A is 2 x 0, B is 2 x 0"};
    THROWN_BY(chol(lower(A), "var3:4/faulty:2")).is(FLAG_ERROR_SIZE, "chol", parts);
    handled(FLAG_Chol_with_plan(FLAG_LOWER_TRIANGULAR, A, "var3:4/faulty:2"))
        .is(FLAG_ERROR_SIZE, "FLAG_Chol_with_plan", parts);
    require_usable(t);
  });
}
