#include "plugin.h"

#include <gpulog/gpulog.cuh>

#define TEXT_OF(name) TEXT_OF_EXPANDED(name)
#define TEXT_OF_EXPANDED(name) #name

static __global__ void greet() {
  gpulog("from " TEXT_OF(SIDE));
}

const plugin SIDE = {
    [] { return gpulog_init(NULL); },
    [](unsigned threads) {
      greet<<<1, threads>>>();
      cudaDeviceSynchronize();
    },
    [] {
      greet<<<1, 4096>>>();
      return gpulog_drain();
    },
    [] { return gpulog_shutdown(); },
};
