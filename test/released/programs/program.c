/* The released C API: its numbers, its layouts, a few calls, and a plug-in whose table is shorter than the library's.
 */
#include <flamegpu/FLAG.h>
#include <flamegpu/backends/backend.h>

#include <string.h>

_Static_assert(sizeof(FLAG_Obj) == 48 && sizeof(FLAG_Dim) == 8, "objects are passed by value");
_Static_assert(FLAG_TL == 11 && FLAG_TR == 12 && FLAG_BL == 21 && FLAG_BR == 22, "quadrants");
_Static_assert(FLAG_FLOAT == 100 && FLAG_DOUBLE_COMPLEX == 103 && FLAG_INT == 104 && FLAG_CONSTANT == 105, "types");
_Static_assert(FLAG_BOTTOM == 201 && FLAG_RIGHT == 211 && FLAG_UPPER_TRIANGULAR == 301 && FLAG_FULL_MATRIX == 311,
               "sides and triangles");
_Static_assert(FLAG_CONJ_NO_TRANSPOSE == 403 && FLAG_CONJUGATE == 451 && FLAG_ZERO_DIAG == 502, "options");
_Static_assert(FLAG_LAPACK_PIVOTS == 701 && FLAG_BACKWARD == 801 && FLAG_ROWWISE == 901, "LU and QR");
_Static_assert(FLAG_ERROR_ARGUMENT == -1 && FLAG_ERROR_OBJECT == -8 && FLAG_ERROR_FILE == -13, "errors");
_Static_assert(FLAG_MAP_DIFFERS == 16 && FLAG_REDUCE_AMAX == 2 && FLAG_DEVICE_TO_DEVICE == 2, "back ends");
_Static_assert(offsetof(FLAG_Backend, gemm) == 80 && offsetof(FLAG_Backend, qr) == 160, "the table grows at its end");
_Static_assert(offsetof(FLAG_Runtime, copy) == 136 && offsetof(FLAG_Gemm_args, c) == 144, "so do these");

static int offered = 0;

static FLAG_Error count_and_decline(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  offered += queue->device == 0 && args->type == FLAG_DOUBLE;
  return FLAG_DECLINED;
}

int main(void) {
  const size_t released_size = 168;
  FLAG_Backend table;
  memset(&table, 0xff, sizeof table);
  memset(&table, 0, released_size);
  table.size = released_size;
  table.name = "kept";
  table.base = "cpu";
  table.gemm = count_and_decline;

  FLAG_Init();
  FLAG_Backend_register(&table);
  FLAG_Set_backend("kept");
  double a[] = {4, 2, 2, 10}, x[] = {1, 2}, y[2];
  FLAG_Obj A, X, Y;
  FLAG_Obj_create(FLAG_DOUBLE, 2, 2, &A);
  FLAG_Obj_create(FLAG_DOUBLE, 2, 1, &X);
  FLAG_Obj_create_conf_to(FLAG_NO_TRANSPOSE, X, &Y);
  FLAG_Obj_upload(a, 2, A);
  FLAG_Obj_upload(x, 2, X);
  FLAG_Begin();
  FLAG_Gemv(FLAG_NO_TRANSPOSE, FLAG_ONE, A, X, FLAG_ZERO, Y);
  FLAG_Chol_with_plan(FLAG_LOWER_TRIANGULAR, A, "var2:1");
  FLAG_Chol_solve(FLAG_LOWER_TRIANGULAR, A, Y, Y);
  const FLAG_Error info = FLAG_End();
  FLAG_Obj_download(Y, y, 2);
  FLAG_Obj_free(&A);
  FLAG_Obj_free(&X);
  FLAG_Obj_free(&Y);
  FLAG_Finalize();
  return info == 0 && offered > 0 && y[0] == 1 && y[1] == 2 ? 0 : 1;
}
