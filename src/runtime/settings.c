#include "runtime/settings.h"

#include "deliver/collector.h"
#include "runtime/quantity.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_RING = 64 << 20, MAX_RING_GIB = 32 };

const char *const gl_setting_variables[GL_SETTINGS] = {
    "GPULOG_FILE",  "GPULOG_TEXT",   "GPULOG_PATTERN", "GPULOG_RING",    "GPULOG_DEVICES",
    "GPULOG_FLUSH", "GPULOG_RESCUE", "GPULOG_ON_FULL", "GPULOG_TIMEOUT", "GPULOG_LEVEL",
    "GPULOG_SITE",  "GPULOG_BLOCK",  "GPULOG_THREAD",  "GPULOG_RANK"};
static const char *const on_full_names[] = {"drop", "overwrite", "wait"};

static bool allow(bool good, gl_buffer *problem, const char *allowed) {
  if (!good)
    gl_buffer_printf(problem, "use %s", allowed);
  return good;
}

static bool parse_file(gl_settings *settings, const char *name, gl_buffer *problem) {
  gl_word word = gl_word_of(name);
  if (gl_word_is(word, "-") || gl_word_is(word, "stdout") || gl_word_is(word, "stderr")) {
    const char *stream = gl_word_is(word, "stderr") ? "stderr" : "stdout";
    gl_buffer_printf(problem,
                     "use GPULOG_TEXT=%s for text, /dev/%s for the binary log, or ./%s for a file "
                     "of that name",
                     stream, stream, name);
    return false;
  }
  for (const char *at = name; (at = strchr(at, '%')); at += 2)
    if (!at[1] || !strchr("phrPHR%", at[1]))
      return allow(false, problem, "% only in %p (process id), %h (host name), %r (rank) or %%");
  settings->file = gl_means_off(word) ? NULL : name;
  return true;
}

static bool parse_text(gl_settings *settings, gl_word word) {
  settings->text = gl_word_is(word, "stdout") ? stdout : gl_word_is(word, "stderr") ? stderr : NULL;
  return settings->text || gl_means_off(word);
}

static bool parse_ring(gl_settings *settings, const char *text) {
  double bytes = 0;
  if (!gl_parse_size(text, &bytes) || bytes < GL_MIN_CAPACITY || bytes > MAX_RING_GIB * 0x1p30)
    return false;
  settings->ring = ((uint64_t)bytes + GL_UNIT - 1) / GL_UNIT * GL_UNIT;
  return true;
}

static bool parse_devices(gl_settings *settings, gl_word word) {
  settings->which_devices = gl_word_is(word, "current") ? GL_CURRENT_DEVICE
                            : gl_word_is(word, "all")   ? GL_ALL_DEVICES
                                                        : GL_LISTED_DEVICES;
  if (settings->which_devices != GL_LISTED_DEVICES || gl_word_is(word, "none") ||
      gl_word_is(word, "off"))
    return true;
  while (word.size) {
    gl_word item;
    long ordinal = 0;
    gl_word_split(&word, ',', &item);
    if (!gl_parse_count(item, GL_MAX_DEVICES - 1, &ordinal))
      return false;
    settings->devices |= 1ULL << ordinal;
  }
  return true;
}

static bool parse_rescue(gl_settings *settings, const char *text) {
  gl_word word = gl_word_of(text);
  settings->rescue = !gl_means_off(word);
  settings->rescue_path = strchr(text, '/') ? text : NULL;
  return !settings->rescue || settings->rescue_path || gl_word_is(word, "on") ||
         gl_word_is(word, "yes") || gl_word_is(word, "true") || gl_word_is(word, "1") ||
         gl_word_is(word, "gpulog-rescue");
}

static bool parse_on_full(gl_settings *settings, gl_word word) {
  for (unsigned i = 0; i < GL_COUNT(on_full_names); i++) {
    if (gl_word_is(word, on_full_names[i])) {
      settings->on_full = (gpulog_on_full)i;
      return true;
    }
  }
  return false;
}

