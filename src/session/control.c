#include "session/control.h"

#include "base/now.h"
#include "base/words.h"
#include "report/host_log.h"
#include "report/report.h"
#include "session/round.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Puts the session's changed settings into force, with the life lock. With `wait`, kernels that
 * have been launched get some time to finish first. */
static gpulog_status apply_settings(gl_session *session, bool wait) {
  const gl_settings *settings = &session->settings;
  const gl_at_delivery now = gl_at_delivery_of(settings);
  gl_host_log_set_filters(&settings->filters);
  gl_report_rank(settings->job.rank);
  gpulog_status status = gl_devices_set_filters(session->devices, &settings->filters, wait);
  const gl_collector *collector = &session->sinks->collector;
  if (collector->filters_late || memcmp(&now, &collector->settings, sizeof now) != 0) {
    /* What is in the rings was logged under the old values. */
    gl_run_round(session, &(gl_round){0});
    gl_sinks_configure(session->sinks, &now);
    gl_rescuer_configure(session->rescuer, now);
  }
  return status;
}

static gpulog_status configure(gl_session *session, const char *name, const char *value) {
  gl_buffer problem = {0};
  gpulog_status status = GPULOG_OK;
  if (!gl_settings_change(&session->settings, name, value, &problem))
    status = gl_report(problem.failed ? GPULOG_ERROR_MEMORY : GPULOG_ERROR_SETTING, 0,
                       gl_buffer_text(&problem));
  gl_buffer_free(&problem);
  return status ? status : apply_settings(session, true);
}

gpulog_status gpulog_configure(const char *name, const char *value) {
  if (!name)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_configure was given NULL for a name");
  if (gl_refuse_nested(__func__))
    return GPULOG_ERROR_USAGE;
  gl_session *session = NULL;
  gl_session_demand();
  gl_life_lock(&session, 0);
  gpulog_status status = session && !session->stands_by
                             ? configure(session, name, value ? value : "")
                             : gl_session_missing(__func__);
  gl_life_unlock();
  return status;
}

/* ---- The control file ---- */

/* Its contents are compared, since its time may be coarse, or cached by a network's file system. */
typedef struct snapshot {
  int error; /* an errno; a file that is missing is empty */
  char text[32 << 10];
} snapshot;

struct gl_control_file {
  gl_session *session;
  char path[2 * PATH_MAX];
  snapshot now, seen, applied;
  gl_settings lines;   /* those in force are `changed` here */
  gl_settings program; /* for each of them, the value that it replaced */
  gl_settings wanted;
  bool held[GL_SETTINGS]; /* its line went in an edit that brought a bad one */
};

static void take_snapshot(const char *path, snapshot *out) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  const ssize_t size = descriptor < 0 ? -1 : pread(descriptor, out->text, sizeof out->text, 0);
  out->error = size < 0                                ? errno == ENOENT ? 0 : errno
               : size == sizeof out->text              ? EFBIG
               : memchr(out->text, '\0', (size_t)size) ? EILSEQ
                                                       : 0;
  out->text[size < 0 || out->error ? 0 : size] = '\0';
  if (descriptor >= 0)
    close(descriptor);
}

static bool is_same(const snapshot *one, const snapshot *other) {
  return one->error == other->error && strcmp(one->text, other->text) == 0;
}

