#include "dump/options/options.h"

#include "base/quantity.h"
#include "dump/common/console.h"
#include "dump/common/suggest.h"
#include "dump/input/merge.h"
#include "dump/input/repeats.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* The options that take a value come first, and among them the filters. The last six are in the
 * order of the modes. */
typedef enum option {
  OPTION_LEVEL,
  OPTION_SITE,
  OPTION_BLOCK,
  OPTION_THREAD,
  OPTION_DEVICE,
  OPTION_RANK,
  OPTION_LAUNCH,
  OPTION_KERNEL,
  OPTION_FUNCTION,
  OPTION_SINCE,
  OPTION_UNTIL,
  OPTION_GREP,
  OPTION_WHERE,
  OPTION_PATTERN,
  OPTION_FORMAT,
  OPTION_SORT,
  OPTION_SORT_MEMORY,
  OPTION_HEAD,
  OPTION_TAIL,
  OPTION_BEFORE,
  OPTION_AFTER,
  OPTION_BY,
  OPTION_RTOL,
  OPTION_ATOL,
  OPTION_COLLAPSE,
  OPTION_FOLLOW,
  OPTION_PREFIX,
  OPTION_JOIN,
  OPTION_HELP,
  OPTION_VERSION,
  OPTION_STATS,
  OPTION_LAST,
  OPTION_DIFF,
  OPTION_CHECK,
  OPTION_RECOVER,
  OPTION_TENSOR,
  OPTION_COUNT
} option;

static const char *const names[OPTION_COUNT] = {
    "level",       "site",   "block",   "thread", "device", "rank",    "launch", "kernel",
    "function",    "since",  "until",   "grep",   "where",  "pattern", "format", "sort",
    "sort-memory", "head",   "tail",    "before", "after",  "by",      "rtol",   "atol",
    "collapse",    "follow", "prefix",  "join",   "help",   "version", "stats",  "last",
    "diff",        "check",  "recover", "tensor"};

static option find_option(const char *typed, size_t size) {
  if (strcmp(typed, "-h") == 0 || strcmp(typed, "-f") == 0)
    return typed[1] == 'h' ? OPTION_HELP : OPTION_FOLLOW;
  size_t dashes = strspn(typed, "-");
  char *name = must_have(strndup(typed + dashes, size - dashes));
  for (char *letter = name; *letter; letter++)
    *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
  suggestion nearest = {.typed = name};
  for (option i = 0; i < OPTION_COUNT; i++) {
    if (strcmp(name, names[i]) == 0) {
      free(name);
      return i;
    }
    suggestion_consider(&nearest, names[i]);
  }
  if (nearest.best)
    console_fail("unknown option %.*s; did you mean --%s?", (int)size, typed, nearest.best);
  console_fail("unknown option %.*s; --help lists the options", (int)size, typed);
}

static unsigned parse_choice(option which, const char *text, const char *const *choices,
                             unsigned count, const char *allowed) {
  for (unsigned i = 0; i < count; i++)
    if (gl_word_is(gl_word_of(text), choices[i]))
      return i;
  console_fail("--%s: '%s' is not %s", names[which], text, allowed);
}

/* K, M and G multiply by powers of 1,000. */
static uint64_t parse_count(option which, const char *text) {
  static const char prefixes[] = "kmg";
  char *end;
  long double count = strtold(text, &end);
  gl_word unit = gl_word_of(end);
  const char *prefix = unit.size ? strchr(prefixes, tolower((unsigned char)*unit.text)) : NULL;
  if (prefix) {
    count = roundl(count * powl(1000, (long double)(prefix - prefixes + 1)));
    unit = gl_word_of(unit.text + 1);
  }
  /* To some people 1.000 is a thousand. */
  bool ambiguous = !prefix && strchr(text, '.') && !strpbrk(text, "eE");
  if (end == text || ambiguous || unit.size || !(count >= 0 && count < 0x1p62L) ||
      count != floorl(count))
    console_fail("--%s: '%s' is not a count such as 20 or 5k", names[which], text);
  return (uint64_t)count;
}

