#include "support/batches.h"
#include "text/format.h"
#include "text/text.h"

#include <time.h>

static gl_buffer out;

static const char *styled(const char *pattern_text, gl_text_style style, gl_batch batch) {
  out.size = 0;
  gl_pattern *pattern = gl_pattern_parse(pattern_text, &out);
  style.pattern = pattern;
  if (pattern)
    gl_text_write(&out, &style, batch, NULL, NULL);
  gl_pattern_free(pattern);
  return gl_buffer_text(&out);
}

static const char *lines(const char *pattern, gl_group group) {
  return styled(pattern, (gl_text_style){0}, (gl_batch){&group, 1});
}

static gl_group sample(gpulog_kind kind, gpulog_level level, uint32_t lanes) {
  gpulog_argument values[] = {INT32(1), INT32(2)};
  gl_site_definition definition = define_site("x=%d", values, 1);
  definition.kind = kind;
  definition.level = level;
  gl_group group = make_group(intern_site(definition), lanes, values);
  group.block[0] = 17;
  group.warp = 3;
  return group;
}

static gl_group message(uint32_t lanes) {
  return sample(GPULOG_KIND_MESSAGE, GPULOG_LEVEL_INFO, lanes);
}

static void the_default_says_who_where_and_what(void) {
  CHECK_TEXT(lines(NULL, message(0x80000001)), "[gpu0 block 17 thread 96] info ring.cu:71: x=1\n"
                                               "[gpu0 block 17 thread 127] info ring.cu:71: x=2\n");
  CHECK_TEXT(lines(NULL, on_host(message(1), 2)), "[host] info ring.cu:71: x=1\n");
}

static gl_group of_rank(gl_group group, int32_t rank) {
  group.rank = rank;
  return group;
}

static void a_rank_other_than_zero_leads_the_default_and_notices(void) {
  gl_group group = of_rank(message(1), 3);
  CHECK_TEXT(lines(NULL, group), "[rank3 gpu0 block 17 thread 96] info ring.cu:71: x=1\n");
  CHECK_TEXT(lines(NULL, on_host(group, 2)), "[rank3 host] info ring.cu:71: x=1\n");
  CHECK_TEXT(lines("{message}", group), "x=1\n");
  CHECK_TEXT(lines(NULL, of_rank(sample(GPULOG_KIND_PRINT, GPULOG_LEVEL_INFO, 1), 3)), "x=1");
  CHECK_TEXT(lines("{message}", of_rank(sample(GPULOG_KIND_LOSS, GPULOG_LEVEL_WARN, 1), 3)),
             "[rank3] x=1\n");
}

static void every_field_has_its_value(void) {
  const char *pattern = "{time} {rank} {device} {launch} {sm} {block} {warp} {thread} {level} "
                        "{file} {line} {function} {message}";
  gl_group group = message(1);
  group.time_ns = 1798218427123456789;
  group.rank = 5;
  group.device = 2;
  group.sm = 131;
  CHECK_TEXT(lines(pattern, group),
             "2026-12-25T17:07:07.123456789Z 5 2 1 131 17 3 96 info ring.cu 71 step x=1\n");
  CHECK_TEXT(lines(pattern, on_host(group, 4)),
             "2026-12-25T17:07:07.123456789Z 5 host - - - - 4 info ring.cu 71 step x=1\n");
}

static void ids_are_coordinates_in_more_dimensions(void) {
  gl_group group = message(1 << 13);
  group.grid_size[2] = 2;
  group.block[2] = 1;
  CHECK_TEXT(lines("{block} {thread}", group), "17:0:1 109\n");
  memcpy(group.block_size, (uint16_t[]){8, 4, 4}, sizeof group.block_size);
  CHECK_TEXT(lines("{thread}", group), "5:1:3\n");
  group.site = sample(GPULOG_KIND_PRINT, GPULOG_LEVEL_INFO, 1).site;
  CHECK_TEXT(styled(NULL, (gl_text_style){.print_ids = true}, (gl_batch){&group, 1}),
             "[149, 109]: x=1");
}

static void patterns_take_what_people_type(void) {
  CHECK_TEXT(lines("{{{ Message }}} %s} {LINE}{message}", message(1)), "{x=1} %s} 71x=1\n");
  CHECK_TEXT(lines("", message(1)), "\n");
}

