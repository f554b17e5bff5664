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

TEST_MAIN(TEST(commas_inside_an_argument_do_not_split_it),
          TEST(a_macro_that_hides_arguments_leaves_them_unnamed),
          TEST(an_array_has_the_name_of_its_source))