static bool parse(gl_settings *settings, gl_setting which, const char *text, gl_buffer *problem) {
  static const char duration[] = "seconds, a time such as 100ms, or off";
  gl_word word = gl_word_of(text);
  gl_filters *filters = &settings->filters;
  switch (which) {
  case GL_SET_FILE:
    return parse_file(settings, text, problem);
  case GL_SET_TEXT:
    return allow(parse_text(settings, word), problem, "stdout, stderr or off");
  case GL_SET_PATTERN:
    return (settings->pattern = gl_pattern_parse(text, problem));
  case GL_SET_RING:
    return allow(parse_ring(settings, text), problem, "a size from 4KiB to 32GiB, such as 64M");
  case GL_SET_DEVICES:
    return allow(parse_devices(settings, word), problem,
                 "current, all, none, or ordinals below 64 such as 0,2");
  case GL_SET_FLUSH:
    return allow(gl_parse_duration(text, &settings->flush_ns), problem, duration);
  case GL_SET_RESCUE:
    return allow(parse_rescue(settings, text), problem, "on, off, or the path of gpulog-rescue");
  case GL_SET_ON_FULL:
    return allow(parse_on_full(settings, word), problem, "drop, overwrite or wait");
  case GL_SET_TIMEOUT:
    return allow(gl_parse_duration(text, &settings->timeout_ns), problem, duration);
  case GL_SET_LEVEL:
    return gl_parse_level(text, &filters->level, problem);
  case GL_SET_SITE:
    filters->sites.count = 0;
    snprintf(filters->sites_text, sizeof filters->sites_text, "%s", text);
    return gl_parse_sites(text, &filters->sites, problem);
  case GL_SET_BLOCK:
    filters->blocks.count = 0;
    snprintf(filters->blocks_text, sizeof filters->blocks_text, "%s", text);
    return gl_parse_ranges(text, &filters->blocks, problem);
  case GL_SET_THREAD:
    filters->threads.count = 0;
    snprintf(filters->threads_text, sizeof filters->threads_text, "%s", text);
    return gl_parse_ranges(text, &filters->threads, problem);
  case GL_SET_RANK:
    return allow(gl_parse_count(word, INT32_MAX, &settings->job.rank), problem,
                 "a whole number from 0");
  default:
    return true;
  }
}

/* `kept` gets the text that was parsed, to be freed. Spaces at a pattern's ends are part of it. */
static bool take(gl_settings *settings, gl_setting which, const char *text, const char *origin,
                 char **kept, gl_buffer *problem) {
  gl_word word = which == GL_SET_PATTERN ? (gl_word){text, strlen(text)} : gl_word_of(text);
  *kept = strndup(word.text, word.size);
  size_t start = problem->size;
  gl_buffer_printf(problem, "%s=\"%.200s\"%s is not valid: ", gl_setting_variables[which], text,
                   origin);
  if (!*kept || !parse(settings, which, *kept, problem))
    return false;
  problem->size = start;
  return true;
}

/* Nothing is rounded to 0, which means off. */
static const char *print_number(char number[32], double value, double scale, const char *suffix) {
  double scaled = value * scale;
  if (scaled != 0 && fabs(scaled) < 1)
    scaled = copysign(1, scaled);
  snprintf(number, 32, "%.0f%s", scaled, suffix);
  return number;
}

