// Host pointers to objects on a device, which the C calls keep current.
#include "api/api.hpp"

#include <flamegpu/api/annotation.hpp>

extern "C" {
#include <compat/flame/FLASH_functions.h>
}

#include <sys/mman.h>

#include <array>
#include <cmath>

using namespace test;

namespace {

double* pointer_to(FLAG_Obj A) { return static_cast<double*>(FLAG_Obj_mirror_at_view(A)); }

// A variant in the style of C, which makes no call at all after it has written its 1 x 1 operand.
void root_by_pointer(FLAG_Obj A) { *pointer_to(A) = std::sqrt(*pointer_to(A)); }

}  // namespace

Test(mirrors, follow_transfers_and_calls_even_in_a_tiled_scope) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 2, 1), S = to_device(t, 2.0 * identity(2));
    double* a = pointer_to(A);
    std::array<double, 2> array{4, 6};
    FLAG_Obj_upload(array.data(), 2, A);
    require(a[0] == 4 && a[1] == 6);
    a[1] = 8;
    FLAG_Obj_download(A, array.data(), 2);
    require(array[1] == 8);

    FLAG_Begin_tiled(1);
    FLAG_Scal(FLAG_TWO, S);
    FLAG_Trsv(FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_NONUNIT_DIAG, S, A);
    // An object on the host has no mirror, so there the call is a task like any other.
    require(t.device.on_host() || (a[0] == 1 && a[1] == 2));
    FLAG_End();
    a[0] = 12;
    require(FLAG_Solve(FLAG_FULL_MATRIX, S, A, A, nullptr) == 0 && a[0] == 3 && a[1] == 0.5);
  });
}

Test(mirrors, of_inputs_are_never_written) {
  in_c([](Trial& t) {
    void* page = mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *static_cast<double*>(page) = 3;
    require(mprotect(page, sizeof(double), PROT_READ) == 0);
    FLAG_Obj x;
    FLAG_Obj_create_without_buffer(FLAG_DOUBLE, 1, 1, &x);
    FLAG_Obj_attach_mirror(page, 1, 1, &x);
    const flag::Matrix y = zeros(t, 1, 1);
    FLAG_Axpy(x, x, y);
    require(flag::value_of(y) == 9.0);
    FLAG_Obj_free(&x);
    munmap(page, sizeof(double));
  });
}

Test(mirrors, are_refused_by_cpp_calls_until_they_are_unmapped) {
  in_c([](Trial& t) {
    const flag::Matrix A = zeros(t, 1, 1), B = zeros(t, 1, 1);
    double* a = pointer_to(A);
    *a = 5;
    if (!t.device.on_host()) {
      THROWN_BY(flag::scal(2, A)).is(FLAG_ERROR_STATE, "scal", {"B (1 x 1) is mapped", "FLAG_Obj_unmap"});
      THROWN_BY(flag::scal(A, B)).is(FLAG_ERROR_STATE, "scal", {"alpha (1 x 1) is mapped"});
      THROWN_BY(flag::value_of(A)).is(FLAG_ERROR_STATE, "value_of", {"is mapped"});
      THROWN_BY(flag::copy_of(A)).is(FLAG_ERROR_STATE, "copy_of", {"is mapped"});
    }
    FLAG_Obj_unmap(A);
    flag::scal(2, A);
    FLAG_Scal(FLAG_TWO, A);
    require(pointer_to(A) == a && *a == 20);
  });
}

Test(mirrors, of_a_flash_objects_blocks_follow_c_calls_on_the_whole) {
  in_c([](Trial& /*t*/) {
    const std::size_t block = 2;
    FLAG_Obj H;
    FLAG_Hier_create(true, FLAG_DOUBLE, 4, 4, 1, &block, &block, &H);
    flag::set(1, H);
    double* last = pointer_to(FLAG_Hier_hand_out(H, true)[3]);
    *last = 5;
    FLAG_Scal(FLAG_TWO, H);
    require(last[0] == 10 && last[3] == 2);
    THROWN_BY(flag::scal(2, H)).is(FLAG_ERROR_STATE, "scal", {"is mapped"});
    handled(FLAG_Obj_unmap(H)).is(FLAG_ERROR_STATE, "FLAG_Obj_unmap", {"FLASH_Obj_flatten"});
    FLAG_Obj_free(FLAG_Hier_forget(&H));
  });
}

Test(mirrors, end_with_their_buffer_or_object) {
  in_c([](Trial& t) {
    double array = 7;
    FLAG_Obj A;
    FLAG_Obj_create_without_buffer(FLAG_DOUBLE, 1, 1, &A);
    FLAG_Obj_attach_mirror(&array, 1, 1, &A);
    FLAG_Obj_free_buffer(&A);
    FLAG_Obj_create_buffer(0, 0, &A);
    FLAG_Set(FLAG_ONE, A);
    require(array == 7);
    FLAG_Obj_free(&A);

    // The second matrix takes the slot of the first, which C++ has freed.
    *pointer_to(zeros(t, 1, 1)) = 7;
    const flag::Matrix B = zeros(t, 1, 1);
    FLAG_Scal(FLAG_TWO, B);
    require(flag::value_of(B) == 0.0);
  });
}

Test(mirrors, are_current_when_a_variant_in_c_starts_and_ends) {
  FLAG_Announce_variant("chol", "root_by_pointer", reinterpret_cast<void (*)()>(root_by_pointer),
                        FLAG_SIGNATURE(root_by_pointer), __FILE__, __LINE__);
  const flag::Plan plan(flag::register_announced().at(0).variant);
  in_c([&](Trial& t) {
    const flag::Matrix A = zeros(t, 1, 1);
    for (const double root : {2.0, 3.0}) {
      flag::set(root * root, A);
      flag::chol(flag::lower(A), plan);
      require(flag::value_of(A) == root);
    }
    // Under a blocked loop, the variant must see the updates that the device has made.
    const flag::Matrix B = zeros(t, 2, 2);
    double* b = pointer_to(B);
    const flag::Dim last = 1 + B.col_stride();
    b[0] = 4, b[1] = 6, b[last] = 25;
    FLAG_Chol_with_plan(FLAG_LOWER_TRIANGULAR, B, ("var3:1/" + plan.text()).c_str());
    require(b[0] == 2 && b[1] == 3 && b[last] == 4);
  });
}
