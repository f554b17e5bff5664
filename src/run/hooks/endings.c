/* The start of a primary context; and the end of any, before which its records must be delivered.
 */
#include "cuda/driver.h"
#include "report/report.h"
#include "ring/memory.h"
#include "run/hooks/bindings.h"
#include "run/hooks/libraries.h"
#include "run/hooks/session.h"

#include <strings.h>

typedef struct primary_context {
  CUcontext _Atomic handle;
  atomic_int references; /* the program's */
} primary_context;

static primary_context *primary_of(CUdevice device) {
  static primary_context all[GL_MAX_DEVICES];
  return &all[(unsigned)device % GL_MAX_DEVICES];
}

/* `released` is the device whose primary context this is, if that may outlive the call. */
static int end(const gl_call *call, CUcontext context, const CUdevice *released) {
  unsigned long long id = 0;
  gl_cu.CtxGetId(context, &id);
  gl_pause_binding();
  gl_hooked_leave(call->symbol, context);
  const int error = gl_call_driver(call);
  if (!error && !(released && gl_device_is_active(*released))) {
    gl_forget_context(context, id);
    gl_forget_copies(context);
  }
  gl_resume_binding();
  return error;
}

static int end_primary(const gl_call *call, CUdevice device, bool is_release) {
  CUcontext context = primary_of(device)->handle;
  return context && gl_driver_loaded() && gl_device_is_active(device)
             ? end(call, context, is_release ? &device : NULL)
             : gl_call_driver(call);
}

int gl_on_retain(const gl_call *call, struct gl_retain *retain) {
  const int error = gl_call_driver(call);
  if (error)
    return error;
  primary_of(retain->device)->handle = *retain->context;
  primary_of(retain->device)->references++;
  /* A load waits for running kernels, and such a program counts on there being no later one. */
  const char *loading = getenv("CUDA_MODULE_LOADING");
  if (loading && strcasecmp(loading, "EAGER") == 0 && !gl_is_nested() && !gl_driver_load())
    gl_copy_libraries(*retain->context);
  return 0;
}

int gl_on_release(const gl_call *call, CUdevice *device) {
  return --primary_of(*device)->references ? gl_call_driver(call)
                                           : end_primary(call, *device, true);
}

int gl_on_reset(const gl_call *call, CUdevice *device) {
  return end_primary(call, *device, false);
}

int gl_on_destroy_context(const gl_call *call, CUcontext *context) {
  return *context && gl_driver_loaded() ? end(call, *context, NULL) : gl_call_driver(call);
}
