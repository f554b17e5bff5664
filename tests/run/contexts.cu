// One program with two contexts of its own, and code from files. It never makes a primary context.
//
//   contexts IMAGE...     each holds this file's kernel
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#define MUST(...)                                                                                  \
  ((__VA_ARGS__) ? (fprintf(stderr, "failed: %s\n", #__VA_ARGS__), exit(1)) : void())

extern "C" {
__device__ int calls;

__global__ void count(int context) {
  printf("device context %d, call %d\n", context, ++calls);
}
}

static void launch(void *function, int context) {
  void *arguments[] = {&context};
  MUST(cuLaunchKernel(CUfunction(function), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  MUST(cuCtxSynchronize());
}

static void use(const char *image, CUcontext *contexts) {
  CUlibrary library;
  CUkernel kernel;
  MUST(cuLibraryLoadFromFile(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  MUST(cuLibraryGetKernel(&kernel, library, "count"));
  for (int i = 0; i < 2; i++) {
    CUmodule module;
    CUfunction function;
    CUdeviceptr variable;
    int seen = 0;
    MUST(cuCtxSetCurrent(contexts[i]) || cuKernelGetFunction(&function, kernel));
    launch(kernel, i);
    launch(function, i);
    MUST(cuLibraryGetGlobal(&variable, nullptr, library, "calls"));
    MUST(cuMemcpyDtoH(&seen, variable, sizeof seen) || seen != 2);
    MUST(cuModuleLoad(&module, image) || cuModuleGetFunction(&function, module, "count"));
    launch(function, i);
    MUST(cuModuleUnload(module));
  }
  MUST(cuLibraryUnload(library));
}

int main(int image_count, char **images) {
  CUcontext contexts[2];
  auto create = PFN_cuCtxCreate_v3020(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2"));
  MUST(cuInit(0) || create(&contexts[0], 0, 0) || create(&contexts[1], 0, 0));
  for (int i = 1; i < image_count; i++)
    use(images[i], contexts);
  for (int i = 0; i < 4; i++) {
    MUST(cuCtxSetCurrent(contexts[i % 2]));
    count<<<1, 1>>>(i % 2);
    MUST(cudaDeviceSynchronize());
  }
  MUST(cuCtxDestroy(contexts[1]) || cuCtxSetCurrent(contexts[0]));
  count<<<1, 1>>>(0);
  unsigned flags;
  int has_primary;
  MUST(cudaDeviceSynchronize() || cuDevicePrimaryCtxGetState(0, &flags, &has_primary) ||
       has_primary);
  MUST(cuCtxDestroy(contexts[0]));
}
