#include "record/filter.h"
#include "support/batches.h"

static gl_buffer problem;

static bool takes(const char *text, uint64_t linear, uint32_t x, uint32_t y, uint32_t z) {
  gl_range_list list = {0};
  CHECK(gl_parse_ranges(text, &list, &problem));
  return gl_ranges_match(&list, linear, (uint32_t[]){x, y, z});
}

static const char *range_problem(const char *text) {
  gl_range_list list = {0};
  problem.size = 0;
  CHECK(!gl_parse_ranges(text, &list, &problem) && list.count == 0);
  return gl_buffer_text(&problem);
}

static void numbers_are_linear(void) {
  for (uint64_t id = 0; id < 70; id++)
    CHECK_EQUAL(takes(" 0 - 31 , 64,", id, 0, 0, 0), id < 32 || id == 64);
  CHECK(takes("18446744073709551615", UINT64_MAX, 0, 0, 0));
  CHECK(takes("", 9, 0, 0, 0) && takes(" ALL ", 9, 0, 0, 0) && takes("*", 9, 0, 0, 0));
}

static void colons_make_coordinates(void) {
  CHECK(takes("1:2", 99, 1, 2, 0) && !takes("1:2", 1, 1, 2, 1));
  CHECK(takes("0-3:*:1", 0, 3, 70000, 1) && !takes("0-3:*:1", 0, 4, 0, 1));
}

static void lists_add_up_to_a_limit(void) {
  gl_range_list list = {0};
  for (int i = 0; i < GL_MAX_RULES; i += 2)
    CHECK(gl_parse_ranges("1,2", &list, &problem));
  CHECK(!gl_parse_ranges("3", &list, &problem));
  CHECK_CONTAINS(gl_buffer_text(&problem), "at most 64");
}

static void bad_ranges_are_explained(void) {
  CHECK_CONTAINS(range_problem("1,31-0"), "'31-0' has a range that ends before it starts; give");
  CHECK_CONTAINS(range_problem("18446744073709551616"), "too large");
  CHECK_CONTAINS(range_problem("4294967296:0"), "too large");
  CHECK_CONTAINS(range_problem("1:2:3:4"), "more than three");
  CHECK_CONTAINS(range_problem("-1"), "lacks a number");
  CHECK_CONTAINS(range_problem("1:"), "lacks a number");
  CHECK_CONTAINS(range_problem("1 2"), "whole number");
}

static bool takes_ring_71(const char *text) {
  gl_site_list list = {0};
  CHECK(gl_parse_sites(text, &list, &problem));
  return gl_sites_match(&list, intern_site(define_site("", NULL, 0)));
}

static const char *site_problem(const char *text) {
  gl_site_list list = {0};
  problem.size = 0;
  CHECK(!gl_parse_sites(text, &list, &problem) && list.count == 0);
  return gl_buffer_text(&problem);
}

static void sites_match_by_exact_name_and_line(void) {
  CHECK(takes_ring_71("") && takes_ring_71("All") && takes_ring_71("ring.cu"));
  CHECK(takes_ring_71("a.cu, other/ring.cu : 71") && takes_ring_71("ring.cu:71:"));
  CHECK(takes_ring_71("ring.cu:60-71") && !takes_ring_71("ring.cu:72-80"));
  CHECK(!takes_ring_71("Ring.cu") && !takes_ring_71("ring") && !takes_ring_71("ring.cu:7"));
}

static void bad_sites_are_explained(void) {
  CHECK_CONTAINS(site_problem("src/"), "lacks a file name");
  CHECK_CONTAINS(site_problem("a.cu:9-1"), "ends before it starts");
  CHECK_CONTAINS(site_problem("a.cu:4294967296"), "too large");
  CHECK_CONTAINS(site_problem("a.cu:1:2"), "after its line");
  char name[257] = {0};
  CHECK_CONTAINS(site_problem(memset(name, 'a', 256)), "too long");
}

static int level_of(const char *text) {
  gpulog_level level;
  return gl_parse_level(text, &level, &problem) ? (int)level : -1;
}

static void levels_take_what_people_type(void) {
  CHECK_EQUAL(level_of("trace"), GPULOG_LEVEL_TRACE);
  CHECK_EQUAL(level_of(" Warning\n"), GPULOG_LEVEL_WARN);
  CHECK_EQUAL(level_of("ERR"), GPULOG_LEVEL_ERROR);
  CHECK_EQUAL(level_of("off"), GPULOG_LEVEL_OFF);
  CHECK_EQUAL(level_of("loud"), -1);
  CHECK_CONTAINS(gl_buffer_text(&problem), "'loud' is not a level; give trace, debug");
}

TEST_MAIN(TEST(numbers_are_linear), TEST(colons_make_coordinates), TEST(lists_add_up_to_a_limit),
          TEST(bad_ranges_are_explained), TEST(sites_match_by_exact_name_and_line),
          TEST(bad_sites_are_explained), TEST(levels_take_what_people_type))
