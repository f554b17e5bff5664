/* The host side of gpulog. See docs/host.md. Any thread may make any call. A failure is returned,
 * and also explained on stderr or to the program's handler. */
#ifndef GPULOG_GPULOG_H
#define GPULOG_GPULOG_H

#include <gpulog/record.h>

#include <stdio.h>

#if defined(GPULOG_DISABLE) || defined(GPULOG_USE_PRINTF)
#define GPULOG_INERT
#endif

#ifdef __GNUC__
#define GPULOG_CHECK_FORMAT(index, first) __attribute__((format(__printf__, index, first)))
#else
#define GPULOG_CHECK_FORMAT(index, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gpulog_on_full {
  GPULOG_ON_FULL_DROP = 0,
  GPULOG_ON_FULL_OVERWRITE = 1,
  GPULOG_ON_FULL_WAIT = 2
} gpulog_on_full;

/* Takes an explanation in place of stderr. A warning has the status GPULOG_OK. */
typedef void gpulog_handler(gpulog_status status, const char *text, void *context);

/* Start from GPULOG_OPTIONS_INIT. Each setting's environment variable wins over its field. */
typedef struct gpulog_options {
  size_t size;
  const char *file;       /* GPULOG_FILE */
  const char *text;       /* GPULOG_TEXT: "stdout", "stderr" or "off" */
  FILE *text_stream;      /* any other stream, in place of `text`; open until shutdown */
  const char *pattern;    /* GPULOG_PATTERN */
  gpulog_level level;     /* GPULOG_LEVEL */
  gpulog_on_full on_full; /* GPULOG_ON_FULL */
  size_t ring;            /* GPULOG_RING, in bytes; 0 for the default */
  const char *devices;    /* GPULOG_DEVICES */
  long rank;              /* GPULOG_RANK; -1 to ask the launcher */
  double flush;           /* GPULOG_FLUSH, in seconds; 0 for off */
  double timeout;         /* GPULOG_TIMEOUT, in seconds; 0 for none */
  const char *rescue;     /* GPULOG_RESCUE */
  const char *site;       /* GPULOG_SITE */
  const char *block;      /* GPULOG_BLOCK */
  const char *thread;     /* GPULOG_THREAD */
  gpulog_handler *handler;
  void *handler_context;
} gpulog_options;

#define GPULOG_OPTIONS_INIT                                                                        \
  {                                                                                                \
    sizeof(gpulog_options), NULL, NULL, NULL, NULL, GPULOG_LEVEL_INFO, GPULOG_ON_FULL_WAIT, 0,     \
        NULL, -1, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL                                         \
  }

/* Since gpulog_init, as of the last drain or poll. They can still be read after shutdown. */
typedef struct gpulog_stats {
  size_t size;
  uint64_t delivered;
  uint64_t lost;
  uint64_t skipped;          /* by gpulog_first, gpulog_assert or GPULOG_RATE */
  uint64_t unreadable_bytes; /* never finished; if there are any, `lost` is a lower bound */
  uint64_t ring_needed;      /* the ring that would have lost nothing, or 0 if this one did */
} gpulog_stats;

#define GPULOG_STATS_INIT                                                                          \
  { sizeof(gpulog_stats), 0, 0, 0, 0, 0 }

/* An array in a GPU's memory, for gpulog_tensor. */
typedef struct gpulog_view {
  const void *data; /* the element whose indices are all 0 */
  gpulog_dtype type;
  int axes;
  const int64_t *shape;
  const int64_t *strides; /* in elements; NULL if it is contiguous, with the last axis innermost */
  int values;             /* whether to log each element too */
} gpulog_view;

/* The record and all that it points to last until the callback returns. */
typedef void gpulog_sink(const gpulog_record *record, void *context);

/* cudaStream_t, CUmodule and CUlibrary, without their headers. */
struct CUstream_st;
struct CUmod_st;
struct CUlib_st;

/* A pending CUDA error belongs to one copy of cudart, and a program may hold several. So the macros
 * below pass the cudaGetLastError of the file that uses them, if that file has included it by then:
 * the header's guard expands to nothing if so, and to its own name if not. */
typedef void (*gpulog_runtime)(void);
#define GPULOG_RUNTIME GPULOG_RUNTIME_IF(__CUDA_RUNTIME_API_H__)
#define GPULOG_RUNTIME_IF(guard) GPULOG_RUNTIME_PASTE(guard)
#define GPULOG_RUNTIME_PASTE(guard) GPULOG_RUNTIME_WHEN##guard
#define GPULOG_RUNTIME_WHEN ((gpulog_runtime)cudaGetLastError)
#define GPULOG_RUNTIME_WHEN__CUDA_RUNTIME_API_H__ ((gpulog_runtime)0)

#ifdef GPULOG_INERT
#include <gpulog/inert.h>
#else

/* NULL for the defaults. Counted: each success needs its own gpulog_shutdown. */
GPULOG_API gpulog_status gpulog_init(const gpulog_options *options);
/* Drains, and the last one releases everything. */
GPULOG_API gpulog_status gpulog_shutdown(void);

/* Checks the last launch, synchronizes the current device, checks again, and delivers. */
GPULOG_API gpulog_status gpulog_drain(void);
/* The same, but waits for this stream alone. */
GPULOG_API gpulog_status gpulog_drain_stream(struct CUstream_st *stream);
/* Delivers what is finished, with no synchronize and no error check. */
GPULOG_API gpulog_status gpulog_poll(void);

