/* Merges options, a request and the environment into settings, and compares those. */
#include "base/now.h"
#include "base/quantity.h"
#include "settings/table.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- Reading ---- */

/* "ring" and "GPULOG_RING" are the same. GL_SETTINGS if there is none of that name. */
static gl_setting setting_named(const char *name) {
  const gl_word word = gl_word_of(name);
  gl_setting which = 0;
  while (which < GL_SETTINGS && !gl_word_is(word, gl_settings_table[which].variable) &&
         !gl_word_is(word, gl_settings_table[which].variable + strlen("GPULOG_")))
    which++;
  return which;
}

/* A setting's text, with the name and the origin that an error gives it. */
typedef struct written {
  const char *name, *text, *origin;
} written;

/* `kept` gets the text that was parsed, to be freed. Spaces at a pattern's ends are part of it. */
static bool take(gl_settings *settings, gl_setting which, written as, char **kept,
                 gl_buffer *problem) {
  const char *text = as.text;
  const row *one = &gl_settings_table[which];
  gl_word word = which == GL_SET_PATTERN ? (gl_word){text, strlen(text)} : gl_word_of(text);
  *kept = strndup(word.text, word.size);
  size_t start = problem->size;
  gl_buffer_printf(problem, "%s=\"%.200s\"%s is not valid: ", as.name, text, as.origin);
  void *value = memset((char *)settings + one->value, 0, one->size);
  if (*kept && one->parse((parse){settings, value, *kept, gl_word_of(*kept), problem})) {
    problem->size = start;
    return true;
  }
  problem->failed |= !*kept;
  if (one->allowed)
    gl_buffer_printf(problem, "use %s", one->allowed);
  return false;
}

/* Nothing is rounded to 0, which means off. */
static const char *spell(char number[32], double value, const char *unit) {
  snprintf(number, 32, "%.0f%s", value != 0 && fabs(value) < 1 ? copysign(1, value) : value, unit);
  return number;
}

/* A field as its variable would spell it, so that both pass one check. NULL for the default. */
static const char *field_text(const gpulog_options *options, const row *one, char number[32]) {
  const void *field = (const char *)options + one->field;
  if (one->type == NO_FIELD || one->type == TEXT)
    return one->type == TEXT ? *(const char *const *)field : NULL;
  double value = one->type == BYTES     ? (double)*(const size_t *)field
                 : one->type == SECONDS ? GL_MIN(1e9, *(const double *)field) * 1e6
                 : one->type == NUMBER  ? (double)*(const long *)field
                                        : *(const unsigned *)field;
  if (value == (one->type == NUMBER   ? -1
                : one->type == LEVEL  ? GPULOG_LEVEL_INFO
                : one->type == POLICY ? GPULOG_ON_FULL_WAIT
                                      : 0))
    return NULL;
  if (one->type == LEVEL && value <= GPULOG_LEVEL_OFF)
    return gl_level_name((gpulog_level)value);
  if (one->type == POLICY && value <= GPULOG_ON_FULL_WAIT)
    return gl_on_full_names[(int)value];
  return spell(number, value, one->type == SECONDS ? "us" : "");
}

static bool is_blank(const char *text) {
  return !text || !gl_word_of(text).size;
}

static const char *variable_of(gl_setting which) {
  const char *text = getenv(gl_settings_table[which].variable);
  return is_blank(text) ? NULL : text;
}

