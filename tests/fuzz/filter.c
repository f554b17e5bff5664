/* The input is the value of each filter in turn, and those that parse are applied. */
#include "dump/filter/selection.h"
#include "fuzz/target.h"

static bool parse_filter(selection *filters, int which, const char *text, gl_buffer *problem) {
  switch (which) {
  case 0:
    return where_parse(&filters->condition, text, problem);
  case 1:
    return gl_parse_ranges(text, &filters->places[THREADS], problem);
  case 2:
    return gl_parse_sites(text, &filters->sites, problem);
  case 3:
    return gl_parse_level(text, &filters->level, problem);
  case 4:
    return selection_add_numbers(filters, DEVICES, text, problem);
  case 5:
    return (filters->expression = grep_compile(text, 0, problem));
  default:
    return moment_parse(text, &filters->since, problem);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static selection filters;
  static selector worker;
  char *text = fuzz_text(data, size);
  gl_group original = fuzz_group("", data, size);
  for (int which = 0; which < 7; which++) {
    gl_buffer problem = {0};
    gl_group group = original;
    memset(&filters, 0, sizeof filters);
    memset(&worker, 0, sizeof worker);
    filters.workers = &worker;
    bool parsed = parse_filter(&filters, which, text, &problem);
    REQUIRE(parsed == !problem.size);
    /* An expression may be too costly to match, which ends the program. */
    if (parsed && !filters.expression &&
        select_groups(&filters, 0, group.time_ns, (gl_batch){&group, 1}))
      select_records(&filters, 0, (gl_batch){&group, 1});
    REQUIRE(!(group.selected & ~group.lanes));
    pcre2_code_free(filters.expression);
    gl_buffer_free(&problem);
  }
  free(text);
  return 0;
}
