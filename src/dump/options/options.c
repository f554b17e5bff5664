#include "dump/options/options.h"

#include "base/quantity.h"
#include "dump/common/quoting.h"
#include "dump/input/merge.h"
#include "dump/input/named.h"
#include "dump/options/table.h"
#include "file/chunk.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned parse_choice(option which, const char *text, const char *const *choices,
                             unsigned count, const char *allowed) {
  for (unsigned i = 0; i < count; i++)
    if (gl_word_is_one_of(gl_word_of(text), choices[i]))
      return i;
  console_fail("--%s: '%s' is not %s", option_name(which), text, allowed);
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
    console_fail("--%s: '%s' is not a count such as 20 or 5k", option_name(which), text);
  return (uint64_t)count;
}

static double parse_tolerance(option which, const char *text) {
  char *end;
  double tolerance = strtod(text, &end);
  if (end == text || gl_word_of(end).size || !isfinite(tolerance) || tolerance < 0)
    console_fail("--%s: '%s' is not a number of 0 or more, such as 1e-5", option_name(which), text);
  return tolerance;
}

static bool set_launches(selection *filters, const char *text, gl_buffer *problem) {
  const gl_word word = gl_word_of(text);
  if (gl_word_is(word, "last"))
    filters->last_launches = 1;
  else if (*word.text == '-' && word.text[1] >= '1' && word.text[1] <= '9')
    filters->last_launches = parse_count(OPTION_LAUNCH, word.text + 1);
  else
    return gl_parse_numbers(text, &filters->places[LAUNCHES],
                            "numbers (3) or ranges (1-8); or else last, or -3", problem);
  return true;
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
  case OPTION_RANK:
    return selection_add_numbers(filters, which == OPTION_RANK ? RANKS : DEVICES, text, problem);
  case OPTION_LAUNCH:
    return set_launches(filters, text, problem);
  case OPTION_DTYPE:
    if (filters->retyping.type)
      console_fail("--dtype: it is given twice");
    filters->retyping = dtype_parse(text);
    return true;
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
    filters->pattern = text;
    return true;
  case OPTION_WHERE:
    return where_parse(&filters->condition, text, problem);
  default:
    return true;
  }
}

/* A merge of more goes through temporary logs, which keep only the pieces that are selected. */
static bool can_join(const options *settings) {
  return settings->path_count <= MERGE_WIDTH || !settings->filter_words.size;
}

static void set_expression(selection *filters, const char *const given[OPTIONS]) {
  gl_buffer problem = {0};
  const unsigned flags = (given[OPTION_ANY_CASE] ? GREP_ANY_CASE : 0) |
                         (given[OPTION_FIXED] ? GREP_FIXED : 0) |
                         (given[OPTION_WORDS] ? GREP_WORDS : 0);
  filters->inverted = given[OPTION_INVERT];
  filters->any_case = given[OPTION_ANY_CASE];
  if (filters->pattern && !(filters->expression = grep_compile(filters->pattern, flags, &problem)))
    console_fail("--grep: %s", gl_buffer_text(&problem));
}

static void set_format(options *settings, const char *const given[OPTIONS]) {
  /* The last is private to the Python package. */
  static const char *const formats[] = {"text,txt,plain", "jsonl,json,ndjson", "csv",
                                        "trace,perfetto", "html,htm",          "npy",
                                        "python-tiles"};
  const char *text = given[OPTION_FORMAT];
  for (option which = OPTION_JSON; which <= OPTION_HTML; which++) {
    if (given[which] && text)
      console_fail("--%s cannot be used with another format", option_name(which));
    text = given[which] ? option_name(which) : text;
  }
  const char *dot = given[OPTION_OUTPUT] ? strrchr(given[OPTION_OUTPUT], '.') : NULL;
  if (!text && dot && gl_word_is_one_of(gl_word_of(dot + 1), "parquet,npz"))
    console_fail("gpulog-dump writes no %s file; write .csv or .npy, or use the Python package",
                 dot);
  if (!text && dot && gl_word_is_one_of(gl_word_of(dot + 1), "html,htm,csv,jsonl,json,ndjson,npy"))
    text = dot + 1;
  if (text)
    settings->format = parse_choice(OPTION_FORMAT, text, formats, GL_COUNT(formats),
                                    "text, jsonl, csv, trace or html; or, for --tensor, npy");
}

