#include "dump/common/log_output.h"
#include "dump/stages/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct recover {
  stage base;
  const char *path;
  reading *input;
  log_output log;
  uint64_t records;
  int64_t last_time;
} recover;

/* Put off until the input has proved to be a log, so that a failure leaves no file behind. */
static void create_once(recover *state) {
  if (state->log.encoder)
    return;
  bool piped = strcmp(state->path, "-") == 0;
  if (piped && isatty(STDOUT_FILENO))
    console_fail("--recover: a log cannot be written to a terminal");
  int descriptor =
      piped ? STDOUT_FILENO : open(state->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  console_check_file_limit(descriptor < 0 ? errno : 0);
  if (descriptor < 0)
    console_fail("--recover: cannot create %s: %s%s", state->path, strerror(errno),
                 errno == EEXIST ? "; the new log is named first, and never replaces a file" : "");
  log_output_start(&state->log, descriptor, state->path);
}

static bool put(stage *self, const gl_group *group) {
  recover *state = (recover *)self;
  create_once(state);
  log_output_put(&state->log, group);
  state->records += is_notice(group) ? 0 : gl_count_lanes(group->selected);
  state->last_time = group->time_ns;
  return true;
}

/* The new log is sound, and without this would pass for complete. */
static void add_warning(recover *state) {
  gl_site_definition definition = {
      .kind = GPULOG_KIND_LOSS,
      .level = GPULOG_LEVEL_WARN,
      .file = "",
      .function = "",
      .format =
          "gpulog: %.0llurecords may be missing: this log was recovered from an incomplete one",
      .argument_count = 1,
      .types = {GPULOG_TYPE_UINT64},
      .names = {"count"}};
  gl_group group = {
      .site = must_have((void *)gl_site_intern(&state->input->catalog.table, &definition)),
      .words = (const uint32_t[2]){0},
      .word_count = 2,
      .lanes = 1,
      .selected = 1,
      .time_ns = state->last_time,
      .device = GPULOG_HOST,
      .grid_size = {1, 1, 1},
      .block_size = {1, 1, 1}};
  log_output_put(&state->log, &group);
}

static void finish(stage *self) {
  recover *state = (recover *)self;
  create_once(state);
  if (state->input->incomplete)
    add_warning(state);
  if (close(log_output_finish(&state->log)))
    console_fail_to_write(state->path, errno);
  console_note("wrote %" PRIu64 " record%s to %s", state->records, gl_plural(state->records),
               state->path);
}

stage *recover_stage(const char *path, reading *input) {
  return &NEW(recover, .base = {.put = put, .finish = finish}, .path = path, .input = input)->base;
}
