#include "report/suspects.h"

enum { MOST_LINES = 100, LONGEST_PERIOD = 2048 };

/* The last line comes first, since the latest launches matter most. */
typedef GL_VECTOR(gl_buffer) lines;

void gl_name_launch(gl_buffer *out, const gpulog_private_launch *launch) {
  int length = 0;
  for (int depth = 0; launch->call[length] && (depth || launch->call[length] != ','); length++)
    depth += !!strchr("(<", launch->call[length]) - !!strchr(")>", launch->call[length]);
  gl_buffer_printf(out, "%.*s<<<(%u, %u, %u), (%u, %u, %u), %zu>>>", GL_MIN(length, 200),
                   launch->call, launch->grid[0], launch->grid[1], launch->grid[2],
                   launch->block[0], launch->block[1], launch->block[2], launch->shared_bytes);
  if (launch->file)
    gl_buffer_printf(out, " at %s:%d", basename(launch->file), launch->line);
}

static bool are_alike(const gl_launch *a, const gl_launch *b) {
  return a->kernel == b->kernel && a->graph == b->graph && a->checked == b->checked;
}

/* The repeats of one run of launches that cover the most, backwards from `end`. */
static size_t find_repeats(const gl_launch *at, size_t end, size_t *period) {
  size_t times = *period = 1;
  for (size_t tried = 1; tried <= GL_MIN(end / 2, LONGEST_PERIOD); tried++) {
    size_t length = tried;
    while (length < end && are_alike(&at[end - 1 - length], &at[end - 1 - length + tried]))
      length++;
    if (length / tried > 1 && length / tried * tried > times * *period) {
      *period = tried;
      times = length / tried;
    }
  }
  return times;
}

/* Returns whether all of them had room. NOLINTNEXTLINE(misc-no-recursion): periods halve. */
static bool list_backwards(lines *out, const gl_launch *at, size_t end, int indent) {
  bool is_whole = true;
  while (end && out->count < MOST_LINES) {
    size_t period = 0;
    const size_t times = find_repeats(at, end, &period);
    const gl_launch *last = &at[end - 1];
    gl_buffer line = {0};
    gl_buffer_printf(&line, "\n%*s", indent, "");
    if (period > 1) {
      is_whole = list_backwards(out, at + end - period, period, indent + 2);
      gl_buffer_printf(&line, "these in turn");
    } else if (last->graph) {
      is_whole = list_backwards(out, last->graph->nodes.at, last->graph->nodes.count, indent + 2);
      gl_buffer_printf(&line, "a graph%s",
                       last->graph->is_whole ? "" : " that may hold others too");
    } else if (last->checked) {
      gl_name_launch(&line, last->checked);
    } else {
      gl_buffer_printf(&line, "%.200s", gl_kernel_name(last->kernel));
    }
    if (times > 1)
      gl_buffer_printf(&line, ", %zu times", times);
    gl_buffer_printf(&line, "%s", period > 1 || last->graph ? ":" : "");
    if (!gl_push(out, line))
      gl_buffer_free(&line);
    end -= times * period;
  }
  return is_whole && !end && !out->failed;
}

void gl_describe_suspects(gl_buffer *out, int ordinal, const char *device) {
  gl_launch_list all = {0};
  lines found = {0};
  const bool has_more = gl_history_list(ordinal, &all);
  gl_buffer_printf(out, "\n  suspects: any work on %s since the last good drain%s", device,
                   all.count ? ", with these launches, the latest last:"
                             : "; launches made with gpulog_launch would be listed here");
  if (!list_backwards(&found, all.at, all.count, 4) || has_more)
    gl_buffer_printf(out, "\n    earlier ones, which are not shown");
  while (found.count) {
    gl_buffer_printf(out, "%s", gl_buffer_text(&found.at[--found.count]));
    gl_buffer_free(&found.at[found.count]);
  }
  gl_vector_free(&found);
  gl_launch_list_free(&all);
}