static uint64_t count_given(const char *const given[OPTIONS], option which, uint64_t otherwise) {
  return given[which] ? parse_count(which, given[which]) : otherwise;
}

static void set_values(options *settings, const char *const given[OPTIONS]) {
  static const char *const sorts[] = {"none", "time", "thread"};
  const char *text;
  if ((text = given[OPTION_SORT]))
    settings->sort = parse_choice(OPTION_SORT, text, sorts, GL_COUNT(sorts), "time or thread");
  double bytes = 96 << 20;
  if ((text = given[OPTION_SORT_MEMORY]) && (!gl_parse_size(text, &bytes) || bytes < 1024))
    console_fail("--sort-memory: '%s' is not a size of 1K or more, such as 64M", text);
  settings->sort_memory = (size_t)GL_MIN(bytes, 0x1p62);
  settings->head = count_given(given, OPTION_HEAD, NO_LIMIT);
  settings->tail = count_given(given, OPTION_TAIL, NO_LIMIT);
  settings->before = count_given(given, OPTION_BEFORE, count_given(given, OPTION_CONTEXT, 0));
  settings->after = count_given(given, OPTION_AFTER, count_given(given, OPTION_CONTEXT, 0));
  settings->neighbours = given[OPTION_BEFORE] || given[OPTION_AFTER] || given[OPTION_CONTEXT];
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
                             !settings->mode && settings->format == FORMAT_TEXT);
  settings->recover_path = given[OPTION_RECOVER];
  settings->tensor = given[OPTION_TENSOR];
  settings->filters.picks_tiles = settings->tensor;
  settings->pages =
      !given[OPTION_NO_PAGER] && !settings->follow && settings->mode != OPTION_RECOVER;
}

static void set_style(options *settings, const char *pattern, const char *colour) {
  static const char *const colours[] = {"auto", "always", "never"};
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
  const unsigned when = colour ? parse_choice(OPTION_COLOUR, colour, colours, GL_COUNT(colours),
                                              "auto, always or never")
                               : 0;
  style->colour = when ? when == 1 : style->colour;
  /* Colours are on their way to a terminal. */
  style->escape |= style->colour;
}

static bool is_mode(option which) {
  return which >= OPTION_FINDINGS && which <= OPTION_RECOVER;
}

/* An option that would be ignored is refused, so that nobody trusts a result that it had no part
 * in. */