/* A field as its variable would spell it, or NULL if it holds the default. */
static const char *field_text(const gpulog_options *options, gl_setting which, char number[32]) {
  const char *const strings[GL_SETTINGS] = {
      [GL_SET_FILE] = options->file,       [GL_SET_TEXT] = options->text,
      [GL_SET_PATTERN] = options->pattern, [GL_SET_DEVICES] = options->devices,
      [GL_SET_RESCUE] = options->rescue,   [GL_SET_SITE] = options->site,
      [GL_SET_BLOCK] = options->block,     [GL_SET_THREAD] = options->thread};
  unsigned level = options->level;
  unsigned on_full = options->on_full;
  if (which == GL_SET_RING && options->ring)
    return print_number(number, (double)options->ring, 1, "");
  if (which == GL_SET_FLUSH && options->flush != 0)
    return print_number(number, options->flush, 1e6, "us");
  if (which == GL_SET_TIMEOUT && options->timeout != 0)
    return print_number(number, GL_MIN(1e9, options->timeout), 1e6, "us");
  if (which == GL_SET_RANK && options->rank != -1)
    return print_number(number, (double)options->rank, 1, "");
  if (which == GL_SET_LEVEL && level != GPULOG_LEVEL_INFO)
    return level <= GPULOG_LEVEL_OFF ? gl_level_name(level) : print_number(number, level, 1, "");
  if (which == GL_SET_ON_FULL && on_full)
    return on_full < GL_COUNT(on_full_names) ? on_full_names[on_full]
                                             : print_number(number, on_full, 1, "");
  return strings[which];
}

static bool is_blank(const char *text) {
  return !text || !gl_word_of(text).size;
}

bool gl_options_copy(gpulog_options *copy, const gpulog_options *options, gl_buffer *problem) {
  /* The size of the first release's struct. Later fields keep their defaults if they are absent. */
  const size_t least = offsetof(gpulog_options, handler_context) + sizeof(void *);
  *copy = (gpulog_options)GPULOG_OPTIONS_INIT;
  if (!options)
    return true;
  if (options->size < least || options->size > 4096) {
    gl_buffer_printf(problem, "gpulog_options.size is %zu: start from GPULOG_OPTIONS_INIT",
                     options->size);
    return false;
  }
  memcpy(copy, options, GL_MIN(options->size, sizeof *copy));
  return true;
}

bool gl_settings_read(gl_settings *settings, const gpulog_options *options, gl_buffer *problem) {
  *settings = (gl_settings){.ring = DEFAULT_RING,
                            .rescue = true,
                            .filters.level = GPULOG_LEVEL_INFO,
                            .job = gl_job_from_environment()};
  for (gl_setting which = 0; which < GL_SETTINGS; which++) {
    char number[32];
    const char *text = getenv(gl_setting_variables[which]);
    const char *origin = is_blank(text) ? " (from gpulog_options)" : "";
    if (is_blank(text))
      text = field_text(options, which, number);
    if (!is_blank(text) && !take(settings, which, text, origin, &settings->given[which], problem))
      return false;
  }
  if (options->text_stream && is_blank(getenv(gl_setting_variables[GL_SET_TEXT])))
    settings->text = options->text_stream;
  else if (!settings->given[GL_SET_TEXT] && !settings->file)
    settings->text = stdout;
  return settings->pattern || (settings->pattern = gl_pattern_parse(NULL, problem));
}

bool gl_settings_change(gl_settings *settings, const char *name, const char *value,
                        gl_buffer *problem) {
  static const char *const names[] = {"level", "site", "block", "thread", "rank"};
  const size_t prefix = strlen("gpulog_");
  gl_word word = gl_word_of(name);
  if (word.size > prefix && gl_word_is((gl_word){word.text, prefix}, "gpulog_"))
    word = (gl_word){word.text + prefix, word.size - prefix};
  for (unsigned i = 0; i < GL_COUNT(names); i++) {
    if (!gl_word_is(word, names[i]))
      continue;
    gl_filters before = settings->filters;
    gl_job job = settings->job;
    char *text = NULL;
    bool good = take(settings, GL_SET_LEVEL + i, value, "", &text, problem);
    free(text);
    if (good)
      return true;
    settings->filters = before;
    settings->job = job;
    return false;
  }
  gl_buffer_printf(problem,
                   "gpulog_configure cannot change \"%.200s\": use level, site, block, thread or "
                   "rank",
                   name);
  return false;
}

