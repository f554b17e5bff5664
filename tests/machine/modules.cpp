// The stand-in driver's modules: the program's, and the library's kernel that reads the clock.
#include "machine/driver.h"

namespace simulated {

CUmod_st *load_module() {
  return keep(CUmod_st{own(0), static_cast<variables *>(allocate(sizeof(variables)))});
}

variables &variables_of(CUmod_st *module) {
  return *module->file;
}

CUresult ModuleLoadData(CUmodule *module, const void *image) {
  const bool is_ptx = strncmp(static_cast<const char *>(image), "//", 2) == 0;
  if (!is_ptx && current().architecture == 87)
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  return give(module, keep(CUmod_st{own(), nullptr, copy_of_image(image)}));
}

CUresult ModuleUnload(CUmodule module) {
  return disown(module);
}

CUresult ModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  CHECK_TEXT(name, "gpulog_clock");
  return give(function, module);
}

CUresult ModuleGetGlobal(CUdeviceptr *address, size_t *, CUmodule module, const char *name) {
  CHECK(module->context == current_context());
  return strcmp(name, "gpulog_binding_v4") == 0 ? give(address, &module->file->binding)
         : strcmp(name, "gpulog_early_v4") == 0 ? give(address, &module->file->early)
                                                : CUDA_ERROR_NOT_FOUND;
}

CUresult LaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned, unsigned,
                      unsigned, unsigned, CUstream stream, void **arguments, void **) {
  if (fault() || run_if_note(function, arguments) ||
      run_if_tensor(function, blocks, stream, arguments))
    return fault();
  next_grid_id();
  CHECK_EQUAL(CUmodule(function)->context_id, current_context()->id);
  CUresult error = StreamQuery(stream);
  if (!error)
    __atomic_store_n(static_cast<uint64_t *>(pointer(*static_cast<CUdeviceptr *>(arguments[0]))),
                     simulated::nanoseconds(), __ATOMIC_RELEASE);
  return error;
}

} // namespace simulated
