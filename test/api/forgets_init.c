/* A C program with the commonest first mistake, which ignores return values as FLAME code does. */
#include <flamegpu/FLAG.h>

#include <stdio.h>

int main(void) {
  FLAG_Obj A;
  puts("before");
  FLAG_Obj_create(FLAG_DOUBLE, 3, 3, &A);
  puts("after");
  return 0;
}
