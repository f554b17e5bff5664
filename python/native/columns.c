#include "columns.h"

#include "base/utf8.h"
#include "text/format.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_TEXT = 1 << 30, HUGE_PAGE = 2 << 20, WARP = 32 };

/* Page faults cost more than filling the column does, so a large one lies on huge pages. There is
 * room for a warp past the end, because a loop of fixed length is the fastest way to fill it. */
static void *allocate_values(gl_buffer *values, size_t count, size_t size) {
  size_t huge = count * size / HUGE_PAGE * HUGE_PAGE;
  void *start = NULL;
  values->failed = posix_memalign(&start, huge ? HUGE_PAGE : 64, (count + WARP) * size) != 0;
  if (start && huge)
    madvise(start, huge, MADV_HUGEPAGE);
  return values->data = start;
}

static uint64_t shared_value(const gl_group *group, uint32_t column) {
  bool host = group->device == GPULOG_HOST;
  switch (column) {
  case GL_COLUMN_TIME:
    return (uint64_t)group->time_ns;
  case GL_COLUMN_RANK:
    return (uint32_t)group->rank;
  case GL_COLUMN_DEVICE:
    return (uint32_t)group->device;
  case GL_COLUMN_LAUNCH:
    return group->launch;
  case GL_COLUMN_SM:
    return group->sm;
  case GL_COLUMN_WARP:
    return group->warp;
  case GL_COLUMN_BLOCK:
    return host ? 0 : gl_linear_block(group);
  default:
    return host ? 0 : group->block[column - GL_COLUMN_BLOCK_X];
  }
}

static void fill_shared(char *out, const gl_rows *rows, uint32_t column, size_t size) {
  for (size_t i = 0; i < rows->group_count; i++) {
    uint64_t value = shared_value(rows->groups[i], column);
    for (size_t row = 0; size == 8 && row < WARP; row++)
      ((uint64_t *)out)[row] = value;
    for (size_t row = 0; size == 4 && row < WARP; row++)
      ((uint32_t *)out)[row] = (uint32_t)value;
    for (size_t row = 0; size == 2 && row < WARP; row++)
      ((uint16_t *)out)[row] = (uint16_t)value;
    out += gl_count_lanes(rows->groups[i]->lanes) * size;
  }
}

static void fill_threads(uint32_t *out, const gl_rows *rows, uint32_t column) {
  for (size_t i = 0; i < rows->group_count; i++) {
    const gl_group *group = rows->groups[i];
    if (column == GL_COLUMN_THREAD && group->lanes == UINT32_MAX) {
      for (uint32_t lane = 0, first = gl_linear_thread(group, 0); lane < WARP; lane++)
        *out++ = first + lane;
      continue;
    }
    for (uint32_t lanes = group->lanes; lanes; lanes &= lanes - 1) {
      uint32_t lane = (uint32_t)__builtin_ctz(lanes);
      *out++ = column == GL_COLUMN_THREAD
                   ? gl_linear_thread(group, lane)
                   : gl_group_record(group, lane, NULL).thread[column - GL_COLUMN_THREAD_X];
    }
  }
}

static bool build_place(gl_arrow *array, const gl_rows *rows, uint32_t column) {
  size_t size = column == GL_COLUMN_TIME || column == GL_COLUMN_BLOCK ? 8
                : column == GL_COLUMN_SM || column == GL_COLUMN_WARP  ? 2
                                                                      : 4;
  gl_buffer buffers[2] = {0};
  void *out = allocate_values(&buffers[1], rows->count, size);
  if (out && (column == GL_COLUMN_THREAD || column >= GL_COLUMN_THREAD_X))
    fill_threads(out, rows, column);
  else if (out)
    fill_shared(out, rows, column, size);
  return gl_arrow_wrap(array, rows->count, buffers, 2);
}

static bool build_numbers(gl_arrow *array, const gl_rows *rows, uint32_t argument) {
  const gl_site *site = rows->groups[0]->site;
  size_t halves = gl_scalar_words(gl_type_scalar(site->is.types[argument]));
  gl_buffer buffers[2] = {0};
  uint32_t *out = allocate_values(&buffers[1], rows->count, halves * sizeof *out);
  for (size_t i = 0; out && i < rows->group_count; i++) {
    size_t count = gl_count_lanes(rows->groups[i]->lanes);
    const uint32_t *words = rows->groups[i]->words + site->first_column[argument] * count;
    if (halves == 1)
      memcpy(out, words, count * sizeof *out);
    for (size_t row = 0; halves == 2 && row < count; row++) {
      out[2 * row] = words[row];
      out[2 * row + 1] = words[count + row];
    }
    out += count * halves;
  }
  return gl_arrow_wrap(array, rows->count, buffers, 2);
}