static bool goes_with(const options *settings, option which) {
  if (is_mode(which))
    return which == settings->mode;
  if (which >= OPTION_OUTPUT)
    return which != OPTION_OUTPUT || settings->mode != OPTION_RECOVER;
  if (which == OPTION_RTOL || which == OPTION_ATOL)
    return settings->mode == OPTION_DIFF;
  if (which == OPTION_BY)
    return settings->mode == OPTION_STATS;
  if ((which >= OPTION_BEFORE && which <= OPTION_CONTEXT) || which == OPTION_JOIN)
    return !settings->mode;
  if (which >= OPTION_FORMAT)
    return true;
  /* A cut in time or in the count of records would put a loop's values in the wrong tiles. */
  if (settings->mode == OPTION_TENSOR)
    return which == OPTION_SORT_MEMORY ||
           (which < OPTION_BEFORE && which != OPTION_SINCE && which != OPTION_UNTIL);
  /* Sorted by thread, a warp would seem to end where its highest lane did. */
  if (which == OPTION_SORT && settings->mode == OPTION_LAST)
    return settings->sort != SORT_THREAD || !has_limit(settings);
  if (settings->mode == OPTION_DIFF)
    return which != OPTION_SORT && which != OPTION_TAIL && which != OPTION_COLLAPSE;
  return settings->mode != OPTION_CHECK &&
         (settings->mode != OPTION_RECOVER || which != OPTION_COLLAPSE);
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

static void check_usage(const options *settings, const char *const given[OPTIONS]) {
  const char *mode = option_name(settings->mode);
  if (settings->format >= FORMAT_NPY && settings->mode != OPTION_TENSOR)
    console_fail("--format npy is for --tensor");
  if (settings->mode && settings->format < FORMAT_NPY &&
      settings->format > (settings->mode == OPTION_STATS ? FORMAT_CSV : FORMAT_TEXT))
    console_fail("that format cannot be used with --%s", mode);
  for (option which = 0; which < OPTIONS; which++) {
    if (given[which] && which > OPTION_GREP && which < OPTION_BEFORE && !given[OPTION_GREP])
      console_fail("--%s is for --grep; put -e before the expression", option_name(which));
    if (!given[which] || goes_with(settings, which))
      continue;
    if (!settings->mode)
      console_fail("--%s is for --%s", option_name(which), which == OPTION_BY ? "stats" : "diff");
    console_fail("--%s cannot be used with --%s", option_name(which), mode);
  }
  if (!settings->path_count)
    console_fail("no log file is named ('-' is standard input)\n"
                 "usage: gpulog-dump [options] FILE...; --help lists the options");
  if (settings->mode == OPTION_DIFF && settings->path_count != 2)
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

/* In grep -o takes no value, so the word after it may well be a log. */
static void open_output(const options *settings, const char *path) {
  struct stat output;
  char start[GL_MAGIC_SIZE] = "";
  const bool exists = !stat(path, &output) && S_ISREG(output.st_mode);
  const int old = exists ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  const bool is_log =
      old >= 0 && read(old, start, sizeof start) > 0 && memcmp(start, GL_MAGIC, sizeof start) == 0;
  if (old >= 0)
    close(old);
  if (is_log || (exists && is_named(path, settings->paths, settings->path_count)))
    console_fail("--output: %s is a log, and would be replaced", path);
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (descriptor < 0 || dup2(descriptor, STDOUT_FILENO) < 0)
    console_fail("cannot write %s: %s", path, strerror(errno));
}

static void take_option(void *context, option which, const char *value) {
  options *settings = context;
  gl_buffer text = {0};
  if (which < OPTION_BEFORE) {
    if (!set_filter(&settings->filters, which, value, &text))
      console_fail("--%s: %s", option_name(which), gl_buffer_text(&text));
    gl_buffer_printf(&settings->filter_words, "%s%c", option_name(which), 0);
    if (which <= OPTION_GREP)
      append_shell_word(&settings->filter_words, value);
    gl_buffer_append(&settings->filter_words, "", 1);
  }
  if (is_mode(which))
    settings->mode = which;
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

void options_parse(options *settings, char **words) {
  const char *given[OPTIONS] = {0};
  settings->filters.workers = allocate(GL_MAX_WORKERS * sizeof(selector));
  settings->paths = words;
  settings->path_count = (size_t)read_words(words, given, take_option, settings);
  set_expression(&settings->filters, given);
  set_format(settings, given);
  set_values(settings, given);
  check_usage(settings, given);
  if (given[OPTION_OUTPUT] && strcmp(given[OPTION_OUTPUT], "-") != 0)
    open_output(settings, given[OPTION_OUTPUT]);
  if (settings->format == FORMAT_HTML && isatty(STDOUT_FILENO))
    console_fail("--format html writes a page for a browser; add '-o run.html' to the command");
  if (settings->format >= FORMAT_NPY && isatty(STDOUT_FILENO))
    console_fail("--format npy writes a NumPy file; add '-o tiles.npy' to the command");
  set_style(settings, given[OPTION_PATTERN], given[OPTION_COLOUR]);
  if (settings->mode != OPTION_DIFF)
    settings->path_count = drop_repeated_files(settings->paths, settings->path_count);
}
