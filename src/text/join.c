#include "text/join.h"

#include "base/hash.h"
#include "base/now.h"
#include "text/format.h"

#include <stdlib.h>

/* Past these limits a line comes out unfinished. No GPU runs that many threads at once. */
enum { MOST_LINES = 1 << 19, MOST_BYTES = 64 << 20, LONGEST_LINE = 1 << 16 };

typedef struct gl_line {
  struct gl_line *next_in_bucket, *older, *newer;
  gl_group start;   /* of its first piece, with one lane */
  int64_t taken_ns; /* by the joiner, which may be long after it was logged */
  uint64_t run;
  gl_buffer text;
} gl_line;

static bool same_thread(const gl_group *a, const gl_group *b) {
  return a->lanes == b->lanes && a->warp == b->warp && a->launch == b->launch &&
         a->device == b->device && a->rank == b->rank &&
         memcmp(a->block, b->block, sizeof a->block) == 0;
}

/* The link that points, or would point, at this thread's unfinished line. */
static gl_line **find(gl_joiner *joiner, const gl_group *thread, uint64_t run) {
  const uint64_t launch =
      gl_hash_word(0, (run << 20 ^ (uint32_t)thread->rank) << 32 | thread->launch);
  const uint64_t warp = gl_hash_word(launch, gl_linear_block(thread) << 5 | thread->warp);
  /* A warp's lanes are neighbours, which spares the cache. A gl_map would scatter them, and take
   * nearly twice the time. */
  gl_line **link = &joiner->buckets[(warp + (uint32_t)__builtin_ctz(thread->lanes)) % MOST_LINES];
  while (*link && ((*link)->run != run || !same_thread(&(*link)->start, thread)))
    link = &(*link)->next_in_bucket;
  return link;
}

static gl_line *open_line(gl_joiner *joiner, gl_line **link, const gl_group *thread) {
  gl_line *line = *link = malloc(sizeof *line);
  if (!line)
    return NULL;
  *line = (gl_line){
      .older = joiner->newest, .start = *thread, .taken_ns = gl_now_ns(), .run = joiner->run};
  *(line->older ? &line->older->newer : &joiner->oldest) = line;
  joiner->newest = line;
  joiner->open++;
  return line;
}

static void close_line(gl_joiner *joiner, gl_line *line, bool gives_out) {
  *find(joiner, &line->start, line->run) = line->next_in_bucket;
  *(line->older ? &line->older->newer : &joiner->oldest) = line->newer;
  *(line->newer ? &line->newer->older : &joiner->newest) = line->older;
  joiner->open--;
  joiner->open_bytes -= line->text.size;
  joiner->maker.failed |= line->text.failed;
  if (gives_out && line->text.size)
    gl_make_text(&joiner->maker, &line->start, line->text.data, line->text.size);
  gl_buffer_free(&line->text);
  free(line);
}

/* `text` has no newline, except perhaps at its end. */
static void extend_line(gl_joiner *joiner, const gl_group *thread, const char *text, size_t size) {
  gl_line **link = find(joiner, thread, joiner->run);
  gl_line *line = *link ? *link : open_line(joiner, link, thread);
  if (!line) {
    joiner->maker.failed = true;
    return;
  }
  const size_t before = line->text.size;
  gl_buffer_append(&line->text, text, size);
  joiner->open_bytes += line->text.size - before;
  line->start.selected |= thread->selected;
  if (text[size - 1] == '\n' || line->text.size >= LONGEST_LINE || line->text.failed)
    close_line(joiner, line, true);
  while (joiner->oldest && (joiner->open > MOST_LINES || joiner->open_bytes > MOST_BYTES))
    close_line(joiner, joiner->oldest, true);
}

static bool has_whole_lines(gl_joiner *joiner, const gl_group *group) {
  const char *format = group->site->is.format;
  if (!*format || format[strlen(format) - 1] != '\n')
    return false;
  gl_group thread = *group;
  for (uint32_t rest = joiner->open ? group->lanes : 0; rest; rest &= rest - 1) {
    thread.lanes = rest & -rest;
    if (*find(joiner, &thread, joiner->run))
      return false;
  }
  return true;
}

bool gl_join(gl_joiner *joiner, const gl_group *group) {
  if (group->site->is.kind != GPULOG_KIND_PRINT || has_whole_lines(joiner, group))
    return false;
  if (!joiner->buckets && !(joiner->buckets = calloc(MOST_LINES, sizeof(gl_line *)))) {
    joiner->maker.failed = true;
    return false;
  }
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_buffer *piece = &joiner->piece;
  gl_group all = *group;
  gl_group thread = *group;
  all.selected = all.lanes;
  for (gl_cursor cursor = gl_cursor_at(&all); gl_cursor_next(&cursor, arguments);) {
    piece->size = 0;
    gl_format(piece, group->site->is.format, arguments, group->site->is.argument_count);
    gl_maker_lost(&joiner->maker, piece);
    thread.lanes = 1U << cursor.lane;
    thread.selected = group->selected & thread.lanes;
    for (size_t at = 0, size = 0; at < piece->size; at += size) {
      const char *newline = memchr(piece->data + at, '\n', piece->size - at);
      size = (newline ? (size_t)(newline + 1 - piece->data) : piece->size) - at;
      extend_line(joiner, &thread, piece->data + at, size);
    }
  }
  return true;
}

void gl_joiner_flush(gl_joiner *joiner, int64_t taken_ns) {
  for (gl_line *line = joiner->oldest, *next; line && line->taken_ns <= taken_ns; line = next) {
    next = line->newer;
    close_line(joiner, line, true);
  }
}

void gl_joiner_free(gl_joiner *joiner) {
  for (gl_line *line = joiner->oldest, *next; line; line = next) {
    next = line->newer;
    close_line(joiner, line, false);
  }
  free(joiner->buckets);
  gl_buffer_free(&joiner->piece);
  gl_buffer_free(&joiner->maker.words);
}
