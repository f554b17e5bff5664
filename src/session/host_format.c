/* gpulog_host: takes C's variable arguments by their format, and makes the record that the C++
 * header would have made. What that header does at compile time is done here at a first call. */
#include "base/hash.h"
#include "record/group.h"
#include "report/report.h"
#include "ring/description.h"
#include "text/conversion.h"

#include <gpulog/detail/private.h>

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_FIELDS = GPULOG_MAX_ARGUMENTS + 1, KEPT_PLANS = 1 << 12, PROBES = 8 };

typedef struct host_call {
  gpulog_level level;
  int line;
  const char *file, *function, *source, *format;
} host_call;

typedef struct host_plan {
  uint64_t call_hash;
  gl_description site;
  gl_buffer description;
  uint8_t types[MAX_FIELDS];
  int precisions[MAX_FIELDS];
} host_plan;

static void add_field(host_plan *plan, gpulog_type type, int precision) {
  const uint32_t at = plan->site.argument_count++;
  if (at < MAX_FIELDS) {
    plan->types[at] = (uint8_t)type;
    plan->precisions[at] = precision;
  }
}

static gpulog_type type_of(gl_conversion conversion) {
  const bool is_signed = strchr("dic", conversion.letter);
  return conversion.letter == 's'                ? GPULOG_TYPE_STRING
         : conversion.letter == 'p'              ? GPULOG_TYPE_POINTER
         : gl_is_float_letter(conversion.letter) ? GPULOG_TYPE_FLOAT64
         : conversion.size > GL_SIZE_H ? is_signed ? GPULOG_TYPE_INT64 : GPULOG_TYPE_UINT64
         : is_signed                   ? GPULOG_TYPE_INT32
                                       : GPULOG_TYPE_UINT32;
}

static gpulog_status refuse(const host_call *call, const char *problem, const char *part,
                            ptrdiff_t size) {
  return gl_fail(GPULOG_ERROR_USAGE, "gpulog_host at %s:%d cannot log \"%.200s\": %s%.*s",
                 basename(call->file), call->line, call->format, problem, (int)GL_MIN(size, 32),
                 part);
}

/* With GL_STYLE_LINE the format is the first field, so that one site serves any number of them. */
static gpulog_status make_plan(host_plan *plan, const host_call *call, gl_style style) {
  const bool carries = style == GL_STYLE_LINE;
  plan->site = (gl_description){style,
                                call->level,
                                (uint32_t)call->line,
                                .types = plan->types,
                                .file = call->file,
                                .function = call->function,
                                .format = carries ? "" : call->format,
                                .source = call->source,
                                .condition = ""};
  const size_t length = strlen(call->format);
  if (length > GPULOG_MAX_STRING)
    return refuse(call, "the format is over 4,096 bytes", "", 0);
  if (carries)
    add_field(plan, GPULOG_TYPE_STRING, (int)length - (length && call->format[length - 1] == '\n'));
  for (const char *at = call->format; (at = strchr(at, '%'));) {
    gl_conversion conversion;
    const char *start = at;
    at = gl_parse_conversion(start, &conversion);
    if (!conversion.letter)
      return refuse(call, "gpulog does not take the conversion ", start, at - start);
    if (conversion.width == GL_FROM_ARGUMENT)
      add_field(plan, GPULOG_TYPE_INT32, 0);
    if (conversion.precision == GL_FROM_ARGUMENT)
      add_field(plan, GPULOG_TYPE_INT32, 0);
    if (conversion.letter != '%')
      add_field(plan, type_of(conversion), conversion.precision);
  }
  if (plan->site.argument_count - carries > GPULOG_MAX_ARGUMENTS)
    return refuse(call, "there are more than 64 arguments", "", 0);
  gl_description_write(&plan->description, &plan->site);
  if (plan->description.failed)
    return gl_fail(GPULOG_ERROR_MEMORY, "gpulog_host: out of memory");
  return plan->description.size > GL_MAX_DESCRIPTION
             ? refuse(call, "the call's text is over 32 KiB", "", 0)
             : GPULOG_OK;
}

/* Addresses prove nothing: a format may be a buffer, and a plugin may take another's place. */
static bool fits(const host_plan *plan, const host_call *call) {
  const gl_description *site = &plan->site;
  return site->level == call->level && site->line == (uint32_t)call->line &&
         !strcmp(site->format, call->format) && !strcmp(site->file, call->file) &&
         !strcmp(site->function, call->function) && !strcmp(site->source, call->source);
}

/* Each call in the source gets a plan for its first format. Plans are read with no lock, so they
 * are kept for good. NULL if none fits, or with a failure in `status`. */
