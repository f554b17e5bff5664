/* gpulog_host: takes C's variable arguments by their format, and makes the record that the C++
 * header would have made. */
#include "report/report.h"
#include "ring/description.h"
#include "text/format.h"

#include <gpulog/detail/private.h>

typedef struct packer {
  uint8_t types[GPULOG_MAX_ARGUMENTS + 1];
  uint32_t count;
  gl_buffer columns, tail;
  char problem[96];
} packer;

static void put(packer *out, gpulog_type type, const void *value, size_t size) {
  if (out->count < GL_COUNT(out->types))
    out->types[out->count] = (uint8_t)type;
  out->count++;
  gl_buffer_append(&out->columns, value, size);
}

static void put_string(packer *out, const char *text, int precision) {
  size_t bound =
      precision < 0 || precision > GPULOG_MAX_STRING ? GPULOG_MAX_STRING + 1 : (size_t)precision;
  uint32_t length = text ? (uint32_t)strnlen(text, bound) : 0;
  uint32_t flags = !text ? GL_EXTENT_NULL : length > GPULOG_MAX_STRING ? GL_EXTENT_CUT : 0;
  length = GL_MIN(length, GPULOG_MAX_STRING);
  put(out, GPULOG_TYPE_STRING, &(uint32_t){length | flags}, sizeof length);
  gl_buffer_append(&out->tail, text, length);
  gl_buffer_append(&out->tail, "\0\0\0", 4 - length % 4);
}

static int put_int(packer *out, gpulog_type type, va_list *list) {
  int value = va_arg(*list, int);
  put(out, type, &value, sizeof value);
  return value;
}

static void put_conversion(packer *out, gl_conversion conversion, va_list *list) {
  if (conversion.width == GL_FROM_ARGUMENT)
    put_int(out, GPULOG_TYPE_INT32, list);
  if (conversion.precision == GL_FROM_ARGUMENT)
    conversion.precision = put_int(out, GPULOG_TYPE_INT32, list);
  bool is_signed = strchr("dic", conversion.letter);
  if (conversion.letter == 's')
    put_string(out, va_arg(*list, const char *), conversion.precision);
  else if (conversion.letter == 'p')
    put(out, GPULOG_TYPE_POINTER, &(void *){va_arg(*list, void *)}, sizeof(void *));
  else if (gl_is_float_letter(conversion.letter))
    put(out, GPULOG_TYPE_FLOAT64, &(double){va_arg(*list, double)}, sizeof(double));
  else if (conversion.size > GL_SIZE_H)
    put(out, is_signed ? GPULOG_TYPE_INT64 : GPULOG_TYPE_UINT64,
        &(long long){va_arg(*list, long long)}, sizeof(long long));
  else if (conversion.letter != '%')
    put_int(out, is_signed ? GPULOG_TYPE_INT32 : GPULOG_TYPE_UINT32, list);
}

/* NULL, or what is wrong. */
static const char *pack(packer *out, const char *format, va_list *list) {
  size_t length = strlen(format);
  if (length > GPULOG_MAX_STRING)
    return "the format is over 4,096 bytes";
  put_string(out, format, (int)length - (length && format[length - 1] == '\n'));
  for (const char *at = format; (at = strchr(at, '%'));) {
    gl_conversion conversion;
    const char *start = at;
    at = gl_parse_conversion(start, &conversion);
    if (!conversion.letter) {
      snprintf(out->problem, sizeof out->problem, "gpulog does not take the conversion %.*s",
               (int)GL_MIN(at - start, 32), start);
      return out->problem;
    }
    put_conversion(out, conversion, list);
  }
  return out->count > GL_COUNT(out->types) ? "there are more than 64 arguments" : NULL;
}

gpulog_status gpulog_host_at(gpulog_level level, const char *file, int line, const char *function,
                             const char *source, const char *format, ...) {
  if (!format || (unsigned)level >= GPULOG_LEVEL_OFF)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "gpulog_host at %s:%d needs a format, and a level from trace to error",
                   basename(file), line);
  if (!gpulog_private_wanted(level, file, (unsigned)line))
    return GPULOG_OK;
  packer out = {0};
  gl_buffer description = {0};
  va_list list;
  va_start(list, format);
  const char *problem = pack(&out, format, &list);
  va_end(list);
  gpulog_status status = GPULOG_OK;
  if (!problem) {
    gl_description_write(&description,
                         &(gl_description){GL_STYLE_LINE, level, (uint32_t)line, out.count,
                                           out.types, file, function, "", source, "", NULL});
    gl_buffer_append(&out.columns, out.tail.data, out.tail.size);
  }
  if (problem)
    status = gl_fail(GPULOG_ERROR_USAGE, "gpulog_host at %s:%d cannot log \"%.200s\": %s",
                     basename(file), line, format, problem);
  else if (description.failed || out.columns.failed || out.tail.failed)
    status = gl_fail(GPULOG_ERROR_MEMORY, "gpulog_host: out of memory");
  else if (!gpulog_private_write(description.data, (const unsigned *)out.columns.data,
                                 (unsigned)out.columns.size / 4, ~0ULL, gpulog_private_now()))
    status = gl_remember(
        GPULOG_ERROR_USAGE, 0,
        "gpulog_host: the record was lost: gpulog has been shut down, or there is no room "
        "for it within a sink");
  gl_buffer_free(&description);
  gl_buffer_free(&out.columns);
  gl_buffer_free(&out.tail);
  return status;
}
