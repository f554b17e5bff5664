#include "settings/settings.h"

#include "base/now.h"
#include "base/quantity.h"
#include "ring/memory.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const on_full_names[] = {"drop", "overwrite", "wait"};

/* ---- Parsers. One that has no `allowed` in the table says itself what is wrong. ---- */

typedef struct parse {
  gl_settings *into;
  const char *text;
  gl_word word; /* the same */
  gl_buffer *problem;
} parse;

static bool parse_file(parse in) {
  if (gl_word_is_one_of(in.word, "-,stdout,stderr")) {
    const char *stream = gl_word_is(in.word, "stderr") ? "stderr" : "stdout";
    gl_buffer_printf(in.problem,
                     "use GPULOG_TEXT=%s for text, /dev/%s for the binary log, or ./%s for a file "
                     "of that name",
                     stream, stream, in.text);
    return false;
  }
  for (const char *at = in.text; (at = strchr(at, '%')); at += 2) {
    if (!at[1] || !strchr("phrPHR%", at[1])) {
      gl_buffer_printf(in.problem, "use %s",
                       "% only in %p (process id), %h (host name), %r (rank) or %%");
      return false;
    }
  }
  in.into->file = gl_means_off(in.word) ? NULL : in.text;
  return true;
}

static bool parse_text(parse in) {
  in.into->text = gl_word_is(in.word, "stdout")   ? stdout
                  : gl_word_is(in.word, "stderr") ? stderr
                                                  : NULL;
  return in.into->text || gl_means_off(in.word);
}

static bool parse_pattern(parse in) {
  return (in.into->pattern = gl_pattern_parse(in.text, in.problem));
}

static bool parse_switch(gl_word word, bool *on) {
  return (*on = gl_word_is_one_of(word, "on,yes,true,1")) || gl_means_off(word);
}

static bool parse_prefix(parse in) {
  return parse_switch(in.word, &in.into->prefix);
}

static bool parse_join(parse in) {
  return parse_switch(in.word, &in.into->join);
}

static bool parse_ring(parse in) {
  double bytes = 0;
  if (!gl_parse_size(in.text, &bytes) || bytes < GL_MIN_CAPACITY || bytes > GL_MAX_CAPACITY)
    return false;
  in.into->ring = ((uint64_t)bytes + GL_UNIT - 1) / GL_UNIT * GL_UNIT;
  return true;
}

static bool parse_devices(parse in) {
  in.into->which_devices = gl_word_is(in.word, "current") ? GL_CURRENT_DEVICE
                           : gl_word_is(in.word, "all")   ? GL_ALL_DEVICES
                                                          : GL_LISTED_DEVICES;
  if (gl_word_is_one_of(in.word, "current,all,none,off"))
    return true;
  while (in.word.size) {
    gl_word item;
    long ordinal = 0;
    gl_word_split(&in.word, ',', &item);
    if (!gl_parse_count(item, GL_MAX_DEVICES - 1, &ordinal))
      return false;
    in.into->devices |= 1ULL << ordinal;
  }
  return true;
}

static bool parse_flush(parse in) {
  return gl_parse_duration(in.text, &in.into->flush_ns);
}

static bool parse_rescue(parse in) {
  in.into->rescue = !gl_means_off(in.word);
  in.into->rescue_path = strchr(in.text, '/') ? in.text : NULL;
  return !in.into->rescue || in.into->rescue_path ||
         gl_word_is_one_of(in.word, "on,yes,true,1,gpulog-rescue");
}

static bool parse_on_full(parse in) {
  for (in.into->on_full = 0; in.into->on_full < GL_COUNT(on_full_names); in.into->on_full++)
    if (gl_word_is(in.word, on_full_names[in.into->on_full]))
      return true;
  return false;
}

static bool parse_timeout(parse in) {
  return gl_parse_duration(in.text, &in.into->timeout_ns);
}

static bool parse_file_limit(parse in) {
  double bytes = 0;
  if (gl_means_off(in.word))
    return true;
  if (!gl_parse_size(in.text, &bytes) || bytes < 64 << 10)
    return false;
  in.into->file_limit = (uint64_t)GL_MIN(bytes, 0x1p62);
  return true;
}

static bool parse_rate(parse in) {
  if (gl_means_off(in.word))
    return true;
  gl_rate *rate = &in.into->rate;
  gl_word count;
  char period[32] = "1s";
  /* "min" is "1min". */
  if (gl_word_split(&in.word, '/', &count) &&
      (!in.word.size ||
       snprintf(period, sizeof period, "%s%s", strchr("0123456789.", *in.word.text) ? "" : "1",
                in.word.text) >= (int)sizeof period))
    return false;
  return gl_parse_count(count, INT64_MAX, &rate->count) && rate->count &&
         gl_parse_duration(period, &rate->period_ns) && rate->period_ns;
}

