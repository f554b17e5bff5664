/* Reads another process's rings. */
#include "rescue/estate.h"

static int map(gl_holding *holding) {
  int ordinal = holding->ring.shape.device;
  if (holding->descriptor < 0)
    return CUDA_ERROR_NOT_SUPPORTED;
  int error = gl_device_open(&holding->device, ordinal);
  if (!error) {
    gl_visit visit = gl_enter(holding->device.context);
    error = gl_allocation_import(&holding->allocation, ordinal, holding->size, holding->descriptor);
    gl_leave(visit);
  }
  if (error)
    gl_device_close(&holding->device);
  return error;
}

static bool fetch(void *context, uint64_t offset, void *out, size_t size) {
  gl_holding *holding = context;
  int error = holding->allocation.address ? 0 : map(holding);
  if (!error)
    error = gl_device_read(&holding->device, out, holding->allocation.address + offset, size);
  if (error)
    holding->error = error;
  return !error;
}

int gl_estate_add(gl_estate *estate, gl_shape shape, const int descriptors[2], size_t size) {
  gl_holding *holding = &estate->holdings[estate->count];
  if (estate->count == GL_MAX_RINGS || descriptors[0] < 0 ||
      gl_ring_open(&holding->ring, shape, descriptors[0], &estate->collector.sites))
    return CUDA_ERROR_OUT_OF_MEMORY;
  holding->ring.fetch = fetch;
  holding->ring.context = holding;
  holding->descriptor = descriptors[1];
  holding->size = size;
  estate->count++;
  return 0;
}

int gl_estate_read(gl_estate *estate, int ordinal, uint64_t offset, void *out, size_t size) {
  for (gl_holding *holding = estate->holdings; holding < estate->holdings + estate->count;
       holding++)
    if (holding->ring.shape.device == ordinal && size <= GL_MAX_FETCH)
      return fetch(holding, offset, out, size) ? 0 : holding->error;
  return CUDA_ERROR_INVALID_VALUE;
}

void gl_estate_leave_gpus(gl_estate *estate) {
  for (gl_holding *holding = estate->holdings; holding < estate->holdings + estate->count;
       holding++) {
    if (!holding->allocation.address)
      continue;
    gl_visit visit = gl_enter(holding->device.context);
    gl_allocation_free(&holding->allocation);
    gl_leave(visit);
    gl_device_close(&holding->device);
  }
}
