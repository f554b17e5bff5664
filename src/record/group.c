#include "record/group.h"

#include <stdlib.h>

static void set_number(gpulog_argument *argument, uint32_t low, uint32_t high) {
  float narrow;
  switch (argument->type) {
  case GPULOG_TYPE_INT32:
    argument->value.i = (int32_t)low;
    break;
  case GPULOG_TYPE_FLOAT32:
    memcpy(&narrow, &low, sizeof narrow);
    argument->value.f = narrow;
    break;
  default:
    argument->value.u = (uint64_t)high << 32 | low;
  }
}

static uint64_t number_bits(gpulog_type type, const gpulog_argument *argument) {
  if (type != GPULOG_TYPE_FLOAT32)
    return argument->value.u;
  float narrow = (float)argument->value.f;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return bits;
}

gpulog_argument gpulog_element(const gpulog_argument *argument, uint32_t index) {
  gpulog_argument element = {.name = argument->name, .type = argument->type};
  size_t size = gl_scalar_words(argument->type);
  const uint32_t *words = (const uint32_t *)argument->value.elements + index * size;
  set_number(&element, words[0], size == 2 ? words[1] : 0);
  return element;
}

static bool extent_valid(uint8_t code, uint32_t extent) {
  uint32_t length = extent & GL_EXTENT_LENGTH;
  uint32_t width = gl_type_width(code);
  if (code == GPULOG_TYPE_STRING)
    return true;
  return code & GL_TYPE_ARRAY ? !width || length % width == 0 : length == width;
}

int64_t gl_group_measure(const gl_group *group) {
  const gl_site *site = group->site;
  size_t count = gl_count_lanes(group->lanes);
  size_t used = site->columns * count;
  if (used > group->word_count)
    return -1;
  for (size_t row = 0; site->has_tail && row < count; row++) {
    for (uint32_t i = 0; i < site->is.argument_count; i++) {
      uint8_t code = site->is.types[i];
      if (!gl_type_has_tail(code))
        continue;
      uint32_t extent = group->words[site->first_column[i] * count + row];
      const char *contents = (const char *)(group->words + used);
      used += gl_tail_words(code, extent);
      if (used > group->word_count || !extent_valid(code, extent) ||
          (code == GPULOG_TYPE_STRING && contents[extent & GL_EXTENT_LENGTH]))
        return -1;
    }
  }
  return (int64_t)used;
}

gl_cursor gl_cursor_at(const gl_group *group) {
  size_t fixed = (size_t)group->site->columns * gl_count_lanes(group->lanes);
  return (gl_cursor){
      .group = group, .tail = fixed ? group->words + fixed : NULL, .remaining = group->lanes};
}

static void read_row(gl_cursor *cursor, gpulog_argument *arguments) {
  const gl_site *site = cursor->group->site;
  size_t count = gl_count_lanes(cursor->group->lanes);
  for (uint32_t i = 0; i < site->is.argument_count; i++) {
    uint8_t code = site->is.types[i];
    const uint32_t *word = cursor->group->words + site->first_column[i] * count + cursor->row;
    gpulog_argument *argument = &arguments[i];
    *argument = (gpulog_argument){.name = site->is.names[i], .type = gl_type_scalar(code)};
    if (!gl_type_has_tail(code)) {
      set_number(argument, *word, gl_scalar_words(argument->type) == 2 ? word[count] : 0);
      continue;
    }
    argument->flags = (*word >> GL_EXTENT_BITS & (GPULOG_ARGUMENT_CUT | GPULOG_ARGUMENT_NULL)) |
                      (code & GL_TYPE_ARRAY ? GPULOG_ARGUMENT_ARRAY : 0);
    argument->width = gl_type_width(code);
    if (argument->width == 2 &&
        (argument->type == GPULOG_TYPE_INT64 || argument->type == GPULOG_TYPE_UINT64))
      argument->flags |= *word >> GL_EXTENT_BITS & GPULOG_ARGUMENT_WIDE;
    argument->length = *word & GL_EXTENT_LENGTH;
    argument->value.elements = cursor->tail;
    cursor->tail += gl_tail_words(code, *word);
  }
}

