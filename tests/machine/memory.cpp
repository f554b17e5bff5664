// The stand-in driver's memory. A handle is a descriptor, so that gpulog-rescue can import it.
#include "machine/driver.h"

#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace simulated {

struct extent {
  size_t size;
  gpu *device;
  unsigned long long id;
  CUctx_st *context;
};

static std::mutex extents_lock;
static unsigned long long allocations = 100;
// Never destroyed: the library's exit handler may come later.
static auto &extents = *new std::map<CUdeviceptr, extent>;

gpu *owner_of(const void *address) {
  const auto at = reinterpret_cast<CUdeviceptr>(address);
  for (gpu &device : machine.gpus)
    if (at - reinterpret_cast<CUdeviceptr>(&device.file) < sizeof device.file)
      return &device;
  std::lock_guard<std::mutex> guard(extents_lock);
  for (const auto &[start, found] : extents)
    if (at - start < found.size)
      return found.device;
  return nullptr;
}

CUresult PointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                              CUdeviceptr address) {
  if (*attributes == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
    CHECK(count == 2 && attributes[1] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
    const gpu *owner = owner_of(pointer(address));
    give(static_cast<unsigned *>(values[0]), owner ? CU_MEMORYTYPE_DEVICE : 0);
    return give(static_cast<int *>(values[1]), owner ? owner - machine.gpus : -2);
  }
  CHECK(*attributes == CU_POINTER_ATTRIBUTE_BUFFER_ID);
  CHECK(count == 1 || attributes[1] == CU_POINTER_ATTRIBUTE_CONTEXT);
  auto *id = static_cast<unsigned long long *>(*values);
  *id = 0;
  for (gpu &device : machine.gpus)
    if (address == CUdeviceptr(&device.file))
      *id = device.primary.id;
  std::lock_guard<std::mutex> guard(extents_lock);
  for (const auto &[start, found] : extents) {
    if (address - start >= found.size)
      continue;
    *id = found.id;
    if (count > 1)
      *static_cast<CUcontext *>(values[1]) = found.context;
  }
  return CUDA_SUCCESS;
}

void *allocate(size_t size) {
  CUdeviceptr address = 0;
  MemAddressReserve(&address, size, 0, 0, 0);
  CHECK(mprotect(pointer(address), size, PROT_READ | PROT_WRITE) == 0);
  current().resources--;
  return memset(pointer(address), 0, size);
}

void hand_to_the_program(void *memory) {
  std::lock_guard<std::mutex> guard(extents_lock);
  extents.at(CUdeviceptr(memory)).id = ++allocations;
}

CUresult MemGetInfo(size_t *available, size_t *total) {
  *total = size_t(16) << 30;
  return give(available, current().out_of_memory ? 1 << 20 : *total);
}

CUresult MemAddressReserve(CUdeviceptr *address, size_t size, size_t, CUdeviceptr,
                           unsigned long long) {
  void *start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  current().resources++;
  std::lock_guard<std::mutex> guard(extents_lock);
  extents[CUdeviceptr(start)] = {size, &current(), ++allocations, current_context()};
  return give(address, start);
}

CUresult MemAddressFree(CUdeviceptr address, size_t) {
  std::lock_guard<std::mutex> guard(extents_lock);
  munmap(pointer(address), extents.at(address).size);
  extents.at(address).device->resources--;
  extents.erase(address);
  return CUDA_SUCCESS;
}

CUresult MemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t) {
  CHECK(&gpu_at(access->location.id) == owner_of(pointer(address)));
  CHECK(mprotect(pointer(address), size, PROT_READ | PROT_WRITE) == 0);
  return CUDA_SUCCESS;
}