static double parse_tolerance(option which, const char *text) {
  char *end;
  double tolerance = strtod(text, &end);
  if (end == text || gl_word_of(end).size || !isfinite(tolerance) || tolerance < 0)
    console_fail("--%s: '%s' is not a number of 0 or more, such as 1e-5", names[which], text);
  return tolerance;
}

static bool set_filter(selection *filters, option which, const char *text, gl_buffer *problem) {
  switch (which) {
  case OPTION_LEVEL:
    return gl_parse_level(text, &filters->level, problem);
  case OPTION_SITE:
    return gl_parse_sites(text, &filters->sites, problem);
  case OPTION_BLOCK:
    return gl_parse_ranges(text, &filters->places[BLOCKS], problem);
  case OPTION_THREAD:
    return gl_parse_ranges(text, &filters->places[THREADS], problem);
  case OPTION_DEVICE:
    return selection_add_devices(filters, text, problem);
  case OPTION_RANK:
    return selection_add_ranks(filters, text, problem);
  case OPTION_LAUNCH:
    return gl_parse_numbers(text, &filters->places[LAUNCHES], "numbers (3) or ranges (1-8)",
                            problem);
  case OPTION_KERNEL:
    return gl_parse_globs(text, &filters->kernels, problem);
  case OPTION_FUNCTION:
    return gl_parse_globs(text, &filters->functions, problem);
  case OPTION_SINCE:
    return moment_parse(text, &filters->since, problem);
  case OPTION_UNTIL:
    return moment_parse(text, &filters->until, problem);
  case OPTION_GREP:
    if (filters->pattern)
      console_fail("--grep: it is given twice; write 'one|other' for either");
    return (filters->expression = grep_compile(filters->pattern = text, 0, problem));
  default:
    return where_parse(&filters->condition, text, problem);
  }
}

/* A merge of more goes through temporary logs, which keep only the pieces that are selected. */
static bool can_join(const options *settings) {
  return settings->path_count <= MERGE_WIDTH || !settings->filter_words.size;
}

static void set_values(options *settings, const char *const given[OPTION_COUNT]) {
  /* Other spellings follow, at the same place in a run of five. */
  static const char *const formats[] = {"text", "jsonl", "csv",      "trace", "html",  "txt",
                                        "json", "csv",   "perfetto", "htm",   "plain", "ndjson"};
  static const char *const sorts[] = {"none", "time", "thread"};
  const char *text;
  if ((text = given[OPTION_FORMAT]))
    settings->format = parse_choice(OPTION_FORMAT, text, formats, GL_COUNT(formats),
                                    "text, jsonl, csv, trace or html") %
                       5;
  if ((text = given[OPTION_SORT]))
    settings->sort = parse_choice(OPTION_SORT, text, sorts, GL_COUNT(sorts), "time or thread");
  double bytes = 96 << 20;
  if ((text = given[OPTION_SORT_MEMORY]) && (!gl_parse_size(text, &bytes) || bytes < 1024))
    console_fail("--sort-memory: '%s' is not a size of 1K or more, such as 64M", text);
  settings->sort_memory = (size_t)GL_MIN(bytes, 0x1p62);
  settings->head = (text = given[OPTION_HEAD]) ? parse_count(OPTION_HEAD, text) : NO_LIMIT;
  settings->tail = (text = given[OPTION_TAIL]) ? parse_count(OPTION_TAIL, text) : NO_LIMIT;
  settings->before = (text = given[OPTION_BEFORE]) ? parse_count(OPTION_BEFORE, text) : 0;
  settings->after = (text = given[OPTION_AFTER]) ? parse_count(OPTION_AFTER, text) : 0;
  settings->neighbours = given[OPTION_BEFORE] || given[OPTION_AFTER];
  if ((text = given[OPTION_BY]) && !(settings->by = gl_word_of(text)).size)
    console_fail("--by needs launch, kernel, or the name of a mark or an integer argument");
  if ((text = given[OPTION_RTOL]))
    settings->relative_tolerance = parse_tolerance(OPTION_RTOL, text);
  if ((text = given[OPTION_ATOL]))
    settings->absolute_tolerance = parse_tolerance(OPTION_ATOL, text);
  settings->collapse = given[OPTION_COLLAPSE];
  settings->follow = given[OPTION_FOLLOW];
  settings->style.prefix = given[OPTION_PREFIX];
  /* A layout must not change which records are chosen. */
  const bool chooses =
      given[OPTION_WHERE] || given[OPTION_GREP] || has_limit(settings) || settings->neighbours;
  settings->join = settings->filters.searches_later =
      given[OPTION_JOIN] || (given[OPTION_PREFIX] && !chooses && can_join(settings) &&
                             settings->mode == MODE_RECORDS && settings->format == FORMAT_TEXT);
  settings->recover_path = given[OPTION_RECOVER];
  settings->tensor = given[OPTION_TENSOR];
}