static void a_bad_pattern_is_explained(void) {
  CHECK_CONTAINS(lines("a {mesage}", message(1)),
                 "unknown field {mesage}; the fields are {message}");
  CHECK_CONTAINS(lines("{file {line}", message(1)), "unclosed brace at '{file {line}'");
  CHECK_CONTAINS(lines("{", message(1)), "{function}");
  char many[65 * 4 + 1] = {0};
  for (char *end = many; end < many + sizeof many - 1;)
    end = stpcpy(end, "{sm}");
  CHECK_CONTAINS(lines(many, message(1)), "more than 64 fields");
  CHECK_EQUAL(strlen(lines(many + 4, message(1))), 65);
}

static void only_messages_take_the_pattern(void) {
  static const char *const expected[] = {"> x=1\n", "x=1", "", "x=1\n", "x=1\n", ""};
  for (gpulog_kind kind = GPULOG_KIND_MESSAGE; kind <= GPULOG_KIND_REPORT; kind++)
    CHECK_TEXT(lines("> {message}", sample(kind, GPULOG_LEVEL_INFO, 1)), expected[kind]);
}

static const char *prefixed(const char *pattern, const char *format, int32_t rank, bool escape) {
  gpulog_argument values[] = {STRING("a\n"), STRING("")};
  gl_site_definition definition = define_site(format, values, 1);
  definition.kind = GPULOG_KIND_PRINT;
  definition.file = "";
  gl_group group = of_rank(make_group(intern_site(definition), 3, values), rank);
  return styled(pattern, (gl_text_style){.prefix = true, .escape = escape}, (gl_batch){&group, 1});
}

static void a_prefix_makes_one_line_of_each_print(void) {
  for (int escape = 0; escape < 2; escape++) {
    CHECK_TEXT(prefixed("{message}", "%s", 0, escape), "a\n\n");
    CHECK_TEXT(prefixed("<{message}> {thread}", "%s\n", 0, escape), "<a\n> 0\n<> 1\n");
    CHECK_TEXT(prefixed(NULL, "s=%s", 0, escape),
               "[gpu0 block 0 thread 0] s=a\n[gpu0 block 0 thread 1] s=\n");
    CHECK_CONTAINS(prefixed(NULL, "s=%s", 3, escape), "[rank3 gpu0 block 0 thread 0] s=a\n[");
  }
  gl_group group = sample(GPULOG_KIND_PRINT, GPULOG_LEVEL_INFO, 1);
  CHECK_TEXT(styled(NULL, (gl_text_style){.prefix = true}, (gl_batch){&group, 1}),
             "[gpu0 block 17 thread 96] info ring.cu:71: x=1\n");
}

static void colour_follows_the_level(void) {
  gl_group groups[] = {sample(GPULOG_KIND_MESSAGE, GPULOG_LEVEL_ERROR, 1), message(1),
                       sample(GPULOG_KIND_PRINT, GPULOG_LEVEL_ERROR, 1)};
  CHECK_TEXT(
      styled("{message}", (gl_text_style){.escape = true, .colour = true}, (gl_batch){groups, 3}),
      "\033[31mx=1\033[0m\nx=1\nx=1");
}

static void a_terminal_gets_no_control_from_the_log(void) {
  gpulog_argument values[] = {STRING("\r"), INT32(0xc2), INT32(0x9b)};
  gl_site_definition definition = define_site("\a%s%c%c", values, 3);
  definition.file = "\033a";
  definition.function = "\b";
  gl_group group = make_group(intern_site(definition), 1, values);
  const char *pattern = "\033[1m{file} {function} {message}";
  CHECK_TEXT(styled(pattern, (gl_text_style){.escape = true}, (gl_batch){&group, 1}),
             "\033[1m\\x1ba \\x08 \\x07\\x0d\\xc2\\x9b\n");
  CHECK_TEXT(lines(pattern, group), "\033[1m\033a \b \a\r\xc2\x9b\n");
}

