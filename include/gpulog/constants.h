/* The names that kernels, programs and log files share. Their values never change.
 * This header includes nothing, because run-time compilation has no standard headers. */
#ifndef GPULOG_CONSTANTS_H
#define GPULOG_CONSTANTS_H

#define GPULOG_VERSION_MAJOR 0
#define GPULOG_VERSION_MINOR 3
#define GPULOG_VERSION_PATCH 0

#define GPULOG_MAX_ARGUMENTS 64
#define GPULOG_MAX_STRING 4096   /* bytes; a longer string is cut with a mark */
#define GPULOG_MAX_ELEMENTS 1024 /* a longer array is cut with a mark */
#define GPULOG_MAX_MARKS 8
#define GPULOG_MAX_MARK_NAME 63 /* bytes */
#define GPULOG_MAX_WIDTH 65535  /* of a conversion's width or precision */
#define GPULOG_MAX_AXES 8       /* of a tensor */

typedef enum gpulog_level {
  GPULOG_LEVEL_TRACE = 0,
  GPULOG_LEVEL_DEBUG = 1,
  GPULOG_LEVEL_INFO = 2,
  GPULOG_LEVEL_WARN = 3,
  GPULOG_LEVEL_ERROR = 4,
  GPULOG_LEVEL_OFF = 5
} gpulog_level;

/* Narrower integers, bool and enums widen to 32 bits; narrower floats widen to float. */
typedef enum gpulog_type {
  GPULOG_TYPE_INT32 = 1,
  GPULOG_TYPE_UINT32 = 2,
  GPULOG_TYPE_INT64 = 3,
  GPULOG_TYPE_UINT64 = 4,
  GPULOG_TYPE_FLOAT32 = 5,
  GPULOG_TYPE_FLOAT64 = 6,
  GPULOG_TYPE_POINTER = 7,
  GPULOG_TYPE_STRING = 8
} gpulog_type;

/* The type of a tensor's elements. */
typedef enum gpulog_dtype {
  GPULOG_BOOL = 1,
  GPULOG_INT8 = 2,
  GPULOG_UINT8 = 3,
  GPULOG_INT16 = 4,
  GPULOG_UINT16 = 5,
  GPULOG_INT32 = 6,
  GPULOG_UINT32 = 7,
  GPULOG_INT64 = 8,
  GPULOG_UINT64 = 9,
  GPULOG_FLOAT8_E4M3FN = 10,
  GPULOG_FLOAT8_E5M2 = 11,
  GPULOG_FLOAT16 = 12,
  GPULOG_BFLOAT16 = 13,
  GPULOG_FLOAT32 = 14,
  GPULOG_FLOAT64 = 15
} gpulog_dtype;

typedef enum gpulog_kind {
  /* One line, laid out by the pattern. */
  GPULOG_KIND_MESSAGE = 0,
  /* From gpulog_printf or cuPrintf: exact bytes, with no pattern and no added newline. */
  GPULOG_KIND_PRINT = 1,
  /* The end of a timed scope. The message is its name; the one argument is its nanoseconds. */
  GPULOG_KIND_SPAN = 2,
  /* Records that were lost. The first argument is how many; file, line and function are those of
   * the call that lost them, or empty when that is not known. */
  GPULOG_KIND_LOSS = 3,
  /* Records that gpulog_first or gpulog_assert counted instead of keeping; laid out as a loss. */
  GPULOG_KIND_SKIPPED = 4,
  /* What gpulog itself told the user on stderr. The arguments are the text and the cudaError_t,
   * or 0. */
  GPULOG_KIND_REPORT = 5
} gpulog_kind;

#endif
