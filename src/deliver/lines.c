#include "deliver/lines.h"

#include "base/now.h"
#include "text/format.h"

#include <stdlib.h>

typedef struct gl_line {
  struct gl_line *next_in_bucket, *older, *newer;
  gl_group start;   /* of its first piece, with one lane */
  int64_t taken_ns; /* from the ring, which may be long after it was logged */
  gl_buffer text;
} gl_line;

static bool same_thread(const gl_group *a, const gl_group *b) {
  return a->lanes == b->lanes && a->warp == b->warp && a->launch == b->launch &&
         a->device == b->device && memcmp(a->block, b->block, sizeof a->block) == 0;
}

/* The link that points, or would point, at this thread's unfinished line. */
static gl_line **find(gl_lines *lines, const gl_group *thread) {
  uint64_t hash = gl_scramble(gl_linear_block(thread) << 24 ^ (uint64_t)thread->launch << 10 ^
                              (thread->warp * 32U + (uint32_t)__builtin_ctz(thread->lanes)));
  gl_line **link = &lines->buckets[hash % GL_LINE_BUCKETS];
  while (*link && !same_thread(&(*link)->start, thread))
    link = &(*link)->next_in_bucket;
  return link;
}

static gl_line *open_line(gl_lines *lines, gl_line **link, const gl_group *thread) {
  gl_line *line = *link = calloc(1, sizeof *line);
  if (!line)
    return NULL;
  line->start = *thread;
  line->taken_ns = gl_now_ns();
  lines->open++;
  line->older = lines->newest;
  *(line->older ? &line->older->newer : &lines->oldest) = line;
  lines->newest = line;
  return line;
}

static void close_line(gl_lines *lines, gl_line *line) {
  *find(lines, &line->start) = line->next_in_bucket;
  *(line->older ? &line->older->newer : &lines->oldest) = line->newer;
  *(line->newer ? &line->newer->older : &lines->newest) = line->older;
  gl_buffer_free(&line->text);
  free(line);
  lines->open--;
}

static void queue_text(gl_lines *lines, gl_queue *queue, const gl_group *thread, const char *text,
                       size_t size) {
  gl_site_definition definition = thread->site->is;
  definition.format = "%s";
  definition.argument_count = 1;
  definition.types[0] = GPULOG_TYPE_STRING;
  definition.names[0] = "";
  const gl_site *site = gl_site_intern(lines->sites, &definition);
  /* A string ends at a NUL, which %c can print; and a group's size has a limit. */
  do {
    size_t length = strnlen(text, GL_MIN(size, 2 * (size_t)GL_MAX_LINE));
    gpulog_argument argument = gl_string_argument(text, length);
    if (size && !length) {
      gl_site_definition nul = definition;
      nul.format = "%c";
      nul.types[0] = GPULOG_TYPE_INT32;
      gl_queue_make(queue, *thread, gl_site_intern(lines->sites, &nul), &(gpulog_argument){0});
      length = 1;
    } else {
      gl_queue_make(queue, *thread, site, &argument);
    }
    text += length;
    size -= length;
  } while (size);
}

static void add_piece(gl_lines *lines, gl_queue *queue, const gl_group *thread, const char *piece,
                      size_t size) {
  gl_line **link = find(lines, thread);
  gl_line *line = *link ? *link : open_line(lines, link, thread);
  if (line)
    gl_buffer_append(&line->text, piece, size);
  queue->failed |= !line || line->text.failed;
  if (queue->failed)
    return;
  const char *newline = memrchr(piece, '\n', size);
  size_t rest = newline ? (size_t)(piece + size - newline - 1) : line->text.size;
  if (rest >= GL_MAX_LINE)
    rest = 0;
  if (rest == line->text.size && rest)
    return;
  if (line->text.size)
    queue_text(lines, queue, &line->start, gl_buffer_text(&line->text), line->text.size - rest);
  close_line(lines, line);
  if (rest)
    add_piece(lines, queue, thread, piece + size - rest, rest);
}

/* A pointer to characters that the format did not want as a string came as eight bytes. Returns
 * whether there were any. */
static bool restore_addresses(const gl_cursor *cursor, gpulog_argument *arguments) {
  const gl_group *group = cursor->group;
  bool any = false;
  for (uint32_t i = 1; i < group->site->is.argument_count; i++) {
    size_t at = group->site->first_column[i] * gl_count_lanes(group->lanes) + cursor->row - 1;
    if (arguments[i].type == GPULOG_TYPE_STRING && group->words[at] & GL_EXTENT_ADDRESS) {
      uint64_t address;
      memcpy(&address, arguments[i].value.s, sizeof address);
      arguments[i] = (gpulog_argument){.type = GPULOG_TYPE_POINTER, .value.u = address};
      any = true;
    }
  }
  return any;
}

