/* A libcuda.so.1 for softcuda, which says that the program has a context on device 0 alone. */
__attribute__((visibility("default"))) int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  *flags = 0;
  *active = device == 0;
  return 0;
}
