#include "run/hooks/refusals.h"

#include "cuda/diagnosis.h"
#include "cuda/driver.h"
#include "cuda/errors.h"
#include "report/report.h"
#include "run/hooks/registry.h"
#include "run/hooks/session.h"
#include "run/origin/origin.h"
#include "session/drain.h"

enum { MOST_REPORTS = 5 };

static bool is_news(const gl_kernel *kernel, int error) {
  static gl_map told; /* under the registry's lock */
  if (gl_checks_launch || gl_is_nested() || gl_is_fatal(error) || error == CUDA_ERROR_DEINITIALIZED)
    return false;
  const uintptr_t key[] = {(uintptr_t)kernel, (uintptr_t)error};
  gl_registry_lock();
  const size_t before = told.count;
  if (before <= MOST_REPORTS)
    gl_map_put(&told, GL_KEY(key), 1);
  const bool is_new = told.count > before;
  gl_registry_unlock();
  if (is_new && before == MOST_REPORTS)
    gl_warn("CUDA has refused more kernels, which are not shown");
  return is_new && before < MOST_REPORTS;
}

/* From CUDA 12.9 on, the driver keeps a log. A failed call ends it with "Returning" and the error,
 * and the line before that may say why. */
static void add_drivers_words(gl_buffer *out) {
  size_t size = 25600; /* the most that it holds */
  char *log = calloc(size + 1, 1);
  if (log && !GL_CU(LogsDumpToMemory)(NULL, log, &size, 0)) {
    const char *lines[2] = {"", ""};
    for (char *rest = log, *line; (line = strsep(&rest, "\n")) && *line; lines[1] = line)
      lines[0] = lines[1];
    const char *reason = strstr(lines[0], "] ");
    if (reason && !strstr(reason, "Returning ") && strstr(lines[1], "Returning "))
      gl_buffer_printf(out, "\n  the driver says: %s", reason + 2);
  }
  free(log);
}

/* It comes before any other call, which might add to the driver's log. */
static gl_buffer details_for(const gl_call *call) {
  gl_buffer details = {0};
  add_drivers_words(&details);
  const gl_caller *caller = gl_caller_now(call->return_address);
  gl_buffer_printf(&details, "%s", caller ? "\n  launched from: " : "");
  gl_caller_describe(&details, caller);
  gl_hooked_open_log();
  return details;
}

/* 0 if the driver does not tell. */
static int attribute_of(gl_kernel_handle handle, CUfunction_attribute which) {
  int value = 0;
  if (GL_CU(FuncGetAttribute)(&value, which, handle))
    GL_CU(KernelGetAttribute)(&value, which, handle, gl_current_device());
  return value;
}

void gl_report_refusal(const gl_call *call, gl_kernel_handle handle, const gl_launch *launch,
                       unsigned shared_bytes, int error) {
  if (!is_news(launch->kernel, error))
    return;
  gl_buffer details = details_for(call);
  gpulog_private_launch refused = {.call = gl_kernel_name(launch->kernel),
                                   .shared_bytes = shared_bytes};
  memcpy(refused.grid, launch->grid, sizeof refused.grid);
  memcpy(refused.block, launch->block, sizeof refused.block);
  refused.max_threads = attribute_of(handle, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  refused.registers = attribute_of(handle, CU_FUNC_ATTRIBUTE_NUM_REGS);
  refused.max_dynamic_shared =
      attribute_of(handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  refused.static_shared = (size_t)attribute_of(handle, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  gl_diagnose_launch(error, gl_current_device(), &refused, gl_buffer_text(&details));
  gl_buffer_free(&details);
}

void gl_report_unloadable(const gl_call *call, gl_kernel *kernel, int error) {
  /* NCCL asks about each of its kernels, to learn which of them this GPU can run. */
  if ((error != CUDA_ERROR_NO_BINARY_FOR_GPU && error != CUDA_ERROR_UNSUPPORTED_PTX_VERSION) ||
      (kernel && strncmp(gl_kernel_name(kernel), "nccl", strlen("nccl")) == 0) ||
      !is_news(kernel, error))
    return;
  gl_buffer details = details_for(call);
  gl_diagnose_unloadable(error, gl_current_device(),
                         kernel ? gl_kernel_name(kernel) : "some GPU code",
                         gl_buffer_text(&details));
  gl_buffer_free(&details);
}
