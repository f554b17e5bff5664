/* gpulog.h's calls under GPULOG_DISABLE and GPULOG_USE_PRINTF, where there is no library. */
#ifndef GPULOG_GPULOG_H
#include <gpulog/gpulog.h>
#elif !defined(GPULOG_INERT_H)
#define GPULOG_INERT_H

#define GPULOG_INERT_CALL(name, parameters, unused)                                                \
  static inline gpulog_status name parameters {                                                    \
    unused;                                                                                        \
    return GPULOG_OK;                                                                              \
  }

GPULOG_INERT_CALL(gpulog_init, (const gpulog_options *options), (void)options)
GPULOG_INERT_CALL(gpulog_shutdown, (void), (void)0)
GPULOG_INERT_CALL(gpulog_drain, (void), (void)0)
GPULOG_INERT_CALL(gpulog_drain_stream, (struct CUstream_st * stream), (void)stream)
GPULOG_INERT_CALL(gpulog_poll, (void), (void)0)
GPULOG_INERT_CALL(gpulog_attach, (void), (void)0)
GPULOG_INERT_CALL(gpulog_attach_module, (struct CUmod_st * module), (void)module)
GPULOG_INERT_CALL(gpulog_attach_library, (struct CUlib_st * library), (void)library)
GPULOG_INERT_CALL(gpulog_configure, (const char *name, const char *value),
                  ((void)name, (void)value))
GPULOG_INERT_CALL(gpulog_mark, (struct CUstream_st * stream, const char *name, int64_t value),
                  ((void)stream, (void)name, (void)value))
GPULOG_INERT_CALL(gpulog_tensor,
                  (struct CUstream_st * stream, const char *name, const gpulog_view *array),
                  ((void)stream, (void)name, (void)array))
GPULOG_INERT_CALL(gpulog_add_sink, (gpulog_sink * sink, void *context), ((void)sink, (void)context))
GPULOG_INERT_CALL(gpulog_remove_sink, (gpulog_sink * sink, void *context),
                  ((void)sink, (void)context))
GPULOG_INERT_CALL(gpulog_get_stats, (gpulog_stats * stats), (void)stats)
GPULOG_INERT_CALL(gpulog_inert, (int unused), (void)unused)

static inline const char *gpulog_last_error(void) {
  return "";
}

static inline int gpulog_last_cuda_error(void) {
  return 0;
}

static inline const char *gpulog_explain(int cuda_error) {
  return cuda_error ? "a CUDA call failed; this build has no gpulog library to explain it" : "";
}

#ifdef GPULOG_DISABLE
#define gpulog_host(level, ...) gpulog_inert(0 && printf(__VA_ARGS__) + (int)(level))
#else
#include <stdarg.h>
#include <string.h>

#ifndef GPULOG_MIN_LEVEL
#define GPULOG_MIN_LEVEL GPULOG_LEVEL_INFO
#endif

GPULOG_CHECK_FORMAT(2, 3)
static inline gpulog_status gpulog_host(gpulog_level level, const char *format, ...) {
  va_list arguments;
  if ((int)level < (int)GPULOG_MIN_LEVEL)
    return GPULOG_OK;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  if (!*format || format[strlen(format) - 1] != '\n')
    putchar('\n');
  return GPULOG_OK;
}

/* Device printf comes out at a synchronize, which programs leave to the drain. */
#ifdef __CUDACC__
static inline gpulog_status gpulog_status_of(cudaError_t error) {
  return error == cudaSuccess ? GPULOG_OK : GPULOG_ERROR_CUDA;
}

#define gpulog_drain() gpulog_status_of(cudaDeviceSynchronize())
#define gpulog_shutdown() gpulog_status_of(cudaDeviceSynchronize())
#define gpulog_drain_stream(stream) gpulog_status_of(cudaStreamSynchronize(stream))
#endif
#endif

#define GPULOG_CHECK(...) (__VA_ARGS__)

#endif