static bool same_text(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_sites(const gl_site_list *a, const gl_site_list *b) {
  return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

static bool same_ranges(const gl_range_list *a, const gl_range_list *b) {
  bool same = a->count == b->count;
  for (size_t i = 0; same && i < a->count; i++) {
    const gl_range *one = &a->items[i];
    const gl_range *other = &b->items[i];
    same = one->coordinates == other->coordinates &&
           memcmp(one->first, other->first, sizeof one->first) == 0 &&
           memcmp(one->last, other->last, sizeof one->last) == 0;
  }
  return same;
}

static bool same_value(const gl_settings *a, const gl_settings *b, gl_setting which) {
  switch (which) {
  case GL_SET_FILE:
    return same_text(a->file, b->file);
  case GL_SET_TEXT:
    return a->text == b->text;
  case GL_SET_RING:
    return a->ring == b->ring;
  case GL_SET_FLUSH:
    return a->flush_ns == b->flush_ns;
  case GL_SET_RESCUE:
    return a->rescue == b->rescue && same_text(a->rescue_path, b->rescue_path);
  case GL_SET_ON_FULL:
    return a->on_full == b->on_full;
  case GL_SET_TIMEOUT:
    return a->timeout_ns == b->timeout_ns;
  case GL_SET_LEVEL:
    return a->filters.level == b->filters.level;
  case GL_SET_SITE:
    return same_sites(&a->filters.sites, &b->filters.sites);
  case GL_SET_BLOCK:
    return same_ranges(&a->filters.blocks, &b->filters.blocks);
  case GL_SET_THREAD:
    return same_ranges(&a->filters.threads, &b->filters.threads);
  case GL_SET_RANK:
    return GL_MAX(a->job.rank, 0) == GL_MAX(b->job.rank, 0);
  default:
    return same_text(a->given[which], b->given[which]);
  }
}

void gl_settings_compare(const gl_settings *first, const gl_settings *later, gl_buffer *out) {
  for (gl_setting which = 0; which < GL_SETTINGS; which++) {
    const char *wanted = later->given[which];
    /* To repeat the first call is no conflict, whatever gpulog_configure has done since. */
    bool asks = which == GL_SET_TEXT ? wanted || (later->text && later->text != stdout)
                                     : wanted && !same_text(wanted, first->given[which]);
    if (asks && which != GL_SET_DEVICES && !same_value(first, later, which))
      gl_buffer_printf(out, "%s%s", out->size ? ", " : "", gl_setting_variables[which]);
  }
}

static void name_filter(gl_setting which, const char *text, gl_buffer *out) {
  gl_buffer_printf(out, "%s%s=\"%s\"", out->size ? ", " : "", gl_setting_variables[which], text);
}

void gl_filters_name(const gl_filters *filters, gl_buffer *out) {
  if (filters->sites.count)
    name_filter(GL_SET_SITE, filters->sites_text, out);
  if (filters->blocks.count)
    name_filter(GL_SET_BLOCK, filters->blocks_text, out);
  if (filters->threads.count)
    name_filter(GL_SET_THREAD, filters->threads_text, out);
}

void gl_settings_free(gl_settings *settings) {
  for (int i = 0; i < GL_SETTINGS; i++)
    free(settings->given[i]);
  gl_pattern_free(settings->pattern);
}

static long number_in(const char *variable) {
  const char *text = variable ? getenv(variable) : NULL;
  long number = 0;
  return text && gl_parse_count(gl_word_of(text), INT32_MAX, &number) ? number : -1;
}

gl_job gl_job_from_environment(void) {
  /* The innermost launcher first: torchrun under mpirun under Slurm. */
  static const char *const launchers[][2] = {{"RANK", "WORLD_SIZE"},
                                             {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                             {"PMI_RANK", "PMI_SIZE"},
                                             {"SLURM_PROCID", "SLURM_NTASKS"},
                                             {"PMIX_RANK", NULL}};
  gl_job job = {-1, -1};
  for (size_t i = 0; i < GL_COUNT(launchers) && job.rank < 0; i++)
    job = (gl_job){number_in(launchers[i][0]), number_in(launchers[i][1])};
  long own = number_in(gl_setting_variables[GL_SET_RANK]);
  return (gl_job){own < 0 ? job.rank : own, job.size};
}
