#include "text/join.h"
#include "support/batches.h"

static size_t lines, bytes;

static void count(void *context, const gl_group *group) {
  gpulog_argument text;
  gl_cursor cursor = gl_cursor_at(group);
  CHECK(gl_cursor_next(&cursor, &text) && !context);
  lines++;
  bytes += text.length;
}

/* Each of that many warps prints one piece from every lane, and no newline. */
static void leave_unfinished(const char *format, uint32_t warps, size_t size) {
  gl_site_table sites = {0};
  gl_joiner joiner = {.maker = {.sites = &sites, .put = count}};
  gpulog_argument values[32];
  for (int i = 0; i < 32; i++)
    values[i] = INT32(7);
  gl_site_definition site = define_site(format, values, 1);
  site.kind = GPULOG_KIND_PRINT;
  gl_group group = make_group(intern_site(site), UINT32_MAX, values);
  lines = bytes = 0;
  for (group.block[0] = 0; group.block[0] < warps; group.block[0]++) {
    CHECK(gl_join(&joiner, &group));
    CHECK(joiner.open <= 1 << 19 && joiner.open_bytes <= 64 << 20);
  }
  CHECK(lines > 0);
  gl_joiner_flush(&joiner, INT64_MAX);
  CHECK(!joiner.open && !joiner.open_bytes && !joiner.maker.failed);
  CHECK_EQUAL(lines, 32 * warps);
  CHECK_EQUAL(bytes, size * lines);
  gl_joiner_free(&joiner);
  gl_site_table_free(&sites);
}

static void unfinished_lines_take_bounded_memory_and_all_come_out(void) {
  leave_unfinished("%d ", 20000, 2);
  leave_unfinished("%30000d", 100, 30000);
}

TEST_MAIN(TEST(unfinished_lines_take_bounded_memory_and_all_come_out))
