// The stand-in driver's libraries, each with one kernel, and its compiler of PTX, which fails.
#include "machine/driver.h"

#include <elf.h>
#include <mutex>

namespace simulated {

static std::mutex libraries_lock;
static CUlibrary writer;
static std::atomic<int> loaded;

std::string copy_of_image(const void *image) {
  const auto *bytes = static_cast<const char *>(image);
  if (strncmp(bytes, ELFMAG, SELFMAG) != 0)
    return {};
  Elf64_Ehdr header;
  memcpy(&header, bytes, sizeof header);
  return {bytes, header.e_shoff};
}

int libraries_loaded() {
  return loaded;
}

uint64_t writers_address() {
  return 0x7abc00000000 + (current_context()->id << 16);
}

variables *writers_variables() {
  CUdeviceptr address = 0;
  CHECK_EQUAL(LibraryGetGlobal(&address, nullptr, writer, "gpulog_binding_v2"), CUDA_SUCCESS);
  return static_cast<variables *>(pointer(address));
}

CUresult LibraryLoadData(CUlibrary *library, const void *image, CUjit_option *, void **, unsigned,
                         CUlibraryOption *, void **, unsigned) {
  loaded++;
  return give(library, keep(CUlib_st{copy_of_image(image)}));
}

CUresult LibraryUnload(CUlibrary library) {
  loaded--;
  library->image = "unloaded";
  return CUDA_SUCCESS;
}

CUresult LibraryGetKernel(CUkernel *found, CUlibrary library, const char *) {
  return give(found, library);
}

CUresult LibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name) {
  std::lock_guard<std::mutex> guard(libraries_lock);
  const bool is_address = strcmp(name, "gpulog_vprintf_address") == 0;
  if (is_address && current().architecture < 70)
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  writer = is_address ? library : writer;
  if (library != writer && library->image.find(name) == std::string::npos)
    return CUDA_ERROR_NOT_FOUND;
  void *&variable = library->variables[{current_context()->id, name}];
  if (!variable)
    variable = allocate(sizeof(variables));
  if (is_address)
    *static_cast<uint64_t *>(variable) = writers_address();
  if (size)
    *size = sizeof(gpulog_detail::gl_binding);
  return give(address, variable);
}

CUresult LinkCreate(unsigned, CUjit_option *, void **, CUlinkState *) {
  return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
}

CUresult LinkAddData(CUlinkState, CUjitInputType, void *, size_t, const char *, unsigned,
                     CUjit_option *, void **) {
  abort();
}

CUresult LinkComplete(CUlinkState, void **, size_t *) {
  abort();
}

CUresult LinkDestroy(CUlinkState) {
  abort();
}

} // namespace simulated