/* Each variable wins over what the program has asked for. */
static bool merge(gl_settings *settings, const written asked[GL_SETTINGS], gl_buffer *problem) {
  *settings = (gl_settings){.ring = 64 << 20,
                            .rescue = true,
                            .on_full = GPULOG_ON_FULL_WAIT,
                            .filters.level = GPULOG_LEVEL_INFO,
                            .job = gl_job_from_environment()};
  for (gl_setting which = 0; which < GL_SETTINGS; which++) {
    const written variable = {gl_settings_table[which].variable, variable_of(which), ""};
    const written winner = variable.text ? variable : asked[which];
    if (!is_blank(winner.text) && !take(settings, which, winner, &settings->given[which], problem))
      return false;
  }
  if (!settings->given[GL_SET_TEXT] && !settings->file)
    settings->text = stdout;
  /* A prefix belongs before a line, not before each piece. */
  settings->join |= settings->prefix && !settings->given[GL_SET_JOIN];
  /* These two are for services, which never drain. */
  if (!settings->given[GL_SET_FLUSH] && (settings->rate.count || settings->control))
    settings->flush_ns = 100 * GL_MILLISECOND;
  return settings->pattern || (settings->pattern = gl_pattern_parse(NULL, problem));
}

bool gl_settings_read(gl_settings *settings, const gpulog_options *options, gl_buffer *problem) {
  written asked[GL_SETTINGS];
  char numbers[GL_SETTINGS][32];
  for (gl_setting which = 0; which < GL_SETTINGS; which++)
    asked[which] = (written){gl_settings_table[which].variable,
                             field_text(options, &gl_settings_table[which], numbers[which]),
                             " (from gpulog_options)"};
  if (!merge(settings, asked, problem))
    return false;
  if (options->text_stream && !variable_of(GL_SET_TEXT))
    settings->text = options->text_stream;
  return true;
}

/* One spelling for each file, which need not exist yet. Empty for "off". */
static const char *resolve(const char *text, char path[2 * PATH_MAX]) {
  const gl_word word = gl_word_of(text);
  char name[PATH_MAX];
  char folder[PATH_MAX];
  char real[PATH_MAX];
  snprintf(name, sizeof name, "%.*s", (int)word.size, word.text);
  snprintf(folder, sizeof folder, "%.*s.", (int)(basename(name) - name), name);
  if (!realpath(name, path))
    snprintf(path, 2UL * PATH_MAX, "%s/%s", realpath(folder, real) ? real : folder, basename(name));
  return gl_means_off(word) ? "" : path;
}

static bool name_one_file(const char *a, const char *b) {
  char paths[2][2 * PATH_MAX];
  return strcmp(resolve(a, paths[0]), resolve(b, paths[1])) == 0;
}

bool gl_settings_read_request(gl_settings *settings, gl_init_request *request, gl_buffer *problem) {
  written asked[GL_SETTINGS] = {0};
  *settings = (gl_settings){0};
  for (const char *const *pair = request->settings; *pair; pair += 2) {
    const gl_setting which = setting_named(pair[0]);
    if (which == GL_SETTINGS) {
      gl_buffer_printf(problem, "there is no setting \"%.200s\"", pair[0]);
      return false;
    }
    asked[which] = (written){pair[0], pair[1], ""};
  }
  if (!merge(settings, asked, problem))
    return false;
  if (settings->text && !variable_of(GL_SET_TEXT))
    settings->text = request->text_stream;
  const char *file = asked[GL_SET_FILE].text;
  const char *winner = variable_of(GL_SET_FILE);
  request->other_file = winner && !is_blank(file) && !name_one_file(file, winner) ? winner : NULL;
  request->uses_gpus = settings->which_devices != GL_LISTED_DEVICES || settings->devices;
  request->is_live = settings->flush_ns || settings->rate.count || settings->control;
  settings->afresh = request->afresh && !request->other_file;
  return true;
}

bool gl_settings_change(gl_settings *settings, const char *name, const char *value,
                        gl_buffer *problem) {
  const gl_setting which = setting_named(name);
  if (which < GL_SET_LEVEL || which == GL_SETTINGS) {
    gl_buffer_printf(problem,
                     "gpulog_configure cannot change \"%.200s\": use level, site, block, thread, "
                     "kernel or rank",
                     name);
    return false;
  }
  const row *one = &gl_settings_table[which];
  gl_settings trial = {0};
  char *text = NULL;
  bool good = take(&trial, which, (written){one->variable, value, ""}, &text, problem);
  free(good ? settings->changed[which] : text);
  if (good) {
    settings->changed[which] = text;
    memcpy((char *)settings + one->value, (char *)&trial + one->value, one->size);
  }
  return good;
}

