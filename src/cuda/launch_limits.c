#include "cuda/driver.h"
#include "cuda/explain.h"

static void check_axes(gl_buffer *out, const char *what, const unsigned sizes[3], int ordinal,
                       CUdevice_attribute limit_of_x) {
  for (unsigned axis = 0; axis < 3; axis++) {
    unsigned limit = (unsigned)gl_device_attribute(ordinal, limit_of_x + axis);
    if (!sizes[axis])
      gl_buffer_printf(
          out,
          "\n  cause: the %s is empty: its %c is 0, and must be at least 1"
          "\n  what to do: round a division up, and skip the launch if there is no work",
          what, "xyz"[axis]);
    else if (limit && sizes[axis] > limit)
      gl_buffer_printf(out,
                       "\n  cause: the %s's %c is %u, and the limit is %u"
                       "\n  what to do: make it smaller, and let each thread loop over the rest",
                       what, "xyz"[axis], sizes[axis], limit);
  }
}

static void check_threads(gl_buffer *out, const gpulog_private_launch *launch, int ordinal) {
  double threads = (double)launch->block[0] * launch->block[1] * launch->block[2];
  int limit = gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  int registers = gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  if (limit && threads > limit) {
    gl_buffer_printf(out,
                     "\n  cause: the block has %.0f threads, and the limit is %d"
                     "\n  what to do: use smaller blocks, and more of them",
                     threads, limit);
    return;
  }
  check_axes(out, "block", launch->block, ordinal, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  if (!launch->max_threads || threads <= launch->max_threads)
    return;
  gl_buffer_printf(out, "\n  cause: the block has %.0f threads, and this kernel's limit is %d: ",
                   threads, launch->max_threads);
  if (threads * launch->registers > registers)
    gl_buffer_printf(out, "at %d registers each they need %.0f, and a block can have %d",
                     launch->registers, threads * launch->registers, registers);
  else
    gl_buffer_printf(out, "its __launch_bounds__, or its %d registers a thread, allow no more",
                     launch->registers);
  gl_buffer_printf(out, "\n  what to do: use smaller blocks, or declare __launch_bounds__(%.0f, 1)",
                   threads);
}

static void check_shared(gl_buffer *out, const gpulog_private_launch *launch, int ordinal) {
  size_t most =
      (size_t)gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  if (!launch->max_threads || launch->shared_bytes <= (size_t)launch->max_dynamic_shared)
    return;
  gl_buffer_printf(out,
                   "\n  cause: the launch asks for %zu bytes of dynamic shared memory, and this "
                   "kernel's limit is %d",
                   launch->shared_bytes, launch->max_dynamic_shared);
  if (launch->shared_bytes <= most - launch->static_shared)
    gl_buffer_printf(out,
                     "\n  what to do: first call cudaFuncSetAttribute(kernel, "
                     "cudaFuncAttributeMaxDynamicSharedMemorySize, %zu)",
                     launch->shared_bytes);
  else
    gl_buffer_printf(out,
                     "\n  what to do: use less: with cudaFuncSetAttribute a block can have %zu "
                     "bytes, of which %zu are static here",
                     most, launch->static_shared);
}

bool gl_explain_limits(gl_buffer *out, const gpulog_private_launch *launch, int ordinal) {
  size_t before = out->size;
  check_axes(out, "grid", launch->grid, ordinal, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  check_threads(out, launch, ordinal);
  check_shared(out, launch, ordinal);
  return out->size > before;
}