/* Appends what the group's lines should be, with the message once or twice in each. */
static gl_group random_group(uint64_t *seed, gl_buffer *expected, int copies) {
  static const char *const strings[] = {"", "abc", "four", NULL, "longer than sixteen bytes"};
  bool has_strings = next_random(seed) % 2;
  uint32_t lanes = (uint32_t)next_random(seed) | 1U << next_random(seed) % 32;
  uint32_t selected = next_random(seed) % 2 ? lanes : lanes & (uint32_t)next_random(seed);
  char format[2000];
  int indent = next_random(seed) % 8 ? (int)(next_random(seed) % 40) : 1500;
  sprintf(format, "%*s%s", indent, "", has_strings ? "%s %ld%%%s." : "%f %ld%%%d.");
  gpulog_argument arguments[32 * 3];
  gpulog_argument *next = arguments;
  for (uint32_t lane = 0; lane < 32; lane++) {
    if (!(lanes >> lane & 1))
      continue;
    uint64_t bits = next_random(seed);
    next[0] = has_strings ? STRING(strings[bits % 5]) : FLOAT64((double)bits / 1e15);
    next[1] = INT64(bits);
    next[2] = has_strings ? STRING(strings[bits / 5 % 5]) : INT32(bits);
    for (int copy = 0; copy < copies && selected >> lane & 1; copy++) {
      gl_format(expected, format, next, 3);
      gl_buffer_printf(expected, copy + 1 == copies ? "%u\n" : "%u", lane);
    }
    next += 3;
  }
  gl_group group = make_group(intern_site(define_site(format, arguments, 3)), lanes, arguments);
  group.selected = selected;
  return group;
}

static void a_batch_equals_its_records_one_by_one(void) {
  uint64_t seed = 3;
  for (int round = 0; round < 400; round++) {
    gl_buffer expected = {0};
    gl_group groups[12];
    for (size_t i = 0; i < GL_COUNT(groups); i++)
      groups[i] = random_group(&seed, &expected, 1 + round % 2);
    gl_buffer_free(&out);
    styled(round % 2 ? "{message}{thread}{message}{thread}" : "{message}{thread}",
           (gl_text_style){.escape = round % 5 == 0}, (gl_batch){groups, GL_COUNT(groups)});
    CHECK_TEXT(out.data, gl_buffer_text(&expected));
    gl_buffer_free(&expected);
  }
}

static void count_spilled(void *total, gl_buffer *text) {
  CHECK(text->size < 5 << 20 && text->size % 65535 == 0);
  *(size_t *)total += text->size;
  text->size = 0;
}

static void long_text_spills_between_records(void) {
  gpulog_argument values[] = {INT32(1)};
  gl_site_definition definition = define_site("%65535d", values, 1);
  definition.kind = GPULOG_KIND_PRINT;
  gl_group groups[200] = {make_group(intern_site(definition), 1, values)};
  for (size_t i = 1; i < GL_COUNT(groups); i++)
    groups[i] = groups[0];
  for (int escape = 0; escape < 2; escape++) {
    size_t total = out.size = 0;
    gl_text_write(&out, &(gl_text_style){.escape = escape}, (gl_batch){groups, GL_COUNT(groups)},
                  count_spilled, &total);
    count_spilled(&total, &out);
    CHECK_EQUAL(total, GL_COUNT(groups) * 65535);
  }
}

static void times_agree_with_gmtime(void) {
  char actual[GL_TIME_LENGTH + 1];
  for (time_t second = -9223372035; second < 9223372035; second += 86399) {
    struct tm parts;
    char expected[64];
    strftime(expected, sizeof expected, "%FT%T.000000007Z", gmtime_r(&second, &parts));
    gl_format_time(actual, second * 1000000000 + 7);
    CHECK_TEXT(actual, expected);
  }
  gl_format_time(actual, INT64_MIN);
  CHECK_TEXT(actual, "1677-09-21T00:12:43.145224192Z");
}

TEST_MAIN(TEST(the_default_says_who_where_and_what),
          TEST(a_rank_other_than_zero_leads_the_default_and_notices),
          TEST(every_field_has_its_value), TEST(ids_are_coordinates_in_more_dimensions),
          TEST(patterns_take_what_people_type), TEST(a_bad_pattern_is_explained),
          TEST(only_messages_take_the_pattern), TEST(a_prefix_makes_one_line_of_each_print),
          TEST(colour_follows_the_level), TEST(a_terminal_gets_no_control_from_the_log),
          TEST(a_batch_equals_its_records_one_by_one), TEST(long_text_spills_between_records),
          TEST(times_agree_with_gmtime))
