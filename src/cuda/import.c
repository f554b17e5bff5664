#include "cuda/import.h"

#include "cuda/driver.h"

static int map(gl_import *import) {
  if (import->descriptor < 0)
    return CUDA_ERROR_NOT_SUPPORTED;
  int error = gl_device_open(&import->device, import->ordinal, NULL);
  if (!error) {
    GL_VISIT(import->device.context);
    error = gl_allocation_import(&import->allocation, import->ordinal, import->size,
                                 import->descriptor);
  }
  if (error)
    gl_device_close(&import->device);
  return error;
}

int gl_import_read(gl_import *import, uint64_t offset, void *out, size_t size) {
  int error = import->allocation.address ? 0 : map(import);
  return error ? error
               : gl_device_read(&import->device, out, import->allocation.address + offset, size);
}

void gl_import_let_go(gl_import *import) {
  if (!import->allocation.address)
    return;
  gl_visit visit = gl_enter(import->device.context);
  gl_allocation_free(&import->allocation);
  gl_leave(visit);
  gl_device_close(&import->device);
}
