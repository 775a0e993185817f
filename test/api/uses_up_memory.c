/* Fills a limited address space with matrices, frees them, and goes on. It is a program of its own because the test
 * runner's threads hang when they cannot allocate. */
#include <flamegpu/FLAG.h>

#include <stdio.h>
#include <sys/resource.h>

enum { MOST = 10000 };

static void print(FLAG_Error code, const char* message) { printf("%d %s\n", code, message); }

int main(void) {
  static FLAG_Obj hoard[MOST];
  FLAG_Obj A;
  FLAG_Set_backend("cpu");
  FLAG_Set_threads(1);
  FLAG_Init();
  FLAG_Set_error_handler(print);
  FLAG_Obj_create(FLAG_DOUBLE, 300, 300, &A);
  FLAG_Set_to_identity(A);

  const struct rlimit limit = {(rlim_t)1 << 28U, (rlim_t)1 << 28U};
  if (setrlimit(RLIMIT_AS, &limit) != 0) return 1;
  int count = 0;
  FLAG_Error code = FLAG_SUCCESS;
  while (count < MOST && (code = FLAG_Obj_create(FLAG_DOUBLE, 128, 256, &hoard[count])) == FLAG_SUCCESS) ++count;
  if (code != FLAG_ERROR_MEMORY || count == 0) return 2;

  /* It may or may not find room for a workspace. */
  code = FLAG_Chol(FLAG_LOWER_TRIANGULAR, A);
  if (code != FLAG_SUCCESS && code != FLAG_ERROR_MEMORY) return 3;

  while (count > 0) FLAG_Obj_free(&hoard[--count]);
  FLAG_Random_spd_matrix(FLAG_LOWER_TRIANGULAR, A);
  return FLAG_Chol(FLAG_LOWER_TRIANGULAR, A) == FLAG_SUCCESS ? 0 : 4;
}
