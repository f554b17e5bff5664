/* The list of suspects, unfolded again, is the launches in their order. */
#include "report/suspects.h"
#include "support/check.h"

static void launch(char name, const void *stream) {
  gl_history_add_launch(0, stream, &(gl_launch){.kernel = gl_kernel_called((char[]){name, 0})});
}

/* Appends the kernels of the lines at `indent`, and returns what follows those lines. */
static const char *unfold(gl_buffer *out, const char *at,
                          size_t indent) { /* NOLINT(misc-no-recursion) */
  while (*at && strspn(at + 1, " ") == indent) {
    const char *name = at + 1 + indent;
    at = strchrnul(name, '\n');
    const char *comma = memchr(name, ',', (size_t)(at - name));
    gl_buffer once = {0};
    if (at[-1] == ':')
      at = unfold(&once, at, indent + 2);
    else
      gl_buffer_append(&once, name, 1);
    for (long times = comma ? strtol(comma + 1, NULL, 10) : 1; times; times--)
      gl_buffer_append(out, once.data, once.size);
    gl_buffer_free(&once);
  }
  return at;
}

static void add_loops(gl_buffer *out, unsigned *seed, int depth) { /* NOLINT(misc-no-recursion) */
  for (int parts = 1 + rand_r(seed) % 3; parts; parts--) {
    gl_buffer body = {0};
    if (depth && rand_r(seed) % 2)
      add_loops(&body, seed, depth - 1);
    else
      gl_buffer_printf(&body, "%c", 'p' + rand_r(seed) % 4);
    for (int times = 1 + rand_r(seed) % 4; times; times--)
      gl_buffer_append(out, body.data, body.size);
    gl_buffer_free(&body);
  }
}

static void suspects_are_in_true_order(void) {
  for (unsigned turn = 0, seed = 1; turn < 500; turn++) {
    gl_buffer made = {0}, text = {0}, found = {0};
    add_loops(&made, &seed, 2);
    for (size_t i = 0; i < made.size; i++)
      launch(made.data[i], made.data + rand_r(&seed) % 2);
    gl_describe_suspects(&text, 0, "it");
    CHECK_TEXT(unfold(&found, strchr(gl_buffer_text(&text) + 1, '\n'), 4), "");
    CHECK_TEXT(gl_buffer_text(&found), gl_buffer_text(&made));
    gl_history_clear(0, NULL, gl_history_count());
    gl_buffer_free(&made);
    gl_buffer_free(&text);
    gl_buffer_free(&found);
  }
}

static void a_busy_stream_pushes_out_no_other(void) {
  gl_buffer text = {0};
  launch('p', "quiet");
  for (int i = 0; i < 100000; i++)
    launch('q', "busy");
  gl_describe_suspects(&text, 0, "it");
  CHECK(strstr(gl_buffer_text(&text), "not shown\n    p\n    q, "));
  gl_history_clear(0, NULL, gl_history_count());
  gl_buffer_free(&text);
}

TEST_MAIN(TEST(suspects_are_in_true_order), TEST(a_busy_stream_pushes_out_no_other))
