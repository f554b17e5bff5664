// Tells the library about this source file, and of its launches, so that it can bind its kernels.
#ifndef GPULOG_DETAIL_MODULE_CUH
#define GPULOG_DETAIL_MODULE_CUH

#include <gpulog/detail/hardware.cuh>
#include <gpulog/detail/private.h>

#define GPULOG_TEXT_OF(...) GPULOG_TEXT_OF_EXPANDED(__VA_ARGS__)
#define GPULOG_TEXT_OF_EXPANDED(...) #__VA_ARGS__

// Static, like the variables that it names: every file needs its own.
static int gpulog_locate_variables(void **binding, void **early) {
  cudaError_t pending = cudaPeekAtLastError();
  cudaError_t error = cudaGetSymbolAddress(binding, gpulog_binding_v4);
  if (error == cudaSuccess)
    error = cudaGetSymbolAddress(early, gpulog_early_v4);
  if (error != cudaSuccess && pending == cudaSuccess)
    cudaGetLastError();
  return error;
}

namespace gpulog_detail {

struct module_entry {
  gpulog_private_module module;

  explicit module_entry(const gpulog_private_module &described) : module(described) {
    gpulog_private_add_module(&module);
  }

  ~module_entry() {
    gpulog_private_remove_module(&module);
  }
};

} // namespace gpulog_detail

static gpulog_detail::module_entry gpulog_this_file({gpulog_detail::GL_LAYOUT_VERSION,
                                                     __BASE_FILE__,
                                                     GPULOG_TEXT_OF(__CUDA_ARCH_LIST__),
                                                     gpulog_locate_variables,
                                                     GPULOG_RUNTIME,
                                                     {}});

#if defined(GPULOG_AROUND) && !defined(__CUDA_ARCH__)
#include <gpulog/detail/launch_wrappers.cuh>
#endif

#endif
