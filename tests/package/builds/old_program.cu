// A program written for the old cuPrintf. It names nothing of gpulog's, and checks no call.
#include "cuPrintf.cu"

void greet_from_other_file();

__global__ void greet(const char *format, int *recorded) {
  atomicAdd(recorded, cuPrintf(format, blockIdx.x, threadIdx.x) != 0);
}

__global__ void restrict_to(int thread, int block) {
  cuPrintfRestrict(thread, block);
}

// Two blocks of two threads, with a format that is no literal.
static void step(const char *name, bool show_ids = false) {
  struct shared {
    int recorded;
    char format[32];
  } host = {0, ""}, *device = NULL;
  snprintf(host.format, sizeof host.format, "%s %%d %%d\n", name);
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice);
  greet<<<2, 2>>>(device->format, &device->recorded);
  cudaThreadSynchronize();
  cudaPrintfDisplay(stdout, show_ids);
  cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
  cudaFree(device);
  printf("%s recorded %d\n", name, host.recorded);
}

// With an argument it displays too early, and says what that gave.
int main(int argc, char **) {
  if (argc > 1)
    return puts(cudaGetErrorName(cudaPrintfDisplay())) < 0;

  cudaPrintfInit();
  step("all");
  restrict_to<<<2, 2>>>(1, CUPRINTF_UNRESTRICTED);
  step("thread");
  restrict_to<<<2, 2>>>(99, 1);
  step("both", true);
  cudaPrintfEnd();

  cudaPrintfInit(1 << 16);
  step("cleared");
  greet_from_other_file();
  cudaPrintfDisplay(NULL, true);
  cudaPrintfEnd();
}