bool gl_cursor_next(gl_cursor *cursor, gpulog_argument *arguments) {
  const gl_group *group = cursor->group;
  while (cursor->remaining & group->selected) {
    cursor->lane = (uint32_t)__builtin_ctz(cursor->remaining);
    cursor->remaining &= cursor->remaining - 1;
    bool selected = group->selected >> cursor->lane & 1;
    /* A record that is passed over still moves the tail. */
    if (arguments && (selected || group->site->has_tail))
      read_row(cursor, arguments);
    cursor->row++;
    if (selected)
      return true;
  }
  return false;
}

gpulog_record gl_group_record(const gl_group *group, uint32_t lane,
                              const gpulog_argument *arguments) {
  const gl_site_definition *site = &group->site->is;
  gpulog_record record = {.kind = site->kind,
                          .level = site->level,
                          .time_ns = group->time_ns,
                          .rank = group->rank,
                          .device = group->device,
                          .launch = group->launch,
                          .sm = group->sm,
                          .warp = group->warp,
                          .line = site->line,
                          .file = site->file,
                          .function = site->function,
                          .format = site->format,
                          .message = "",
                          .argument_count = site->argument_count,
                          .arguments = arguments,
                          .kernel = gl_kernel_of(group),
                          .template_arguments = site->template_arguments,
                          .mark_count = gl_mark_count(group)};
  for (size_t i = 0; i < record.mark_count; i++)
    record.marks[i] = (gpulog_mark_value){group->labels->mark_names[i], group->marks[i]};
  gl_thread_coordinates(group, lane, record.thread);
  for (int axis = 0; axis < 3; axis++) {
    record.grid_size[axis] = group->grid_size[axis];
    record.block_size[axis] = group->block_size[axis];
    record.block[axis] = group->device == GPULOG_HOST ? 0 : group->block[axis];
  }
  return record;
}

static uint32_t extent_of(const gpulog_argument *argument) {
  return argument->length | (argument->flags & ~(uint32_t)GPULOG_ARGUMENT_ARRAY) << GL_EXTENT_BITS;
}

static void append_tail(gl_buffer *words, uint8_t code, const gpulog_argument *argument) {
  size_t size = gl_tail_words(code, argument->length) * sizeof(uint32_t);
  size_t contents = code == GPULOG_TYPE_STRING ? argument->length : size;
  gl_buffer_append(words, argument->value.elements, contents);
  gl_buffer_append(words, "\0\0\0", size - contents);
}

uint32_t gl_group_encode(gl_buffer *words, const gl_site *site, const gpulog_argument *arguments,
                         uint32_t count) {
  size_t start = words->size;
  size_t stride = site->is.argument_count;
  for (size_t i = 0; i < stride; i++) {
    uint8_t code = site->is.types[i];
    uint32_t halves = gl_type_has_tail(code) ? 1 : gl_scalar_words(gl_type_scalar(code));
    for (uint32_t half = 0; half < halves; half++) {
      for (size_t row = 0; row < count; row++) {
        const gpulog_argument *argument = &arguments[row * stride + i];
        uint32_t word = gl_type_has_tail(code)
                            ? extent_of(argument)
                            : (uint32_t)(number_bits(gl_type_scalar(code), argument) >> 32 * half);
        gl_buffer_append(words, &word, sizeof word);
      }
    }
  }
  for (size_t row = 0; site->has_tail && row < count; row++)
    for (size_t i = 0; i < stride; i++)
      if (gl_type_has_tail(site->is.types[i]))
        append_tail(words, site->is.types[i], &arguments[row * stride + i]);
  return (uint32_t)((words->size - start) / sizeof(uint32_t));
}

void gl_group_keep_selected(gl_group *group, gl_buffer *words) {
  const size_t each = group->site->is.argument_count;
  gpulog_argument *arguments = calloc(32 * each + 1, sizeof *arguments);
  words->failed |= !arguments;
  if (gl_buffer_reserve(words, group->word_count * sizeof *group->words + 1) && arguments) {
    uint32_t count = 0;
    for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments + count * each);)
      count++;
    group->word_count = gl_group_encode(words, group->site, arguments, count);
    group->words = (const uint32_t *)words->data;
    group->lanes = group->selected;
  }
  free(arguments);
}