static const host_plan *kept_plan(const host_call *call, gpulog_status *status) {
  static _Atomic(host_plan *) plans[KEPT_PLANS + PROBES];
  const uint64_t hash = gl_hash_word((uintptr_t)call->file + ((uint64_t)call->line << 40),
                                     (uintptr_t)call->source * 8 + call->level);
  for (size_t at = hash % KEPT_PLANS; at < hash % KEPT_PLANS + PROBES; at++) {
    host_plan *plan = plans[at];
    host_plan *made = plan ? NULL : calloc(1, sizeof *made);
    if (made) {
      made->call_hash = hash;
      *status = make_plan(made, call, GL_STYLE_MESSAGE);
      /* Reading it back points the site at the plan's own copy of the texts. */
      if (!*status && gl_description_read(made->description.data, &made->site) &&
          atomic_compare_exchange_strong(&plans[at], &plan, made))
        return made;
      gl_buffer_free(&made->description);
      free(made);
    }
    if (!plan || plan->call_hash == hash)
      return plan && fits(plan, call) ? plan : NULL;
  }
  return NULL;
}

static uint32_t extent_of(const char *text, int precision) {
  const size_t bound =
      precision < 0 || precision > GPULOG_MAX_STRING ? GPULOG_MAX_STRING + 1 : (size_t)precision;
  const uint32_t length = text ? (uint32_t)strnlen(text, bound) : 0;
  return !text                        ? GL_EXTENT_NULL
         : length > GPULOG_MAX_STRING ? GPULOG_MAX_STRING | GL_EXTENT_CUT
                                      : length;
}

static gpulog_status write_record(const host_plan *plan, const char *format, va_list *list) {
  uint32_t nearby[256];
  gl_key strings[MAX_FIELDS];
  uint32_t columns = 0;
  uint32_t tail = 0;
  uint32_t string_count = 0;
  for (uint32_t i = 0; i < plan->site.argument_count; i++) {
    const uint8_t type = plan->types[i];
    if (type == GPULOG_TYPE_INT32 || type == GPULOG_TYPE_UINT32) {
      nearby[columns++] = va_arg(*list, unsigned);
    } else if (type == GPULOG_TYPE_STRING) {
      const char *text = !i && plan->site.style == GL_STYLE_LINE ? format : va_arg(*list, char *);
      const bool follows_precision = i && plan->precisions[i] == GL_FROM_ARGUMENT;
      const uint32_t extent =
          extent_of(text, follows_precision ? (int)nearby[columns - 1] : plan->precisions[i]);
      nearby[columns++] = extent;
      strings[string_count++] = (gl_key){text ? text : "", extent & GL_EXTENT_LENGTH};
      tail += gl_tail_words(type, extent);
    } else {
      memcpy(nearby + columns,
             type == GPULOG_TYPE_FLOAT64 ? (void *)&(double){va_arg(*list, double)}
                                         : &(uint64_t){va_arg(*list, uint64_t)},
             sizeof(uint64_t));
      columns += 2;
    }
  }
  uint32_t *words = columns + tail <= GL_COUNT(nearby) ? nearby : calloc(columns + tail, 4);
  if (!words)
    return gl_fail(GPULOG_ERROR_MEMORY, "gpulog_host: out of memory");
  if (words != nearby)
    memcpy(words, nearby, columns * sizeof *words);
  for (uint32_t i = 0, at = columns; i < string_count; at += (uint32_t)strings[i++].size / 4 + 1) {
    words[at + strings[i].size / 4] = 0;
    memcpy(words + at, strings[i].bytes, strings[i].size);
  }
  const bool written =
      gpulog_private_write(plan->description.data, words, columns + tail, ~0ULL, 0);
  if (words != nearby)
    free(words);
  return written ? GPULOG_OK
                 : gl_remember(GPULOG_ERROR_USAGE, 0,
                               "gpulog_host: the record was lost: gpulog has been shut down, or "
                               "there is no room for it within a sink");
}

gpulog_status gpulog_host_at(gpulog_level level, const char *file, int line, const char *function,
                             const char *source, const char *format, ...) {
  if (!format || (unsigned)level >= GPULOG_LEVEL_OFF)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "gpulog_host at %s:%d needs a format, and a level from trace to error",
                   basename(file), line);
  if (!gpulog_private_wanted(level, file, (unsigned)line))
    return GPULOG_OK;
  const host_call call = {level, line, file, function, source, format};
  gpulog_status status = GPULOG_OK;
  const host_plan *plan = kept_plan(&call, &status);
  host_plan own;
  own.description = (gl_buffer){0};
  if (!plan && !status)
    status = make_plan(&own, &call, GL_STYLE_LINE);
  va_list list;
  va_start(list, format);
  if (!status)
    status = write_record(plan ? plan : &own, format, &list);
  va_end(list);
  if (!plan)
    gl_buffer_free(&own.description);
  return status;
}