/* Arrow's strings must be UTF-8, and a kernel's need not be. */
static void append_text(gl_buffer *out, const char *text, size_t size) {
  size_t start = 0;
  for (size_t at = 0; at < size;) {
    size_t step = gl_utf8_size((const uint8_t *)text + at, size - at);
    at += step;
    if (!step) {
      gl_buffer_append(out, text + start, at - start);
      gl_buffer_printf(out, "\\x%02x", (uint8_t)text[at]);
      start = ++at;
    }
  }
  gl_buffer_append(out, text + start, size - start);
  out->failed |= out->size > MAX_TEXT;
}

static void append_offset(gl_buffer *offsets, size_t offset) {
  gl_buffer_append(offsets, &(int64_t){(int64_t)offset}, sizeof(int64_t));
}

static bool build_text(gl_arrow *array, const gl_rows *rows, uint32_t column, uint64_t *cut) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_buffer buffers[3] = {0};
  gl_buffer *text = &buffers[2];
  gl_buffer message = {0};
  uint8_t *valid = (uint8_t *)gl_buffer_reserve(&buffers[0], rows->count / 8 + 1);
  if (valid)
    memset(valid, 0xff, rows->count / 8 + 1);
  append_offset(&buffers[1], 0);
  for (size_t i = 0, row = 0; valid && i < rows->group_count; i++) {
    gl_cursor cursor = gl_cursor_at(rows->groups[i]);
    for (; !text->failed && gl_cursor_next(&cursor, arguments); row++) {
      if (column == GL_COLUMN_MESSAGE) {
        gpulog_record record = gl_group_record(cursor.group, cursor.lane, arguments);
        message.size = 0;
        gl_format_record(&message, &record);
        text->failed |= message.failed;
        append_text(text, record.message, record.message_length);
      } else {
        const gpulog_argument *string = &arguments[column - GL_COLUMN_ARGUMENTS];
        append_text(text, string->value.s, string->length);
        *cut += (string->flags & GPULOG_ARGUMENT_CUT) != 0;
        if (string->flags & GPULOG_ARGUMENT_NULL)
          valid[row / 8] ^= (uint8_t)(1U << row % 8);
      }
      append_offset(&buffers[1], text->size);
    }
  }
  gl_buffer_free(&message);
  return gl_arrow_wrap(array, rows->count, buffers, 3);
}

/* Numbers, inside fixed-size lists if they are vectors, inside lists if they are arrays. */
static bool build_lists(gl_arrow *array, const gl_rows *rows, uint32_t argument, uint64_t *cut) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  const gpulog_argument *list = &arguments[argument];
  uint8_t code = rows->groups[0]->site->is.types[argument];
  size_t number_size = gl_scalar_words(gl_type_scalar(code)) * sizeof(uint32_t);
  size_t width = GL_MAX(gl_type_width(code), 1);
  size_t numbers = 0;
  gl_buffer values[2] = {0};
  gl_buffer offsets[2] = {0};
  append_offset(&offsets[1], 0);
  for (size_t i = 0; i < rows->group_count; i++) {
    for (gl_cursor cursor = gl_cursor_at(rows->groups[i]); gl_cursor_next(&cursor, arguments);) {
      gl_buffer_append(&values[1], list->value.elements, list->length * number_size);
      numbers += list->length;
      append_offset(&offsets[1], numbers / width);
      *cut += (list->flags & GPULOG_ARGUMENT_CUT) != 0;
    }
  }
  bool built = gl_arrow_wrap(array, numbers, values, 2) &&
               (!gl_type_width(code) || gl_arrow_wrap(array, numbers / width, &(gl_buffer){0}, 1));
  if (built && code & GL_TYPE_ARRAY)
    return gl_arrow_wrap(array, rows->count, offsets, 2);
  gl_buffer_free(&offsets[1]);
  return built;
}

static bool kernel_changes(const gl_rows *rows, size_t at) {
  const gl_group *const *group = rows->groups + at;
  return at && group[0]->labels != group[-1]->labels &&
         strcmp(gl_kernel_of(group[0]), gl_kernel_of(group[-1])) != 0;
}

/* Most sites have one kernel, and then these zeros take no memory. */
static bool build_kernels(gl_arrow *array, const gl_rows *rows) {
  uint32_t *out = calloc(rows->count, sizeof *out);
  gl_buffer buffers[2] = {{0}, {.data = (char *)out, .failed = !out}};
  uint32_t index = 0;
  for (size_t i = 0, row = 0; out && i < rows->group_count; i++) {
    const size_t count = gl_count_lanes(rows->groups[i]->lanes);
    index += kernel_changes(rows, i);
    for (size_t lane = 0; index && lane < count; lane++)
      out[row + lane] = index;
    row += count;
  }
  return gl_arrow_wrap(array, rows->count, buffers, 2);
}