/* The next that is not empty, without its comment. */
static bool next_line(const char **rest, gl_word *line) {
  for (*line = (gl_word){0}; !line->size && **rest; *rest += strcspn(*rest, "\r\n")) {
    *rest += strspn(*rest, "\r\n");
    *rest += strncmp(*rest, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *line = gl_word_between(*rest, *rest + strcspn(*rest, "#\r\n"));
  }
  return line->size;
}

static bool has_line(const char *text, gl_word wanted) {
  for (gl_word line; next_line(&text, &line);)
    if (line.size == wanted.size && memcmp(line.text, wanted.text, line.size) == 0)
      return true;
  return false;
}

/* A file of variables may say: export GPULOG_LEVEL="debug" */
static bool parse_line(gl_settings *into, gl_word line, gl_buffer *problem) {
  gl_word name;
  if (!gl_word_split(&line, '=', &name)) {
    gl_buffer_printf(problem, "use NAME=VALUE, such as level=debug");
    return false;
  }
  if (name.size > 7 && strncmp(name.text, "export ", 7) == 0)
    name = gl_word_between(name.text + 7, name.text + name.size);
  if (line.size > 1 && strchr("\"'", *line.text) && line.text[line.size - 1] == *line.text)
    line = (gl_word){line.text + 1, line.size - 2};
  char *texts[] = {strndup(name.text, name.size), strndup(line.text, line.size)};
  problem->failed |= !texts[0] || !texts[1];
  const bool good = texts[0] && texts[1] && gl_settings_change(into, texts[0], texts[1], problem);
  free(texts[0]);
  free(texts[1]);
  return good;
}

typedef enum health { SOUND, BAD_AS_BEFORE, NEWLY_BAD } health;

static health take_line(gl_control_file *control, gl_word line) {
  gl_buffer problem = {0};
  const health found = parse_line(&control->wanted, line, &problem) ? SOUND
                       : has_line(control->applied.text, line)      ? BAD_AS_BEFORE
                                                                    : NEWLY_BAD;
  if (found == NEWLY_BAD)
    gl_warn("%s: the line \"%.*s\" is ignored: %s", control->path, (int)GL_MIN(line.size, 200),
            line.text, gl_buffer_text(&problem));
  gl_buffer_free(&problem);
  return found;
}

/* Returns whether it changed. A bad line may be a slip in one that was good, so a line that goes as
 * a bad one comes stays in force until the file is sound. */
static bool follow(gl_control_file *control, gl_setting which, health file) {
  gl_settings *settings = &control->session->settings;
  const char *was = control->lines.changed[which];
  const char *is = control->wanted.changed[which];
  control->held[which] = was && !is && file >= (control->held[which] ? BAD_AS_BEFORE : NEWLY_BAD);
  if (is ? was && strcmp(was, is) == 0 : !was || control->held[which])
    return false;
  if (!was)
    gl_settings_copy(&control->program, settings, which);
  gl_settings_copy(settings, is ? &control->wanted : &control->program, which);
  gl_settings_copy(&control->lines, &control->wanted, which);
  char note[400];
  snprintf(note, sizeof note, "gpulog: GPULOG_CONTROL %s %s%s%.300s",
           is ? "sets" : "no longer sets", gl_setting_variable(which), is ? "=" : "", is ? is : "");
  gl_host_log_report(GPULOG_LEVEL_INFO, note, 0);
  return true;
}

static void apply(gl_control_file *control) {
  const snapshot *now = &control->now;
  if (now->error)
    gl_warn("cannot read GPULOG_CONTROL's file %s, so nothing changes: %s", control->path,
            now->error == EILSEQ ? "it is not text in UTF-8" : strerror(now->error));
  health file = now->error ? NEWLY_BAD : SOUND;
  const char *rest = now->text;
  for (gl_word line; next_line(&rest, &line);) {
    const health found = take_line(control, line);
    file = GL_MAX(file, found);
  }
  bool any = false;
  for (gl_setting which = GL_SET_LEVEL; which < GL_SETTINGS; which++)
    any |= follow(control, which, file);
  /* A service's stream is never idle for long. */
  if (any)
    apply_settings(control->session, false);
  gl_settings_free(&control->wanted);
  memset(&control->wanted, 0, sizeof control->wanted);
  control->applied = *now;
}

gl_control_file *gl_control_open(gl_session *session) {
  gl_control_file *control = calloc(1, sizeof *control);
  if (!control)
    return NULL;
  control->session = session;
  /* The program may change its folder. */
  const char *path = session->settings.control;
  char folder[PATH_MAX];
  const bool is_relative = *path != '/' && getcwd(folder, sizeof folder);
  snprintf(control->path, sizeof control->path, "%s%s%s", is_relative ? folder : "",
           is_relative ? "/" : "", path);
  take_snapshot(control->path, &control->now);
  apply(control);
  return control;
}

void gl_control_poll(gl_control_file *control) {
  gl_session *current = NULL;
  take_snapshot(control->path, &control->now);
  if (!is_same(&control->now, &control->seen)) {
    control->seen = control->now;
  } else if (!is_same(&control->now, &control->applied) &&
             gl_life_lock(&current, 20 * GL_MILLISECOND)) {
    if (current == control->session)
      apply(control);
    gl_life_unlock();
  }
}

void gl_control_free(gl_control_file *control) {
  if (!control)
    return;
  gl_settings_free(&control->lines);
  gl_settings_free(&control->program);
  free(control);
}
