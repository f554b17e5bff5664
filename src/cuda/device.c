#include "cuda/device.h"

#include "cuda/driver.h"
#include "cuda/errors.h"

static int make_stream(gl_device *device) {
  unsigned long long id = 0;
  GL_VISIT(device->context);
  CUresult error = gl_cu.StreamCreate(&device->stream, CU_STREAM_NON_BLOCKING);
  if (!error && !(error = gl_cu.CtxGetId(device->context, &id)))
    device->context_id = id;
  return (int)error;
}

int gl_device_open(gl_device *device, int ordinal, CUcontext borrowed) {
  device->ordinal = ordinal;
  device->context = borrowed;
  device->stream = NULL;
  device->borrowed = borrowed;
  int error = gl_driver_load();
  return error ? error : borrowed ? make_stream(device) : gl_device_reopen(device);
}

int gl_device_reopen(gl_device *device) {
  if (device->borrowed)
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  CUcontext context = NULL;
  CUresult error = gl_cu.DevicePrimaryCtxRetain(&context, device->ordinal);
  if (error)
    return (int)error;
  /* A reset keeps both the handle and the earlier reference. */
  if (device->context)
    gl_cu.DevicePrimaryCtxRelease(device->ordinal);
  else
    device->context = context;
  return make_stream(device);
}

void gl_device_close(gl_device *device) {
  if (device->stream && !gl_device_was_reset(device))
    gl_cu.StreamDestroy(device->stream);
  if (device->context && !device->borrowed)
    gl_cu.DevicePrimaryCtxRelease(device->ordinal);
  device->context = NULL;
  device->stream = NULL;
}

bool gl_device_was_reset(const gl_device *device) {
  unsigned long long id = 0;
  CUresult error = gl_cu.CtxGetId(device->context, &id);
  return error == CUDA_ERROR_CONTEXT_IS_DESTROYED || (!error && id != device->context_id);
}

void gl_device_test_error(const gl_device *device, int error) {
  if (!gl_might_stick(error))
    return;
  GL_VISIT(device->context);
  if ((int)gl_cu.StreamQuery(device->stream) == error)
    gl_remember_that_it_sticks(error);
}

static int finish(const gl_device *device, CUresult error) {
  if (!error)
    error = gl_cu.StreamSynchronize(device->stream);
  gl_device_test_error(device, (int)error);
  return (int)error;
}

int gl_device_read(const gl_device *device, void *to, CUdeviceptr from, size_t size) {
  GL_VISIT(device->context);
  return finish(device, gl_cu.MemcpyDtoHAsync(to, from, size, device->stream));
}

int gl_device_write(const gl_device *device, CUdeviceptr to, const void *from, size_t size) {
  GL_VISIT(device->context);
  return finish(device, gl_cu.MemcpyHtoDAsync(to, from, size, device->stream));
}

int gl_device_clear(const gl_device *device, CUdeviceptr start, size_t size) {
  GL_VISIT(device->context);
  return finish(device, gl_cu.MemsetD8Async(start, 0, size, device->stream));
}