static const gl_site *site_with_format(gl_lines *lines, const gl_site *site, const char *format) {
  gl_site_definition definition = site->is;
  definition.format = format;
  definition.argument_count--;
  memmove(definition.types, definition.types + 1, definition.argument_count);
  memmove(definition.names, definition.names + 1, definition.argument_count * sizeof(char *));
  return gl_site_intern(lines->sites, &definition);
}

/* Keeps the values, if all lanes have one format and none is part of a longer line. */
static bool add_typed(gl_lines *lines, gl_queue *queue, const gl_group *group, bool joins) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  size_t count = group->site->is.argument_count - 1;
  const char *format = NULL;
  gl_group thread = *group;
  lines->arguments.size = 0;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    const gpulog_argument *own = &arguments[0];
    thread.lanes = 1U << cursor.lane;
    if (own->flags || (format && strcmp(format, own->value.s) != 0) ||
        restore_addresses(&cursor, arguments) ||
        (joins && (!own->length || own->value.s[own->length - 1] != '\n' || *find(lines, &thread))))
      return false;
    format = own->value.s;
    gl_buffer_append(&lines->arguments, arguments + 1, count * sizeof *arguments);
  }
  if (lines->arguments.failed || lines->sites->count >= GL_MANY_SITES)
    return false;
  gl_queue_make(queue, *group, site_with_format(lines, group->site, format),
                (const gpulog_argument *)lines->arguments.data);
  return true;
}

/* Whether each record at a site with its own format is a whole line. */
static bool has_whole_lines(gl_lines *lines, const gl_group *group) {
  const char *format = group->site->is.format;
  gl_group thread = *group;
  for (uint32_t rest = lines->open ? group->lanes : 0; rest; rest &= rest - 1) {
    thread.lanes = rest & -rest;
    if (*find(lines, &thread))
      return false;
  }
  return *format && format[strlen(format) - 1] == '\n';
}

static void format_piece(gl_buffer *text, const gpulog_argument *arguments, size_t count) {
  const gpulog_argument *format = &arguments[0];
  gl_format(text, format->flags & GPULOG_ARGUMENT_NULL ? "(null)" : format->value.s, arguments + 1,
            count - 1);
  if (format->flags & GPULOG_ARGUMENT_CUT)
    gl_buffer_printf(text, "[format cut at %d bytes]\n", GPULOG_MAX_STRING);
}

void gl_lines_add(gl_lines *lines, gl_queue *queue, const gl_group *group, gl_style style,
                  const char *format) {
  bool is_literal = style == GL_STYLE_PRINTF_LITERAL;
  bool joins = is_literal || style == GL_STYLE_PRINTF;
  if (is_literal && has_whole_lines(lines, group)) {
    gl_queue_add(queue, group);
    return;
  }
  if (!lines->buckets)
    lines->buckets = calloc(GL_LINE_BUCKETS, sizeof(gl_line *));
  queue->failed |= !lines->buckets;
  if (queue->failed || (!is_literal && add_typed(lines, queue, group, joins)))
    return;
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_group thread = *group;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    lines->text.size = 0;
    if (is_literal) {
      gl_format(&lines->text, format ? format : group->site->is.format, arguments,
                group->site->is.argument_count);
    } else {
      restore_addresses(&cursor, arguments);
      format_piece(&lines->text, arguments, group->site->is.argument_count);
    }
    const char *piece = gl_buffer_text(&lines->text);
    queue->failed |= lines->text.failed;
    thread.lanes = 1U << cursor.lane;
    if (!queue->failed)
      (joins ? add_piece : queue_text)(lines, queue, &thread, piece, lines->text.size);
  }
}

void gl_lines_flush(gl_lines *lines, gl_queue *queue, int64_t taken_ns) {
  for (gl_line *line = lines->oldest, *next; line && line->taken_ns <= taken_ns; line = next) {
    next = line->newer;
    if (queue && line->text.size && !line->text.failed)
      queue_text(lines, queue, &line->start, gl_buffer_text(&line->text), line->text.size);
    close_line(lines, line);
  }
}

void gl_lines_free(gl_lines *lines) {
  gl_lines_flush(lines, NULL, INT64_MAX);
  free(lines->buckets);
  gl_buffer_free(&lines->text);
  gl_buffer_free(&lines->arguments);
}
