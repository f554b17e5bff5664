/* Stands for a static cudart, as far as nvcc's stubs need one. Each launch prints its caller. */
#include "driver.h"

#include <stdio.h>

#define NOTHING(name)                                                                              \
  long name(void) {                                                                                \
    return 0;                                                                                      \
  }
NOTHING(__cudaRegisterFatBinary)
NOTHING(__cudaRegisterFatBinaryEnd)
NOTHING(__cudaUnregisterFatBinary)
NOTHING(__cudaRegisterFunction)
NOTHING(__cudaInitModule)
NOTHING(__cudaPushCallConfiguration)
NOTHING(__cudaPopCallConfiguration)
NOTHING(__cudaGetKernel)

static int libcudart_static_0123(void) {
  return puts(describe(launch())) < 0;
}

int cudaLaunchKernel(void) {
  return libcudart_static_0123();
}

int __cudaLaunchKernel(void) {
  return libcudart_static_0123();
}
