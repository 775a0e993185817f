/* Usage: loads_library SCENARIO LIBRARY. The status is 0 if the library behaves once dlopen has loaded it. */
#define FLAG_NO_CALL_MACROS
#include <flamegpu/FLAG.h>

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char* path;
static void* library;
#define LOADED(name) ((__typeof__(&(name)))dlsym(library, #name))

void dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info);

static void load(void) {
  library = dlopen(path, RTLD_NOW);
  if (library) return;
  puts(dlerror());
  exit(2);
}

static void on_new_thread(void* (*work)(void*), void* result) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, result) != 0 || pthread_join(thread, NULL) != 0) exit(2);
}

static void* make_constant(void* constant) {
  LOADED(FLAG_Obj_create_complex_constant)(1.5, 2.5, constant);
  return NULL;
}

/* A thread's first call makes the loader allocate its thread-local variables, while the arguments are in registers. */
static int first_calls(void) {
  load();
  LOADED(FLAG_Init)();
  for (int i = 0; i < 4; ++i) {
    FLAG_Obj constant;
    FLAG_Double_complex z;
    on_new_thread(make_constant, &constant);
    LOADED(FLAG_Obj_extract_complex_scalar)(constant, &z);
    LOADED(FLAG_Obj_free)(&constant);
    if (z.real != 1.5 || z.imag != 2.5) return 1;
  }
  return 0;
}

/* It is large enough to run on several threads. */
static void* factor(void* unused) {
  enum { order = 320 };
  static double a[order][order];
  const int n = order;
  int info = -1;
  for (int i = 0; i < n; ++i) a[i][i] = 4;
  LOADED(dpotrf_)("L", &n, a[0], &n, &info);
  if (info != 0 || a[n - 1][n - 1] != 2) exit(1);
  return unused;
}

static int load_in_child(void) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;
  if (threads != 2) return 2;
  if (fork() == 0) {
    alarm(20);
    load();
    factor(NULL);
    _exit(0);
  }
  int status = -1;
  wait(&status);
  return status != 0;
}

static int reload(void) {
  size_t first = 0, last = 0;
  for (int round = 0; round < 20; ++round) {
    load();
    on_new_thread(factor, NULL); /* a thread that had called it would keep it loaded */
    dlclose(library);
    const struct mallinfo2 heap = mallinfo2();
    last = heap.uordblks + heap.hblkhd;
    if (round == 3) first = last;
  }
  printf("%zu bytes in use, then %zu\n", first, last);
  return last > first + 4096;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  path = argv[2];
  if (strcmp(argv[1], "first-calls") == 0) return first_calls();
  if (strcmp(argv[1], "load-in-child") == 0) return load_in_child();
  return strcmp(argv[1], "reload") == 0 ? reload() : 2;
}
