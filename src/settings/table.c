#include "settings/table.h"

#include "base/now.h"
#include "base/quantity.h"
#include "ring/memory.h"

const char *const gl_on_full_names[] = {"drop", "overwrite", "wait"};

/* ---- Parsers. One that has no `allowed` in the table says itself what is wrong. ---- */

static bool parse_path(parse in) {
  *(const char **)in.value = gl_means_off(in.word) ? NULL : in.text;
  return true;
}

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
  return parse_path(in);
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

static bool parse_switch(parse in) {
  return (*(bool *)in.value = gl_word_is_one_of(in.word, "on,yes,true,1")) || gl_means_off(in.word);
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

static bool parse_duration(parse in) {
  return gl_parse_duration(in.text, in.value);
}

static bool parse_rescue(parse in) {
  in.into->rescue = !gl_means_off(in.word);
  in.into->rescue_path = strchr(in.text, '/') ? in.text : NULL;
  return !in.into->rescue || in.into->rescue_path ||
         gl_word_is_one_of(in.word, "on,yes,true,1,gpulog-rescue");
}

static bool parse_on_full(parse in) {
  for (in.into->on_full = 0; in.into->on_full < GL_COUNT(gl_on_full_names); in.into->on_full++)
    if (gl_word_is(in.word, gl_on_full_names[in.into->on_full]))
      return true;
  return false;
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

static bool parse_level(parse in) {
  return gl_parse_level(in.text, &in.into->filters.level, in.problem);
}

static bool parse_sites(parse in) {
  return gl_parse_sites(in.text, &in.into->filters.sites, in.problem);
}

static bool parse_ranges(parse in) {
  return gl_parse_ranges(in.text, in.value, in.problem);
}

static bool parse_kernel(parse in) {
  return gl_parse_globs(in.text, &in.into->kernels, in.problem);
}

static bool parse_rank(parse in) {
  return gl_parse_count(in.word, INT32_MAX, &in.into->job.rank);
}

/* ---- The table ---- */

#define FIELD(name, type) offsetof(gpulog_options, name), type
#define VALUE(name) offsetof(gl_settings, name), sizeof((gl_settings *)0)->name
#define STRING(name) offsetof(gl_settings, name), 0
#define DURATION "seconds, a time such as 100ms, or off"

/* NOLINTBEGIN(bugprone-sizeof-expression): the text's value is a pointer. */
const row gl_settings_table[GL_SETTINGS] = {
    {"GPULOG_FILE", FIELD(file, TEXT), STRING(file), parse_file, NULL},
    {"GPULOG_TEXT", FIELD(text, TEXT), VALUE(text), parse_text, "stdout, stderr or off"},
    {"GPULOG_PATTERN", FIELD(pattern, TEXT), STRING(given[GL_SET_PATTERN]), parse_pattern, NULL},
    {"GPULOG_PREFIX", 0, NO_FIELD, VALUE(prefix), parse_switch, "on or off"},
    {"GPULOG_JOIN", 0, NO_FIELD, VALUE(join), parse_switch, "on or off"},
    {"GPULOG_RING", FIELD(ring, BYTES), VALUE(ring), parse_ring,
     "a size from 4KiB to 32GiB, such as 64M"},
    {"GPULOG_DEVICES", FIELD(devices, TEXT), VALUE(devices), parse_devices,
     "current, all, none, or ordinals below 64 such as 0,2"},
    {"GPULOG_FLUSH", FIELD(flush, SECONDS), VALUE(flush_ns), parse_duration, DURATION},
    {"GPULOG_RESCUE", FIELD(rescue, TEXT), STRING(rescue_path), parse_rescue,
     "on, off, or the path of gpulog-rescue"},
    {"GPULOG_ON_FULL", FIELD(on_full, POLICY), VALUE(on_full), parse_on_full,
     "wait, drop or overwrite"},
    {"GPULOG_TIMEOUT", FIELD(timeout, SECONDS), VALUE(timeout_ns), parse_duration, DURATION},
    {"GPULOG_FILE_LIMIT", 0, NO_FIELD, VALUE(file_limit), parse_file_limit,
     "a size of 64KiB or more, such as 100M, or none"},
    {"GPULOG_RATE", 0, NO_FIELD, VALUE(rate), parse_rate,
     "a whole number of records a second, a rate such as 10/min, or none"},
    {"GPULOG_CONTROL", 0, NO_FIELD, STRING(control), parse_path, NULL},
    {"GPULOG_LOCATE", 0, NO_FIELD, VALUE(locate), parse_switch, "on or off"},
    {"GPULOG_LEVEL", FIELD(level, LEVEL), VALUE(filters.level), parse_level, NULL},
    {"GPULOG_SITE", FIELD(site, TEXT), VALUE(filters.sites), parse_sites, NULL},
    {"GPULOG_BLOCK", FIELD(block, TEXT), VALUE(filters.blocks), parse_ranges, NULL},
    {"GPULOG_THREAD", FIELD(thread, TEXT), VALUE(filters.threads), parse_ranges, NULL},
    {"GPULOG_KERNEL", 0, NO_FIELD, VALUE(kernels), parse_kernel, NULL},
    {"GPULOG_RANK", FIELD(rank, NUMBER), VALUE(job.rank), parse_rank, "a whole number from 0"}};
/* NOLINTEND(bugprone-sizeof-expression) */

const char *gl_setting_variable(gl_setting which) {
  return gl_settings_table[which].variable;
}