/* Covers the current device, and code that was loaded since gpulog_init. */
GPULOG_API gpulog_status gpulog_attach(void);
/* These cover code from NVRTC or nvcc -cubin, on the current device. */
GPULOG_API gpulog_status gpulog_attach_module(struct CUmod_st *module);
GPULOG_API gpulog_status gpulog_attach_library(struct CUlib_st *library);

/* Sets "level", "site", "block", "thread", "kernel" or "rank" for later launches. */
GPULOG_API gpulog_status gpulog_configure(const char *name, const char *value);

/* From this point of the stream on, the device's records carry `name` with this value; host records
 * do from this call on. It does not wait. `stream` may be NULL, with no GPU too. */
GPULOG_API gpulog_status gpulog_mark(struct CUstream_st *stream, const char *name, int64_t value);

/* Logs a summary of the array as it is at this point of the stream. It does not wait. See
 * docs/tensors.md. */
GPULOG_API gpulog_status gpulog_tensor(struct CUstream_st *stream, const char *name,
                                       const gpulog_view *array);

/* A sink stays until it is removed, across gpulog_shutdown too. */
GPULOG_API gpulog_status gpulog_add_sink(gpulog_sink *sink, void *context);
GPULOG_API gpulog_status gpulog_remove_sink(gpulog_sink *sink, void *context);

GPULOG_API gpulog_status gpulog_get_stats(gpulog_stats *stats);

/* This thread's last failure: its explanation ("" if none), and its cudaError_t (0 if none). */
GPULOG_API const char *gpulog_last_error(void);
GPULOG_API int gpulog_last_cuda_error(void);

/* What a cudaError_t means here and what to do. The text lasts until this thread's next call. */
GPULOG_API const char *gpulog_explain(int cuda_error);

/* What the macros call. */
GPULOG_API gpulog_status gpulog_init_at(const char *programs, const gpulog_options *options);
GPULOG_API gpulog_status gpulog_shutdown_at(const char *file, int line, gpulog_runtime runtime);
GPULOG_API gpulog_status gpulog_drain_at(const char *file, int line, gpulog_runtime runtime);
GPULOG_API gpulog_status gpulog_drain_stream_at(struct CUstream_st *stream, int per_thread,
                                                const char *file, int line, gpulog_runtime runtime);
GPULOG_API gpulog_status gpulog_host_at(gpulog_level level, const char *file, int line,
                                        const char *function, const char *source,
                                        const char *format, ...) GPULOG_CHECK_FORMAT(6, 7);
GPULOG_API gpulog_status gpulog_tensor_at(const char *file, int line, struct CUstream_st *stream,
                                          const char *name, const gpulog_view *array);
GPULOG_API void gpulog_check_before(int pending);
GPULOG_API int gpulog_check_after(int result, const char *call, const char *file, int line,
                                  gpulog_runtime runtime);
GPULOG_API void gpulog_private_follow_capture(struct CUstream_st *stream);
GPULOG_API void gpulog_private_before_reset(void);
GPULOG_API void gpulog_private_after_module_load(struct CUmod_st *module);
GPULOG_API void gpulog_private_after_library_load(struct CUlib_st *library);

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define GPULOG_PER_THREAD_STREAM 1
#else
#define GPULOG_PER_THREAD_STREAM 0
#endif

/* The static library's build files define this as the folder of gpulog-rescue. */
#ifdef GPULOG_PROGRAMS
#define gpulog_init(...) gpulog_init_at(GPULOG_PROGRAMS, __VA_ARGS__)
#endif

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static inline struct CUstream_st *gpulog_own_stream(struct CUstream_st *stream) {
  return stream ? stream : (struct CUstream_st *)2; /* cudaStreamPerThread */
}
#define gpulog_mark(stream, ...) gpulog_mark(gpulog_own_stream(stream), __VA_ARGS__)
#else
#define gpulog_own_stream(stream) (stream)
#endif

#define gpulog_shutdown() gpulog_shutdown_at(__FILE__, __LINE__, GPULOG_RUNTIME)
#define gpulog_drain() gpulog_drain_at(__FILE__, __LINE__, GPULOG_RUNTIME)
#define gpulog_drain_stream(stream)                                                                \
  gpulog_drain_stream_at(stream, GPULOG_PER_THREAD_STREAM, __FILE__, __LINE__, GPULOG_RUNTIME)
#define gpulog_tensor(stream, ...)                                                                 \
  gpulog_tensor_at(__FILE__, __LINE__, gpulog_own_stream(stream), __VA_ARGS__)

/* gpulog_host(level, format, ...): a host record from plain C. */
#define gpulog_host(level, ...)                                                                    \
  gpulog_host_at(level, __FILE__, __LINE__, __func__, #__VA_ARGS__, __VA_ARGS__)

/* Runs a CUDA runtime call once, explains a failure, and yields its cudaError_t. */
#define GPULOG_CHECK(...)                                                                          \
  gpulog_as_cuda_error(                                                                            \
      (gpulog_check_before(cudaPeekAtLastError()),                                                 \
       gpulog_check_after((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__, GPULOG_RUNTIME)))

#endif

#ifdef __cplusplus
}

/* A function, since a cast whose value goes unused draws a warning. */
extern "C++" template <class Error> inline Error gpulog_convert_error(int error) {
  return static_cast<Error>(error);
}
#define gpulog_as_cuda_error gpulog_convert_error<cudaError_t>
#else
static inline unsigned gpulog_as_cuda_error(int error) {
  return (unsigned)error;
}
#endif

#include <gpulog/wrappers.h>

#endif