static void set_style(options *settings, const char *pattern) {
  gl_text_style *style = &settings->style;
  const char *inherited = getenv("GPULOG_PATTERN");
  const char *no_colour = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  gl_buffer problem = {0};
  if (inherited && !gl_word_of(inherited).size)
    inherited = NULL;
  style->pattern = gl_pattern_parse(pattern ? pattern : inherited, &problem);
  if (!style->pattern)
    console_fail("%s: %s", pattern ? "--pattern" : "GPULOG_PATTERN", gl_buffer_text(&problem));
  /* Whoever asks for a record's neighbours has to see whose they are. */
  style->kernels = settings->neighbours;
  style->prefix |= settings->neighbours && !pattern && !inherited;
  style->escape = isatty(STDOUT_FILENO);
  style->colour =
      style->escape && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* An option that would be ignored is refused, so that nobody trusts a result that it had no part
 * in. */
static bool goes_with(const options *settings, option which) {
  if (which >= OPTION_STATS)
    return which - OPTION_STATS + MODE_STATS == settings->mode;
  if (which == OPTION_RTOL || which == OPTION_ATOL)
    return settings->mode == MODE_DIFF;
  if (which == OPTION_BY)
    return settings->mode == MODE_STATS;
  if (which == OPTION_BEFORE || which == OPTION_AFTER || which == OPTION_JOIN)
    return settings->mode == MODE_RECORDS;
  if (which == OPTION_FORMAT)
    return settings->mode == MODE_RECORDS || settings->format == FORMAT_TEXT ||
           (settings->mode == MODE_STATS && settings->format <= FORMAT_CSV);
  /* A cut in time or in the count of records would put a loop's values in the wrong tiles. */
  if (settings->mode == MODE_TENSOR)
    return which == OPTION_SORT_MEMORY ||
           (which <= OPTION_WHERE && which != OPTION_SINCE && which != OPTION_UNTIL);
  /* Sorted by thread, a warp would seem to end where its highest lane did. */
  if (which == OPTION_SORT && settings->mode == MODE_LAST)
    return settings->sort != SORT_THREAD || !has_limit(settings);
  if (settings->mode == MODE_DIFF)
    return which != OPTION_SORT && which != OPTION_TAIL && which != OPTION_COLLAPSE;
  return settings->mode != MODE_CHECK &&
         (settings->mode != MODE_RECOVER || which != OPTION_COLLAPSE);
}

static void check_neighbours(const options *settings) {
  if (settings->collapse || settings->tail != NO_LIMIT)
    console_fail("--before and --after cannot be used with --%s",
                 settings->collapse ? "collapse" : "tail");
  if (settings->sort != SORT_NONE && settings->head != NO_LIMIT)
    console_fail("--before and --after take --sort or --head, not both");
  /* A merge of more goes through temporary logs, which keep only what is selected. */
  if (settings->path_count > MERGE_WIDTH)
    console_fail("--before and --after take at most %d files; --recover joins them into one",
                 MERGE_WIDTH);
}

static void check_usage(const options *settings, const char *const given[OPTION_COUNT]) {
  for (option which = 0; which < OPTION_COUNT; which++) {
    if (!given[which] || goes_with(settings, which))
      continue;
    if (settings->mode == MODE_RECORDS)
      console_fail("--%s is for --%s", names[which], which == OPTION_BY ? "stats" : "diff");
    console_fail("--%s cannot be used with --%s", names[which],
                 names[OPTION_STATS + settings->mode - MODE_STATS]);
  }
  if (!settings->path_count)
    console_fail("no log file is named ('-' is standard input)\n"
                 "usage: gpulog-dump [options] FILE...; --help lists the options");
  if (settings->mode == MODE_DIFF && settings->path_count != 2)
    console_fail("--diff compares two logs, not %zu", settings->path_count);
  if (settings->follow && settings->path_count > MERGE_WIDTH)
    console_fail("--follow takes at most %d files", MERGE_WIDTH);
  if (settings->format == FORMAT_HTML &&
      (settings->collapse || settings->neighbours || settings->join))
    console_fail("--format html cannot be used with --collapse, --join, --before or --after");
  if (settings->join && !can_join(settings))
    console_fail("--join with a filter takes at most %d files; --recover makes one of them",
                 MERGE_WIDTH);
  if (settings->neighbours)
    check_neighbours(settings);
  size_t standard_inputs = 0;
  for (size_t i = 0; i < settings->path_count; i++)
    standard_inputs += strcmp(settings->paths[i], "-") == 0;
  if (standard_inputs > 1)
    console_fail("standard input ('-') can be read only once");
  if (standard_inputs && isatty(STDIN_FILENO))
    console_fail("standard input is a terminal, not a log");
}

static void take_option(options *settings, option which, const char *value) {
  gl_buffer text = {0};
  if (which <= OPTION_WHERE && !set_filter(&settings->filters, which, value, &text))
    console_fail("--%s: %s", names[which], gl_buffer_text(&text));
  if (which <= OPTION_WHERE)
    gl_buffer_printf(&settings->filter_words, "%s%c%s%c", names[which], 0, value, 0);
  if (which >= OPTION_STATS)
    settings->mode = MODE_STATS + which - OPTION_STATS;
  if (which == OPTION_HELP)
    print_help();
  if (which == OPTION_VERSION) {
    gl_buffer_printf(&text, "gpulog-dump %d.%d.%d\n", GPULOG_VERSION_MAJOR, GPULOG_VERSION_MINOR,
                     GPULOG_VERSION_PATCH);
    console_write(&text);
  }
  gl_buffer_free(&text);
  if (which == OPTION_HELP || which == OPTION_VERSION)
    exit(0);
}

void options_parse(options *settings, int argc, char **argv) {
  const char *given[OPTION_COUNT] = {0};
  bool only_paths = false;
  settings->paths = argv + 1;
  settings->filters.workers = allocate(GL_MAX_WORKERS * sizeof(selector));
  for (int i = 1; i < argc; i++) {
    char *word = argv[i];
    if (only_paths || word[0] != '-' || !word[1]) {
      settings->paths[settings->path_count++] = word;
    } else if (strcmp(word, "--") == 0) {
      only_paths = true;
    } else {
      const char *equals = strchrnul(word, '=');
      option which = find_option(word, (size_t)(equals - word));
      bool takes_value = which < OPTION_COLLAPSE || which >= OPTION_RECOVER;
      if (takes_value ? !*equals && i + 1 == argc : *equals)
        console_fail("--%s %s", names[which], takes_value ? "needs a value" : "takes no value");
      given[which] = *equals ? equals + 1 : takes_value ? argv[++i] : "";
      take_option(settings, which, given[which]);
    }
  }
  set_values(settings, given);
  set_style(settings, given[OPTION_PATTERN]);
  check_usage(settings, given);
  if (settings->mode != MODE_DIFF)
    settings->path_count = drop_repeated_files(settings->paths, settings->path_count);
}
