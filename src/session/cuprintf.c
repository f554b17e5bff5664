/* The host half of the old cuPrintf interface. */
#include "report/report.h"
#include "session/drain.h"

enum { INVALID_VALUE = 1, MISSING_CONFIGURATION = 52, NOT_PERMITTED = 800, UNKNOWN = 999 };

/* The old interface is not counted: one end undoes any number of inits. */
static atomic_bool started;

static int as_cuda_error(gpulog_status status) {
  if (status == GPULOG_ERROR_CUDA && gpulog_last_cuda_error())
    return gpulog_last_cuda_error();
  return status == GPULOG_OK              ? 0
         : status == GPULOG_ERROR_SETTING ? INVALID_VALUE
         : status == GPULOG_ERROR_USAGE   ? NOT_PERMITTED
         : status == GPULOG_ERROR_TIMEOUT ? CUDA_ERROR_NOT_READY
                                          : UNKNOWN;
}

static void set_up_session(void) {
  gl_session *session = gl_session_acquire();
  if (!session)
    return;
  session->awaits_display = true;
  const gl_gpu *gpu = gl_devices_attached(session->devices)
                          ? gl_devices_gpu(session->devices, gl_current_device())
                          : NULL;
  if (gpu)
    gl_gpu_lift_restriction(gpu);
  gl_session_release();
}

int gpulog_private_cuprintf_init(size_t ring) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.text = "stdout";
  options.ring = GL_MAX(ring, GL_MIN_CAPACITY);
  bool again = atomic_exchange(&started, true);
  gpulog_status status = again ? gpulog_attach() : gpulog_init(&options);
  if (!status)
    set_up_session();
  else if (!again)
    started = false;
  return as_cuda_error(status);
}

int gpulog_private_cuprintf_display(FILE *stream, int show_ids, const char *file, int line,
                                    gpulog_runtime runtime) {
  if (gl_refuse_nested("cudaPrintfDisplay"))
    return NOT_PERMITTED;
  gl_session *session = gl_session_acquire();
  if (!session || session->stands_by) {
    if (session)
      gl_session_release();
    gl_report(GPULOG_ERROR_USAGE, MISSING_CONFIGURATION,
              "cudaPrintfDisplay has nothing to show: cudaPrintfInit was not called, or failed");
    return MISSING_CONFIGURATION;
  }
  gpulog_status status =
      gl_run_drain(session, &(gl_drain){.place = {"cudaPrintfDisplay", file, line},
                                        .runtime = runtime,
                                        .text = stream,
                                        .print_ids = show_ids});
  gl_session_release();
  return as_cuda_error(status);
}

void gpulog_private_cuprintf_end(const char *file, int line, gpulog_runtime runtime) {
  if (atomic_exchange(&started, false))
    gpulog_shutdown_at(file, line, runtime);
}
