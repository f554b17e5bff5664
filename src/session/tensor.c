/* gpulog_tensor. */
#include "cuda/tensor.h"

#include "cuda/diagnosis.h"
#include "report/host_log.h"
#include "report/report.h"
#include "session/session.h"
#include "session/start.h"
#include "session/stop.h"
#include "tensor/sites.h"

typedef struct call {
  const char *file;
  uint32_t line;
  CUstream stream;
  const char *name;
  const gpulog_view *array;
} call;

static gpulog_status refuse(const call *made, const char *why) {
  return gl_fail(GPULOG_ERROR_USAGE, "cannot log the tensor \"%.60s\" at %s:%u: %s",
                 made->name ? made->name : "", basename(made->file), made->line, why);
}

/* The first call may come within a graph capture, which a visit leaves whole. */
static gpulog_status prepare(const gl_session *session, int ordinal, CUcontext context) {
  const gl_visit visit = context ? gl_enter(context) : (gl_visit){0};
  const int error = gl_tensor_load();
  gl_watch_process();
  const gpulog_status status =
      error ? gl_diagnose_own(error, ordinal, "gpulog_tensor cannot load its kernels")
            : gl_devices_attach_gpu(session->devices, ordinal);
  if (context)
    gl_leave(visit);
  return status;
}

static gpulog_status log_tensor(const gl_session *session, const call *made, gl_tensor_job *job,
                                gl_tensor_extent extent) {
  int error = gl_driver_load();
  if (error)
    return gl_diagnose_own(error, -1, "CUDA cannot start, so no tensor can be logged");
  int of_stream = 0;
  CUcontext context = gl_context_of_stream(made->stream, &of_stream);
  const int ordinal = job->count ? gl_device_of_address(extent.lowest) : of_stream;
  if (ordinal < 0)
    return refuse(made, "it is not in a GPU's memory");
  if (job->count > 1 && gl_device_of_address(extent.highest) != ordinal)
    return refuse(made, "its shape and strides reach beyond the GPU's memory");
  /* A default stream is that of the tensor's GPU, whichever is current. */
  const bool is_elsewhere = !context || of_stream != ordinal;
  if (is_elsewhere && (uintptr_t)made->stream > (uintptr_t)CU_STREAM_PER_THREAD)
    return refuse(made, "the stream is not one of its GPU's");

  if (!gl_devices_may_use(session->devices, ordinal))
    return GPULOG_OK;
  const bool is_ready =
      gl_tensor_is_loaded() && gl_devices_is_up_to_date(session->devices, ordinal);
  const gpulog_status status = is_ready ? GPULOG_OK : prepare(session, ordinal, context);
  if (status)
    return status;
  if (is_elsewhere)
    context = gl_gpu_device(gl_devices_gpu(session->devices, ordinal))->context;

  gl_describe_summary(job, made->file, made->line);
  error = gl_tensor_launch(GL_SUMMARIZE, job, ordinal, context, made->stream);
  if (!error && made->array->values) {
    gl_describe_elements(job, made->file, made->line);
    error = gl_tensor_launch(GL_LOG_ELEMENTS, job, ordinal, context, made->stream);
  }
  return error ? gl_diagnose_own(error, ordinal, "gpulog_tensor cannot launch its kernel")
               : GPULOG_OK;
}

gpulog_status gpulog_tensor_at(const char *file, int line, struct CUstream_st *stream,
                               const char *name, const gpulog_view *array) {
  const call made = {file && *file ? file : "?", (uint32_t)line, stream, name, array};
  gl_tensor_job job;
  gl_tensor_extent extent;
  const char *refusal = gl_tensor_plan(&job, &extent, name, array);
  if (refusal)
    return refuse(&made, refusal);
  gl_session *session = NULL;
  gpulog_status status = gpulog_private_start_for_tensors();
  if (status || (status = gl_session_require(&session, "gpulog_tensor")))
    return status;
  if (gl_host_log_wants(GPULOG_LEVEL_INFO, made.file, made.line))
    status = log_tensor(session, &made, &job, extent);
  gl_session_release();
  return status;
}

gpulog_status(gpulog_tensor)(struct CUstream_st *stream, const char *name,
                             const gpulog_view *array) {
  return gpulog_tensor_at(NULL, 0, stream, name, array);
}

/* For Python, where each argument of a call costs time. After the shape come the strides. */
enum { LINE, STREAM, DATA, TYPE, VALUES, AXES, SHAPE };
GPULOG_API gpulog_status gpulog_private_tensor(const char *file, const char *name,
                                               const int64_t *words);

gpulog_status gpulog_private_tensor(const char *file, const char *name, const int64_t *words) {
  const gpulog_view array = {
      (const void *)words[DATA],   (gpulog_dtype)words[TYPE], (int)words[AXES], words + SHAPE,
      words + SHAPE + words[AXES], (int)words[VALUES]};
  return gpulog_tensor_at(file, (int)words[LINE], (CUstream)words[STREAM], name, &array);
}
