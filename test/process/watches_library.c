/* Stands between libflag_lapack.so and the C library.
 * Usage: watches_library small-calls   prints how often small calls allocated or locked.
 *        watches_library threads       prints the threads after a large call. The control groups' files are read from
 *                                      under the working folder. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WATCHED __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int events;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */
void* __libc_malloc(size_t bytes);

WATCHED void* malloc(size_t bytes) {
  ++events;
  return __libc_malloc(bytes);
}

WATCHED int posix_memalign(void** memory, size_t alignment, size_t bytes) {
  ++events;
  return NEXT(posix_memalign)(memory, alignment, bytes);
}

WATCHED int pthread_mutex_lock(pthread_mutex_t* mutex) {
  ++events;
  return NEXT(pthread_mutex_lock)(mutex);
}

/* Which of these the C++ library calls depends on its version. */
WATCHED FILE* fopen(const char* path, const char* mode) { return fopen64(path, mode); }
WATCHED FILE* fopen64(const char* path, const char* mode) {
  return NEXT(fopen64)(strstr(path, "cgroup") ? path + 1 : path, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */

enum { order = 200 };
static double a[order * order], b[order * order], c[order * order];

/* Calls a routine that takes up to 13 addresses. */
#define CALL(name, ...) call(name, (const void* [13]){__VA_ARGS__})
static void call(const char* name, const void** p) {
  typedef const void* P;
  const int before = events;
  void (*routine)(P, P, P, P, P, P, P, P, P, P, P, P, P) = dlsym(RTLD_DEFAULT, name);
  events = before;
  routine(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11], p[12]);
}

static void small_calls(const int* n) {
  const double one = 1, tiny = 1e-9;
  const int step = 1, backwards = -2;
  int pivots[order], info = 0;
  memset(a, 0, sizeof a);
  for (int i = 0; i < *n; ++i) a[i * *n + i] = 4;
  CALL("dgemm_", "T", "N", n, n, n, &one, a, n, b, n, &one, c, n);
  CALL("dsymm_", "R", "U", n, n, &one, a, n, b, n, &one, c, n);
  CALL("dsyrk_", "L", "N", n, n, &one, a, n, &one, c, n);
  CALL("dsyr2k_", "U", "T", n, n, &one, a, n, b, n, &one, c, n);
  CALL("dtrsm_", "L", "L", "N", "N", n, n, &one, a, n, b, n);
  CALL("dtrmm_", "R", "U", "T", "U", n, n, &one, a, n, b, n);
  CALL("dgemv_", "N", n, n, &one, a, n, b, &backwards, &one, c, &step);
  CALL("dsymv_", "L", n, &one, a, n, b, &step, &one, c, &backwards);
  CALL("dtrsv_", "L", "N", "N", n, a, n, b, &backwards);
  CALL("dtrmv_", "U", "T", "N", n, a, n, b, &step);
  CALL("dger_", n, n, &tiny, b, &step, b, &backwards, c, n);
  CALL("dsyr_", "L", n, &tiny, b, &step, c, n);
  CALL("dsyr2_", "U", n, &tiny, b, &step, b, &backwards, c, n);
  CALL("dposv_", "L", n, n, a, n, b, n, &info);
  CALL("dpotri_", "L", n, a, n, &info);
  CALL("dgesv_", n, n, a, n, pivots, b, n, &info);
  CALL("dgeqrf_", n, n, a, n, b, c, n, &info);
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "small-calls") == 0) {
    small_calls(&(int){32});
    const int first = events;
    for (int n = 1; n <= 40; ++n) small_calls(&n);
    const int later = events - first;
    printf("%s at first, then %d\n", first > 0 ? "some" : "none", later);
    return 0;
  }
  const int n = order;
  const double one = 1;
  CALL("dgemm_", "N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
  FILE* status = fopen("/proc/self/status", "r");
  if (!status) return 1;
  for (char line[256]; fgets(line, sizeof line, status);) {
    if (strncmp(line, "Threads:", 8) == 0) fputs(line, stdout);
  }
  return fclose(status);
}
