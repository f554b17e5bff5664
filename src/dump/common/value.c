#include "dump/common/value.h"

#include "text/format.h"
#include "text/value.h"

#include <inttypes.h>

enum { LONGEST_EXCERPT = 200 };

uint64_t counted_records(const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  if (!site->argument_count || site->types[0] > GPULOG_TYPE_UINT64)
    return 0;
  uint64_t count = 0;
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);)
    count += arguments[0].value.u;
  return count;
}

void read_lane(const gl_group *group, uint32_t lane, gpulog_argument *arguments) {
  const gl_group one = record_of(group, lane);
  gl_cursor cursor = gl_cursor_at(&one);
  gl_cursor_next(&cursor, arguments);
}

gpulog_record format_lane(gl_buffer *message, const gl_group *group, uint32_t lane,
                          const gpulog_argument *arguments) {
  gpulog_record record = gl_group_record(group, lane, arguments);
  message->size = 0;
  gl_format_record(message, &record);
  must_hold(message);
  return record;
}

const gl_plan *plan_for(plan_cache plans, const gl_site *site) {
  gl_plan *plan = &plans[site->index % (sizeof(plan_cache) / sizeof *plan)];
  if (plan->site != site)
    gl_plan_make(plan, site);
  plan->usable &= site->is.kind <= GPULOG_KIND_PRINT; /* the others have rules of their own */
  return plan;
}

bool next_message(gl_cursor *cursor, const gl_plan *plan, gl_buffer *message,
                  gpulog_argument *wanted) {
  const gl_group *group = cursor->group;
  const size_t room = gl_plan_room(plan, group);
  const bool is_planned = plan->usable && room <= GL_MAX_MESSAGE;
  argument_list own;
  gpulog_argument *arguments = wanted ? wanted : own;
  if (!gl_cursor_next(cursor, is_planned && !group->site->has_tail ? wanted : arguments))
    return false;
  if (!is_planned)
    return format_lane(message, group, cursor->lane, arguments).message;
  gl_row row = {group->words, gl_count_lanes(group->lanes), cursor->row - 1, NULL};
  for (size_t i = 0; group->site->has_tail && !row.tail; i++)
    row.tail = arguments[i].type == GPULOG_TYPE_STRING ? arguments[i].value.elements : NULL;
  message->size = 0;
  char *to = must_have(gl_buffer_reserve(message, room));
  message->size = (size_t)(gl_put_planned(to, plan, &row) - to);
  return true;
}

static void append_float(gl_buffer *out, bool narrow, double number) {
  gl_conversion shortest = {.letter = 'g', .precision = DBL_DECIMAL_DIG};
  char *text = must_have(gl_buffer_reserve(out, gl_value_room(&shortest)));
  char *end = narrow ? NULL : gl_put_round_trip(text, number);
  for (shortest.precision = narrow ? FLT_DIG : DBL_DIG; !end; shortest.precision++) {
    *(end = gl_put_float(text, &shortest, number)) = '\0';
    if (shortest.precision < DBL_DECIMAL_DIG &&
        (narrow ? strtof(text, NULL) : strtod(text, NULL)) != number)
      end = NULL;
  }
  out->size += (size_t)(end - text);
  while (text < end && *text != '.' && *text != 'e' && *text != 'n')
    text++;
  if (text == end)
    append_text(out, ".0");
}

void append_number(gl_buffer *out, gpulog_type type, long double number) {
  if (is_float(type))
    append_float(out, type == GPULOG_TYPE_FLOAT32, (double)number);
  else if (type == GPULOG_TYPE_POINTER || number > INT64_MAX)
    gl_buffer_printf(out, type == GPULOG_TYPE_POINTER ? "0x%" PRIx64 : "%" PRIu64,
                     (uint64_t)number);
  else
    append_integer(out, "", (int64_t)number);
}

void append_value_name(gl_buffer *out, const gl_site *site, uint32_t index) {
  SCOPED value_names names = names_of(site);
  append_excerpt(out, value_name(&names, index), strlen(value_name(&names, index)));
}

void append_type(gl_buffer *out, uint8_t code) {
  static const char *const names[] = {"",      "int32",  "uint32",  "int64", "uint64",
                                      "float", "double", "pointer", "string"};
  append_text(out, names[gl_type_scalar(code)]);
  if (gl_type_width(code))
    append_integer(out, "x", gl_type_width(code));
  append_text(out, code & GL_TYPE_ARRAY ? "[]" : "");
}

void append_excerpt(gl_buffer *out, const char *text, size_t size) {
  for (size_t i = 0; i < GL_MIN(size, LONGEST_EXCERPT); i++) {
    if (text[i] == '\n')
      append_text(out, "\\n");
    else
      gl_buffer_append(out, text + i, 1);
  }
  if (size > LONGEST_EXCERPT)
    append_text(out, "...");
}

void append_function(gl_buffer *out, const gl_site *site) {
  append_text(out, site->is.function);
  if (*site->is.template_arguments)
    gl_buffer_printf(out, "<%s>", site->is.template_arguments);
}

void append_instance(gl_buffer *out, const gl_site *site) {
  if (!*site->is.template_arguments)
    return;
  append_text(out, " in ");
  append_function(out, site);
}

void sort_unless_sorted(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *)) {
  size_t sorted = 1;
  while (sorted < count &&
         compare((char *)items + (sorted - 1) * size, (char *)items + sorted * size) <= 0)
    sorted++;
  if (sorted < count)
    qsort(items, count, size, compare);
}

int compare_sites(const gl_site *a, const gl_site *b) {
  int order;
  if ((order = strcmp(a->is.file, b->is.file)) || (order = GL_ORDER(a->is.line, b->is.line)) ||
      (order = strcmp(a->is.function, b->is.function)) ||
      (order = GL_ORDER(a->is.kind, b->is.kind)) || (order = strcmp(a->is.format, b->is.format)) ||
      (order = strcmp(a->is.template_arguments, b->is.template_arguments)) ||
      (order = GL_ORDER(a->is.argument_count, b->is.argument_count)))
    return order;
  return memcmp(a->is.types, b->is.types, a->is.argument_count);
}
