// The stand-in driver's libraries, each with one kernel, and its compiler of PTX, which fails.
#include "machine/driver.h"

#include <array>
#include <elf.h>
#include <mutex>
#include <utility>

namespace simulated {

static std::mutex libraries_lock;
static std::atomic<CUlibrary> writer, note_library;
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
  CHECK_EQUAL(LibraryGetGlobal(&address, nullptr, writer, "gpulog_binding_v4"), CUDA_SUCCESS);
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

CUresult LibraryGetKernel(CUkernel *found, CUlibrary library, const char *name) {
  if (strcmp(name, "gpulog_note") == 0)
    note_library = library;
  CUkernel of_tensors = tensor_kernel_called(library, name);
  return of_tensors ? give(found, of_tensors) : give(found, library);
}

CUresult KernelSetAttribute(CUfunction_attribute, int value, CUkernel entry, CUdevice) {
  __atomic_store_n(&CUlibrary(entry)->shared_bytes, value, __ATOMIC_RELAXED);
  return CUDA_SUCCESS;
}

CUresult KernelSetCacheConfig(CUkernel entry, CUfunc_cache config, CUdevice) {
  __atomic_store_n(&CUlibrary(entry)->cache, int(config), __ATOMIC_RELAXED);
  return CUDA_SUCCESS;
}

CUresult LibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name) {
  std::lock_guard<std::mutex> guard(libraries_lock);
  const bool is_address = strcmp(name, "gpulog_addresses") == 0;
  if (is_address && current().architecture < 70)
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (is_address)
    writer = library;
  if (library != writer && library != note_library && !is_tensor_library(library) &&
      library->image.find(name) == std::string::npos)
    return CUDA_ERROR_NOT_FOUND;
  void *&variable = library->variables[{current_context()->id, name}];
  const bool is_new = !variable;
  if (is_new)
    variable = allocate(sizeof(variables));
  if (is_new && is_address)
    std::fill_n(static_cast<uint64_t *>(variable), 2, writers_address());
  if (size)
    *size = sizeof(gpulog_detail::gl_binding);
  return give(address, variable);
}

// As src/cuda/notes.ptx.
bool run_if_note(CUfunction function, void **arguments) {
  using namespace gpulog_detail;
  CUdeviceptr address = 0;
  if (CUlibrary(function) != note_library)
    return false;
  LibraryGetGlobal(&address, nullptr, note_library, "gpulog_binding_v4");
  const auto [session, state_at, channel, mask, value, kind] = [&] {
    std::array<gl_u64, 6> words{};
    for (size_t i = 0; i < words.size(); i++)
      words[i] = *static_cast<gl_u64 *>(arguments[i]);
    return words;
  }();
  const gl_u64 id = next_grid_id();
  const auto &binding = *static_cast<gl_binding *>(pointer(address));
  auto *state = static_cast<gl_channel_state *>(pointer(CUdeviceptr(binding.control) + state_at));
  auto *words = static_cast<gl_u64 *>(pointer(channel));
  std::lock_guard<std::mutex> guard(libraries_lock);
  if (!binding.flags || state->session != session)
    return true;
  if (kind == 2) {
    __atomic_store_n(&words[(id - 1) & mask], value | (id - 1) << 32, __ATOMIC_RELEASE);
    return true;
  }
  gl_u64 note[4] = {0, 0, 0, value | (kind ? (id + 1) << 32 : 0)};
  for (int i = 0; i < GL_TRACKS; i++)
    note[i] = __atomic_load_n(&binding.control->totals.head[i].value, __ATOMIC_RELAXED);
  const gl_u64 sum = note[0] + note[1] + note[2] + 1;
  state->count -= !kind && std::exchange(state->last_heads, sum) == sum;
  for (int i = 0; i < 4; i++)
    __atomic_store_n(&words[4 + (state->count & mask) * 4 + gl_u64(i)], note[i], __ATOMIC_RELAXED);
  __atomic_store_n(words, ++state->count, __ATOMIC_RELEASE);
  return true;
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
