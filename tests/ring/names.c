#include "ring/names.h"

#include "support/check.h"

static void check_names(const char *source, const char *first, const char *second) {
  char copy[200];
  const char *names[2] = {"none", "none"};
  snprintf(copy, sizeof copy, "%s", source);
  gl_split_names(copy, 1, names, 2);
  CHECK_TEXT(names[0], first);
  CHECK_TEXT(names[1], second);
}

static void commas_inside_an_argument_do_not_split_it(void) {
  check_names("\"%d, %d\", f(a, b), x[i]", "f(a, b)", "x[i]");
  check_names("\"\\\", \", ',' , 1'000", "','", "1'000");
  check_names("\"\", sum<1, 2>, b", "sum<1, 2>", "b");
  check_names("\"\", a<b, c>d", "a<b", "c>d");
}

static void a_macro_that_hides_arguments_leaves_them_unnamed(void) {
  check_names("\"%d %d\", BOTH", "none", "none");
}

static void an_array_has_the_name_of_its_source(void) {
  check_names("\"\", gpulog_array(row, 4), gpulog_array( at(p, 1) , n)", "row", "at(p, 1)");
}

static void check_format(const char *format, const char *first, const char *second) {
  char copy[200];
  const char *names[2] = {"none", "none"};
  snprintf(copy, sizeof copy, "%s", format);
  gl_names_from_format(copy, names, 2);
  CHECK_TEXT(names[0] ? names[0] : "none", first);
  CHECK_TEXT(names[1] ? names[1] : "none", second);
}

static void a_format_names_the_values_that_it_labels(void) {
  check_format("x=%f step: %d\n", "x", "step");
  check_format("100%% of loss = %8.3f, %d", "loss", "none");
  check_format("row[%d] = 0x%x", "none", "row");
  check_format("%d:%d", "none", "none");
  check_format("width=%*d", "none", "width");
}

TEST_MAIN(TEST(a_format_names_the_values_that_it_labels),
          TEST(commas_inside_an_argument_do_not_split_it),
          TEST(a_macro_that_hides_arguments_leaves_them_unnamed),
          TEST(an_array_has_the_name_of_its_source))