CUresult MemAlloc(CUdeviceptr *address, size_t size) {
  if (current().out_of_memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  MemAddressReserve(address, size, 0, 0, 0);
  CHECK(mprotect(pointer(*address), size, PROT_READ | PROT_WRITE) == 0);
  memset(pointer(*address), 0xa5, size);
  return CUDA_SUCCESS;
}

CUresult MemFree(CUdeviceptr address) {
  return MemAddressFree(address, 0);
}

CUresult MemGetAllocationGranularity(size_t *unit, const CUmemAllocationProp *,
                                     CUmemAllocationGranularity_flags) {
  return give(unit, 2 << 20);
}

CUresult MemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                   const CUmemAllocationProp *properties, unsigned long long) {
  CHECK(&gpu_at(properties->location.id) == &current() && current().manages_virtual_memory);
  if (current().out_of_memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  int descriptor = memfd_create("device", MFD_CLOEXEC);
  CHECK(descriptor >= 0 && ftruncate(descriptor, off_t(size)) == 0);
  current().resources++;
  return give(handle, descriptor);
}

CUresult MemRelease(CUmemGenericAllocationHandle handle) {
  CHECK(close(int(handle)) == 0);
  current().resources--;
  return CUDA_SUCCESS;
}

CUresult MemExportToShareableHandle(void *out, CUmemGenericAllocationHandle handle,
                                    CUmemAllocationHandleType, unsigned long long) {
  return current().exports_memory ? give(static_cast<int *>(out), dup(int(handle)))
                                  : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult MemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                      CUmemAllocationHandleType) {
  current().resources++;
  return give(handle, dup(int(reinterpret_cast<intptr_t>(shared))));
}

CUresult MemMap(CUdeviceptr address, size_t size, size_t, CUmemGenericAllocationHandle handle,
                unsigned long long) {
  CHECK(mmap(pointer(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, int(handle), 0) !=
        MAP_FAILED);
  return CUDA_SUCCESS;
}

CUresult MemUnmap(CUdeviceptr address, size_t size) {
  CHECK(mprotect(pointer(address), size, PROT_NONE) == 0);
  return CUDA_SUCCESS;
}

CUresult MemHostRegister(void *, size_t, unsigned) {
  own();
  return CUDA_SUCCESS;
}

CUresult MemHostUnregister(void *) {
  own(-1);
  return CUDA_SUCCESS;
}

CUresult MemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned) {
  return give(address, host);
}

// ---- Copies, which may meet a running kernel ----

static CUresult start_work(CUdeviceptr address, CUstream stream) {
  const gpu *owner = owner_of(pointer(address));
  CHECK(!owner || owner == &current());
  // As behind another thread's cudaMemcpy.
  StreamSynchronize(CU_STREAM_LEGACY);
  return StreamQuery(stream);
}

// Goes on from `at` for as long as whole words are left. Returns where it has stopped.
template <class Word> static size_t copy_words(void *to, const void *from, size_t at, size_t size) {
  if ((uintptr_t(to) | uintptr_t(from)) % sizeof(Word) == 0)
    for (; at + sizeof(Word) <= size; at += sizeof(Word))
      __atomic_store_n(
          static_cast<Word *>(to) + at / sizeof(Word),
          __atomic_load_n(static_cast<const Word *>(from) + at / sizeof(Word), __ATOMIC_RELAXED),
          __ATOMIC_RELAXED);
  return at;
}

static CUresult copy(void *to, const void *from, size_t size) {
  const size_t at = copy_words<uint32_t>(to, from, copy_words<uint64_t>(to, from, 0, size), size);
  memcpy(static_cast<char *>(to) + at, static_cast<const char *>(from) + at, size - at);
  return CUDA_SUCCESS;
}

CUresult MemsetD8Async(CUdeviceptr address, unsigned char value, size_t size, CUstream stream) {
  CUresult error = start_work(address, stream);
  if (!error)
    memset(pointer(address), value, size);
  return error;
}

CUresult MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  CUresult error = start_work(from, stream);
  return error ? error : copy(to, pointer(from), size);
}

CUresult MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  CUresult error = start_work(to, stream);
  return error ? error : copy(pointer(to), from, size);
}

} // namespace simulated