static bool build_kernel_names(gl_arrow *array, const gl_rows *rows) {
  gl_buffer buffers[3] = {0};
  size_t count = 0;
  append_offset(&buffers[1], 0);
  for (size_t i = 0; !buffers[2].failed && i < rows->group_count; i++) {
    if (i && !kernel_changes(rows, i))
      continue;
    const char *name = gl_kernel_of(rows->groups[i]);
    append_text(&buffers[2], name, strlen(name));
    append_offset(&buffers[1], buffers[2].size);
    count++;
  }
  return gl_arrow_wrap(array, count, buffers, 3);
}

/* Each entry has these, with a NUL after each: the site's place and its count of rows; its kind,
 * level and line; its file, function, format, template arguments and type codes; and its names. */
static bool build_sites(gl_arrow *array, const gl_rows *rows) {
  gl_buffer buffers[3] = {0};
  size_t count = 0, records = 0;
  append_offset(&buffers[1], 0);
  for (size_t i = 0; i < rows->group_count; i++) {
    const gl_site *site = rows->groups[i]->site;
    const gl_site_definition *is = &site->is;
    records += gl_count_lanes(rows->groups[i]->lanes);
    if (i + 1 < rows->group_count && rows->groups[i + 1]->site == site)
      continue;
    gl_buffer_printf(&buffers[2], "%u %zu%c%d %d %u%c%s%c%s%c%s%c%s%c%.*s%c",
                     rows->place_of_site[site->index], records, 0, is->kind, is->level, is->line, 0,
                     is->file, 0, is->function, 0, is->format, 0, is->template_arguments, 0,
                     (int)is->argument_count, (const char *)is->types, 0);
    for (uint32_t j = 0; j < is->argument_count; j++)
      gl_buffer_append(&buffers[2], is->names[j], strlen(is->names[j]) + 1);
    append_offset(&buffers[1], buffers[2].size);
    records = 0;
    count++;
  }
  return gl_arrow_wrap(array, count, buffers, 3);
}

bool gl_gather_marks(gl_rows *rows) {
  for (size_t i = 0; i < rows->group_count; i++) {
    const gl_group *group = rows->groups[i];
    if (i && group->labels == rows->groups[i - 1]->labels)
      continue;
    for (uint32_t mark = 0; mark < gl_mark_count(group); mark++) {
      const char *name = group->labels->mark_names[mark];
      uint32_t at = 0;
      while (at < rows->mark_count && strcmp(rows->mark_names[at], name) != 0)
        at++;
      if (at == GL_MOST_MARK_COLUMNS)
        return false;
      rows->mark_names[at] = name;
      rows->mark_count += at == rows->mark_count;
    }
  }
  return true;
}

/* Null in rows from before the name was first marked. */
static bool build_mark(gl_arrow *array, const gl_rows *rows, const char *name) {
  uint8_t *valid = calloc(rows->count / 8 + 1, 1);
  gl_buffer buffers[2] = {{.data = (char *)valid, .failed = !valid}};
  int64_t *out = allocate_values(&buffers[1], rows->count, sizeof *out);
  int place = -1;
  for (size_t i = 0, row = 0; valid && out && i < rows->group_count; i++) {
    const gl_group *group = rows->groups[i];
    if (!i || group->labels != rows->groups[i - 1]->labels)
      place = gl_find_mark(group->labels, name, strlen(name));
    for (const size_t end = row + gl_count_lanes(group->lanes); row < end; row++) {
      out[row] = place < 0 ? 0 : group->marks[place];
      valid[row / 8] |= (uint8_t)((place >= 0) << row % 8);
    }
  }
  return gl_arrow_wrap(array, rows->count, buffers, 2);
}

bool gl_build_column(gl_arrow *array, const gl_rows *rows, uint32_t column, uint64_t *cut) {
  *array = (gl_arrow){0};
  *cut = 0;
  if (column == GL_COLUMN_SITES)
    return build_sites(array, rows);
  if (column < GL_COLUMN_MESSAGE)
    return build_place(array, rows, column);
  if (column == GL_COLUMN_MESSAGE)
    return build_text(array, rows, column, cut);
  if (column < GL_COLUMN_ARGUMENTS)
    return (column == GL_COLUMN_KERNEL ? build_kernels : build_kernel_names)(array, rows);
  const uint32_t argument = column - GL_COLUMN_ARGUMENTS;
  const gl_site_definition *site = &rows->groups[0]->site->is;
  if (argument >= site->argument_count)
    return build_mark(array, rows, rows->mark_names[argument - site->argument_count]);
  if (site->types[argument] == GPULOG_TYPE_STRING)
    return build_text(array, rows, column, cut);
  return gl_type_has_tail(site->types[argument]) ? build_lists(array, rows, argument, cut)
                                                 : build_numbers(array, rows, argument);
}