static bool parse_control(parse in) {
  in.into->control = gl_means_off(in.word) ? NULL : in.text;
  return true;
}

static bool parse_level(parse in) {
  return gl_parse_level(in.text, &in.into->filters.level, in.problem);
}

static bool parse_sites(parse in) {
  return gl_parse_sites(in.text, &in.into->filters.sites, in.problem);
}

static bool parse_blocks(parse in) {
  return gl_parse_ranges(in.text, &in.into->filters.blocks, in.problem);
}

static bool parse_threads(parse in) {
  return gl_parse_ranges(in.text, &in.into->filters.threads, in.problem);
}

static bool parse_kernel(parse in) {
  return gl_parse_globs(in.text, &in.into->kernels, in.problem);
}

static bool parse_rank(parse in) {
  return gl_parse_count(in.word, INT32_MAX, &in.into->job.rank);
}

/* ---- The table ---- */

typedef enum field_type { NO_FIELD, TEXT, BYTES, SECONDS, NUMBER, LEVEL, POLICY } field_type;

typedef struct row {
  const char *variable;
  size_t field; /* in gpulog_options */
  field_type type;
  size_t value, size; /* in gl_settings; a size of 0 stands for a string */
  bool (*parse)(parse in);
  const char *allowed;
} row;

#define FIELD(name, type) offsetof(gpulog_options, name), type
#define VALUE(name) offsetof(gl_settings, name), sizeof((gl_settings *)0)->name
#define STRING(name) offsetof(gl_settings, name), 0
#define DURATION "seconds, a time such as 100ms, or off"

/* NOLINTBEGIN(bugprone-sizeof-expression): the text's value is a pointer. */
static const row table[GL_SETTINGS] = {
    {"GPULOG_FILE", FIELD(file, TEXT), STRING(file), parse_file, NULL},
    {"GPULOG_TEXT", FIELD(text, TEXT), VALUE(text), parse_text, "stdout, stderr or off"},
    {"GPULOG_PATTERN", FIELD(pattern, TEXT), STRING(given[GL_SET_PATTERN]), parse_pattern, NULL},
    {"GPULOG_PREFIX", 0, NO_FIELD, VALUE(prefix), parse_prefix, "on or off"},
    {"GPULOG_JOIN", 0, NO_FIELD, VALUE(join), parse_join, "on or off"},
    {"GPULOG_RING", FIELD(ring, BYTES), VALUE(ring), parse_ring,
     "a size from 4KiB to 32GiB, such as 64M"},
    {"GPULOG_DEVICES", FIELD(devices, TEXT), VALUE(devices), parse_devices,
     "current, all, none, or ordinals below 64 such as 0,2"},
    {"GPULOG_FLUSH", FIELD(flush, SECONDS), VALUE(flush_ns), parse_flush, DURATION},
    {"GPULOG_RESCUE", FIELD(rescue, TEXT), STRING(rescue_path), parse_rescue,
     "on, off, or the path of gpulog-rescue"},
    {"GPULOG_ON_FULL", FIELD(on_full, POLICY), VALUE(on_full), parse_on_full,
     "wait, drop or overwrite"},
    {"GPULOG_TIMEOUT", FIELD(timeout, SECONDS), VALUE(timeout_ns), parse_timeout, DURATION},
    {"GPULOG_FILE_LIMIT", 0, NO_FIELD, VALUE(file_limit), parse_file_limit,
     "a size of 64KiB or more, such as 100M, or none"},
    {"GPULOG_RATE", 0, NO_FIELD, VALUE(rate), parse_rate,
     "a whole number of records a second, a rate such as 10/min, or none"},
    {"GPULOG_CONTROL", 0, NO_FIELD, STRING(control), parse_control, NULL},
    {"GPULOG_LEVEL", FIELD(level, LEVEL), VALUE(filters.level), parse_level, NULL},
    {"GPULOG_SITE", FIELD(site, TEXT), VALUE(filters.sites), parse_sites, NULL},
    {"GPULOG_BLOCK", FIELD(block, TEXT), VALUE(filters.blocks), parse_blocks, NULL},
    {"GPULOG_THREAD", FIELD(thread, TEXT), VALUE(filters.threads), parse_threads, NULL},
    {"GPULOG_KERNEL", 0, NO_FIELD, VALUE(kernels), parse_kernel, NULL},
    {"GPULOG_RANK", FIELD(rank, NUMBER), VALUE(job.rank), parse_rank, "a whole number from 0"}};
/* NOLINTEND(bugprone-sizeof-expression) */

const char *gl_setting_variable(gl_setting which) {
  return table[which].variable;
}

/* ---- Reading ---- */

