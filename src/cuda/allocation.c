#include "cuda/allocation.h"

#include "cuda/driver.h"

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

/* Releases the handle: from here on the mapping keeps the memory. */
static int map(gl_allocation *allocation, int ordinal, CUmemGenericAllocationHandle handle) {
  CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
                            .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  allocation->durable = true;
  CUresult error = gl_cu.MemAddressReserve(&allocation->address, allocation->size, 0, 0, 0);
  if (!error)
    error = gl_cu.MemMap(allocation->address, allocation->size, 0, handle, 0);
  if (!error)
    error = gl_cu.MemSetAccess(allocation->address, allocation->size, &access, 1);
  gl_cu.MemRelease(handle);
  if (error)
    gl_allocation_free(allocation);
  return (int)error;
}

int gl_allocation_create(gl_allocation *allocation, int ordinal, size_t size, bool exported) {
  *allocation = (gl_allocation){.size = size, .descriptor = -1};
  if (!gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED))
    return exported ? CUDA_ERROR_NOT_SUPPORTED : (int)gl_cu.MemAlloc(&allocation->address, size);
  CUmemAllocationProp properties = {
      .type = CU_MEM_ALLOCATION_TYPE_PINNED,
      .requestedHandleTypes = exported ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0,
      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal}};
  size_t unit = 1;
  CUmemGenericAllocationHandle handle = 0;
  CUresult error =
      gl_cu.MemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  allocation->size = (size + unit - 1) / unit * unit;
  if (error || (error = gl_cu.MemCreate(&handle, allocation->size, &properties, 0)))
    return (int)error;
  if (exported) {
    error = gl_cu.MemExportToShareableHandle(&allocation->descriptor, handle,
                                             CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    if (error) {
      gl_cu.MemRelease(handle);
      return (int)error;
    }
    fcntl(allocation->descriptor, F_SETFD, FD_CLOEXEC);
  }
  return map(allocation, ordinal, handle);
}

int gl_allocation_import(gl_allocation *allocation, int ordinal, size_t size, int descriptor) {
  *allocation = (gl_allocation){.size = size, .descriptor = -1};
  CUmemGenericAllocationHandle handle = 0;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a descriptor as a pointer. */
  void *shared = (void *)(intptr_t)descriptor;
  CUresult error =
      gl_cu.MemImportFromShareableHandle(&handle, shared, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  return error ? (int)error : map(allocation, ordinal, handle);
}

void gl_allocation_free(gl_allocation *allocation) {
  if (allocation->address && allocation->durable) {
    gl_cu.MemUnmap(allocation->address, allocation->size);
    gl_cu.MemAddressFree(allocation->address, allocation->size);
  } else if (allocation->address) {
    gl_cu.MemFree(allocation->address);
  }
  if (allocation->descriptor >= 0)
    close(allocation->descriptor);
  *allocation = (gl_allocation){.descriptor = -1};
}
