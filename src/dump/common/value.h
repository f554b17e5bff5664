/* Typed values as the viewer compares and spells them. */
#ifndef DUMP_VALUE_H
#define DUMP_VALUE_H

#include "dump/common/console.h"
#include "dump/names/names.h"
#include "text/plan.h"

#include <float.h>
#include <stddef.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every integer and float exactly");

typedef gpulog_argument argument_list[GPULOG_MAX_ARGUMENTS + 1];

static inline bool is_float(gpulog_type type) {
  return type == GPULOG_TYPE_FLOAT32 || type == GPULOG_TYPE_FLOAT64;
}

/* A plain argument counts as its own one element. */
static inline uint32_t element_count(const gpulog_argument *argument) {
  return gl_has_elements(argument) ? argument->length : 1;
}

static inline gpulog_argument element_at(const gpulog_argument *argument, uint32_t index) {
  return gl_has_elements(argument) ? gpulog_element(argument, index) : *argument;
}

static inline long double number_of(const gpulog_argument *plain) {
  if (is_float(plain->type))
    return plain->value.f;
  bool is_signed = plain->type == GPULOG_TYPE_INT32 || plain->type == GPULOG_TYPE_INT64;
  return is_signed ? (long double)plain->value.i : (long double)plain->value.u;
}

static inline bool fits_a_double(uint8_t code) {
  return !gl_type_has_tail(code) && (gl_scalar_words(code) == 1 || code == GPULOG_TYPE_FLOAT64);
}

/* Whether read_column can give the selected records' values of an argument. */
static inline bool is_column(const gl_group *group, uint32_t index) {
  return group->selected == group->lanes && fits_a_double(group->site->is.types[index]);
}

static inline const double *read_column(const gl_group *group, uint32_t index, size_t count,
                                        double column[32]) {
  uint8_t code = group->site->is.types[index];
  const uint32_t *words = group->words + group->site->first_column[index] * count;
  for (size_t i = 0; i < count; i++) {
    if (code == GPULOG_TYPE_FLOAT64) {
      uint64_t bits = words[i] | (uint64_t)words[count + i] << 32;
      memcpy(&column[i], &bits, sizeof bits);
    } else if (code == GPULOG_TYPE_FLOAT32) {
      float narrow;
      memcpy(&narrow, &words[i], sizeof narrow);
      column[i] = narrow;
    } else {
      column[i] = code == GPULOG_TYPE_INT32 ? (double)(int32_t)words[i] : (double)words[i];
    }
  }
  return column;
}

/* The group with only that lane selected. */
static inline gl_group record_of(const gl_group *group, uint32_t lane) {
  gl_group one = *group;
  one.selected = 1U << lane;
  return one;
}

/* The first that is selected. */
static inline uint32_t lane_of(const gl_group *group) {
  return (uint32_t)__builtin_ctz(group->selected);
}

/* A notice is gpulog's own word on a log, not something that the program logged. */
static inline bool is_notice(const gl_group *group) {
  return group->site->is.kind >= GPULOG_KIND_LOSS;
}

static inline bool is_span(const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  return site->kind == GPULOG_KIND_SPAN && site->argument_count &&
         site->types[0] == GPULOG_TYPE_UINT64;
}

/* The sum of the selected records' first arguments, for a loss or a skip. */
uint64_t counted_records(const gl_group *group);

/* Reads the record of one lane. */
void read_lane(const gl_group *group, uint32_t lane, gpulog_argument *arguments);

/* A record with its message, which lies in `message` and replaces what was there. */
gpulog_record format_lane(gl_buffer *message, const gl_group *group, uint32_t lane,
                          const gpulog_argument *arguments);

/* The plans of the latest sites, which must outlast it. Zeroed, it is empty. */
typedef gl_plan plan_cache[16];
const gl_plan *plan_for(plan_cache plans, const gl_site *site);

/* As gl_cursor_next and then format_lane, but several times faster. `wanted` may be NULL. */
bool next_message(gl_cursor *cursor, const gl_plan *plan, gl_buffer *message,
                  gpulog_argument *wanted);

/* Appends `label`, then the number. */
static inline void append_integer(gl_buffer *out, const char *label, int64_t number) {
  char *text = gl_buffer_reserve(out, strlen(label) + GL_MAX_DIGITS + GL_SLACK);
  if (text)
    out->size += (size_t)(gl_put_signed(mempcpy(text, label, strlen(label)), number) - text);
}

/* Spells a number with enough digits to give it back in the given type. */
void append_number(gl_buffer *out, gpulog_type type, long double number);

static inline value_names names_of(const gl_site *site) {
  value_names names = {0};
  must_fit(name_values(&names, &site->is));
  return names;
}

/* One name, as an excerpt. */
void append_value_name(gl_buffer *out, const gl_site *site, uint32_t index);

/* "int32", "floatx2" or "double[]". */
void append_type(gl_buffer *out, uint8_t code);

/* Text from a log on one line, cut if it is long. */
void append_excerpt(gl_buffer *out, const char *text, size_t size);

/* The function with its template arguments: "attn<float, 64>". */
void append_function(gl_buffer *out, const gl_site *site);

/* " in attn<float, 64>" for a site in a template, whose instances share a line; else nothing. */
void append_instance(gl_buffer *out, const gl_site *site);

/* As qsort. Much of what a log holds is in order already. */
void sort_unless_sorted(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *));

/* By file, line and then the rest of the definition, so that no order depends on a run. */
int compare_sites(const gl_site *a, const gl_site *b);

/* Finds what a person probably meant to type. */
typedef struct suggestion {
  const char *typed;
  const char *best; /* NULL until a candidate has been near enough */
  size_t distance;
} suggestion;

void suggestion_consider(suggestion *search, const char *candidate);

#endif