/* "ring" and "GPULOG_RING" are the same. GL_SETTINGS if there is none of that name. */
static gl_setting setting_named(const char *name) {
  const gl_word word = gl_word_of(name);
  gl_setting which = 0;
  while (which < GL_SETTINGS && !gl_word_is(word, table[which].variable) &&
         !gl_word_is(word, table[which].variable + strlen("GPULOG_")))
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
  const row *one = &table[which];
  gl_word word = which == GL_SET_PATTERN ? (gl_word){text, strlen(text)} : gl_word_of(text);
  *kept = strndup(word.text, word.size);
  size_t start = problem->size;
  gl_buffer_printf(problem, "%s=\"%.200s\"%s is not valid: ", as.name, text, as.origin);
  memset((char *)settings + one->value, 0, one->size);
  if (*kept && one->parse((parse){settings, *kept, gl_word_of(*kept), problem})) {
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
    return on_full_names[(int)value];
  return spell(number, value, one->type == SECONDS ? "us" : "");
}

static bool is_blank(const char *text) {
  return !text || !gl_word_of(text).size;
}

bool gl_options_copy(gpulog_options *copy, const gpulog_options *options, gl_buffer *problem) {
  if (options && options->size != sizeof *options) {
    gl_buffer_printf(problem,
                     "gpulog_options.size is %zu, not %zu: start from GPULOG_OPTIONS_INIT, and "
                     "compile with the headers of the library that the program loads",
                     options->size, sizeof *options);
    return false;
  }
  *copy = options ? *options : (gpulog_options)GPULOG_OPTIONS_INIT;
  return true;
}

static const char *variable_of(gl_setting which) {
  const char *text = getenv(table[which].variable);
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
    const written variable = {table[which].variable, variable_of(which), ""};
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
    asked[which] =
        (written){table[which].variable, field_text(options, &table[which], numbers[which]),
                  " (from gpulog_options)"};
  if (!merge(settings, asked, problem))
    return false;
  if (options->text_stream && !variable_of(GL_SET_TEXT))
    settings->text = options->text_stream;
  return true;
}

/* One spelling for each file, which need not exist yet. Empty for "off". */
static gl_buffer resolve(const char *text) {
  const gl_word word = gl_word_of(text);
  gl_buffer path = {0};
  char name[PATH_MAX];
  char folder[PATH_MAX];
  char real[PATH_MAX];
  if (gl_means_off(word))
    return path;
  snprintf(name, sizeof name, "%.*s", (int)word.size, word.text);
  snprintf(folder, sizeof folder, "%.*s.", (int)(basename(name) - name), name);
  if (realpath(name, real))
    gl_buffer_printf(&path, "%s", real);
  else
    gl_buffer_printf(&path, "%s/%s", realpath(folder, real) ? real : folder, basename(name));
  return path;
}

static bool name_one_file(const char *a, const char *b) {
  gl_buffer first = resolve(a);
  gl_buffer second = resolve(b);
  const bool same = strcmp(gl_buffer_text(&first), gl_buffer_text(&second)) == 0;
  gl_buffer_free(&first);
  gl_buffer_free(&second);
  return same;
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
  const row *one = &table[which];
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
  const row *one = &table[which];
  free(settings->changed[which]);
  settings->changed[which] = from->changed[which] ? strdup(from->changed[which]) : NULL;
  memcpy((char *)settings + one->value, (const char *)from + one->value, one->size);
}

gl_at_delivery gl_at_delivery_of(const gl_settings *settings) {
  return (gl_at_delivery){GL_MAX(settings->job.rank, 0), settings->join, settings->file_limit,
                          settings->rate, settings->kernels};
}

void gl_settings_free(gl_settings *settings) {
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
  const void *a = (const char *)first + table[which].value;
  const void *b = (const char *)later + table[which].value;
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
  return table[which].size ? memcmp(a, b, table[which].size) != 0
                           : !same_text(*(const char *const *)a, *(const char *const *)b);
}

void gl_settings_compare(const gl_settings *first, const gl_settings *later, gl_buffer *out) {
  for (gl_setting which = 0; which < GL_SETTINGS; which++)
    if (conflicts(first, later, which))
      gl_buffer_printf(out, "%s%s", out->size ? ", " : "", table[which].variable);
}

void gl_settings_name_filters(const gl_settings *settings, gl_buffer *out) {
  for (gl_setting which = GL_SET_SITE; which <= GL_SET_KERNEL; which++) {
    /* Each list starts with its length. */
    if (*(const size_t *)(const void *)((const char *)settings + table[which].value))
      gl_buffer_printf(out, "%s%s=\"%.127s\"", out->size ? ", " : "", table[which].variable,
                       settings->changed[which] ? settings->changed[which]
                                                : settings->given[which]);
  }
}

/* The setting that a name is one edit from, unless it is one itself. Two edits would take in names
 * that scripts have for other things: GPULOG_BIN is two from GPULOG_RING. */
static const char *meant_by(gl_word name) {
  const char *meant = NULL;
  for (const row *one = table; one < table + GL_SETTINGS; one++) {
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