void gl_settings_copy(gl_settings *settings, const gl_settings *from, gl_setting which) {
  const row *one = &gl_settings_table[which];
  free(settings->changed[which]);
  settings->changed[which] = from->changed[which] ? strdup(from->changed[which]) : NULL;
  memcpy((char *)settings + one->value, (const char *)from + one->value, one->size);
}

gl_at_delivery gl_at_delivery_of(const gl_settings *settings) {
  return (gl_at_delivery){GL_MAX(settings->job.rank, 0),
                          settings->join,
                          settings->file_limit,
                          settings->rate,
                          settings->kernels,
                          settings->filters.sites};
}

void gl_settings_free(gl_settings *settings) {
  if (settings->is_inherited)
    return;
  for (int i = 0; i < GL_SETTINGS; i++) {
    free(settings->given[i]);
    free(settings->changed[i]);
  }
  gl_pattern_free(settings->pattern);
}

/* ---- What users are told ---- */

static bool same_text(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool conflicts(const gl_settings *first, const gl_settings *later, gl_setting which) {
  const void *a = (const char *)first + gl_settings_table[which].value;
  const void *b = (const char *)later + gl_settings_table[which].value;
  const char *wanted = later->given[which];
  /* To repeat the first call is no conflict, whatever gpulog_configure has done since. */
  bool asks = which == GL_SET_TEXT ? wanted || (later->text && later->text != stdout)
                                   : wanted && !same_text(wanted, first->given[which]);
  if (!asks || which == GL_SET_DEVICES)
    return false;
  if (which == GL_SET_RANK)
    return GL_MAX(first->job.rank, 0) != later->job.rank;
  if (which == GL_SET_RESCUE && first->rescue != later->rescue)
    return true;
  return gl_settings_table[which].size
             ? memcmp(a, b, gl_settings_table[which].size) != 0
             : !same_text(*(const char *const *)a, *(const char *const *)b);
}

void gl_settings_compare(const gl_settings *first, const gl_settings *later, gl_buffer *out) {
  for (gl_setting which = 0; which < GL_SETTINGS; which++)
    if (conflicts(first, later, which))
      gl_buffer_printf(out, "%s%s", out->size ? ", " : "", gl_settings_table[which].variable);
}

void gl_settings_name_filters(const gl_settings *settings, gl_buffer *out) {
  for (gl_setting which = GL_SET_SITE; which <= GL_SET_KERNEL; which++) {
    /* Each list starts with its length. */
    if (*(const size_t *)(const void *)((const char *)settings + gl_settings_table[which].value))
      gl_buffer_printf(
          out, "%s%s=\"%.127s\"", out->size ? ", " : "", gl_settings_table[which].variable,
          settings->changed[which] ? settings->changed[which] : settings->given[which]);
  }
}

/* The setting that a name is one edit from, unless it is one itself. Two edits would take in names
 * that scripts have for other things: GPULOG_BIN is two from GPULOG_RING. */
static const char *meant_by(gl_word name) {
  const char *meant = NULL;
  for (const row *one = gl_settings_table; one < gl_settings_table + GL_SETTINGS; one++) {
    gl_word real = gl_word_of(one->variable);
    if (real.size == name.size && memcmp(real.text, name.text, name.size) == 0)
      return NULL;
    if (!meant && name.size + 1 - real.size <= 2 && gl_edit_distance(name, real) <= 1)
      meant = one->variable;
  }
  return meant;
}

void gl_settings_find_misspelt(gl_buffer *out) {
  for (char **entry = environ; entry && *entry; entry++) {
    gl_word name = {*entry, strcspn(*entry, "=")};
    const char *meant = meant_by(name);
    if (meant)
      gl_buffer_printf(out, "%s%.*s is not a setting, so it is ignored: did you mean %s?",
                       out->size ? "\n  " : "", (int)name.size, name.text, meant);
  }
}
