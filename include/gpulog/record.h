/* A record as callbacks and the log reader hand it over, and the status of a call. */
#ifndef GPULOG_RECORD_H
#define GPULOG_RECORD_H

#include <gpulog/constants.h>

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(GPULOG_STATIC)
#define GPULOG_API __attribute__((visibility("default")))
#else
#define GPULOG_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gpulog_status {
  GPULOG_OK = 0,
  GPULOG_ERROR_USAGE = 1,   /* a call out of turn, or a bad argument */
  GPULOG_ERROR_SETTING = 2, /* a bad option or environment variable */
  GPULOG_ERROR_CUDA = 3,
  GPULOG_ERROR_IO = 4,
  GPULOG_ERROR_MEMORY = 5,
  GPULOG_ERROR_TIMEOUT = 6,
  GPULOG_ERROR_FORMAT = 7,  /* not a log, or one that this release cannot read */
  GPULOG_ERROR_DAMAGED = 8, /* part of a log is missing; the rest can be read */
  GPULOG_END = 9            /* a reader has no more records */
} gpulog_status;

enum {
  GPULOG_ARGUMENT_ARRAY = 1, /* from gpulog_array */
  GPULOG_ARGUMENT_CUT = 2,   /* the string or array was longer than its limit */
  GPULOG_ARGUMENT_NULL = 4,  /* the string was a null pointer */
  GPULOG_ARGUMENT_WIDE = 8   /* each vector of two is a 128-bit integer, low half first */
};

typedef struct gpulog_argument {
  const char *name; /* the argument's source text, or "" */
  gpulog_type type; /* of the value, or of each element */
  uint32_t flags;   /* GPULOG_ARGUMENT_... */
  uint32_t width;   /* 1 to 4 for a vector or an array of vectors, otherwise 0 */
  uint32_t length;  /* a string's bytes, or the numbers in a vector or array; otherwise 0 */
  union {
    int64_t i;            /* INT32, INT64 */
    uint64_t u;           /* UINT32, UINT64, POINTER */
    double f;             /* FLOAT32, FLOAT64 */
    const char *s;        /* STRING, with a final NUL */
    const void *elements; /* a vector or array: read it with gpulog_element */
  } value;
} gpulog_argument;

/* Number `index` (below `length`) of a vector or array, as a plain argument. */
GPULOG_API gpulog_argument gpulog_element(const gpulog_argument *argument, uint32_t index);

/* What gpulog_mark had last set a name to. */
typedef struct gpulog_mark_value {
  const char *name;
  int64_t value;
} gpulog_mark_value;

#define GPULOG_HOST (-1)

typedef struct gpulog_record {
  gpulog_kind kind;
  gpulog_level level;
  int64_t time_ns; /* since 1970, UTC */
  int32_t rank;
  int32_t device;  /* a CUDA ordinal, or GPULOG_HOST */
  uint32_t launch; /* counts this device's launches that logged, from 1; 0 on the host */
  uint32_t sm;
  uint32_t warp; /* within the block */
  uint32_t block[3];
  uint32_t thread[3]; /* on the host, thread[0] numbers the threads that logged */
  uint32_t grid_size[3];
  uint32_t block_size[3];
  uint32_t line;
  const char *file; /* as the compiler saw it */
  const char *function;
  const char *format;
  const char *message; /* with a final NUL; only GPULOG_KIND_PRINT keeps a trailing newline */
  size_t message_length;
  size_t argument_count;
  const gpulog_argument *arguments;
  const char *kernel;             /* its demangled name, or "" if that is not known */
  const char *template_arguments; /* of the function, as "float, 64"; or "" */
  size_t mark_count;
  gpulog_mark_value marks[GPULOG_MAX_MARKS];
} gpulog_record;

#ifdef __cplusplus
}
#endif

#endif
