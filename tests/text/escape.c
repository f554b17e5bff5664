#include "support/check.h"
#include "text/text.h"

static const char *escaped_bytes(const char *text, size_t size) {
  static gl_buffer out;
  out.size = 0;
  gl_text_escape(&out, text, size);
  return gl_buffer_text(&out);
}

#define ESCAPED(text) escaped_bytes(text, sizeof(text) - 1)

static void text_is_left_alone(void) {
  static const char text[] = "a\\b\t\n \xc2\xa0 \xc3\x9b \xe2\x82\xac \xf0\x9f\x98\x80";
  CHECK_TEXT(ESCAPED(text), text);
  CHECK_TEXT(escaped_bytes(NULL, 0), "");
}

static void controls_become_text(void) {
  CHECK_TEXT(ESCAPED("\033[2J\r\0\a\x7f"), "\\x1b[2J\\x0d\\x00\\x07\\x7f");
  CHECK_TEXT(ESCAPED("\x9b \xc2\x9b \xc2\x80"), "\\x9b \\xc2\\x9b \\xc2\\x80");
}

static void malformed_characters_become_text(void) {
  CHECK_TEXT(ESCAPED("\xc0\x9b \xe0\x82\x9b"), "\\xc0\\x9b \\xe0\\x82\\x9b");
  CHECK_TEXT(ESCAPED("\xed\xa0\x80 \xf4\x90\x80\x80"), "\\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80");
  CHECK_TEXT(ESCAPED("\xe2\033 \xff"), "\\xe2\\x1b \\xff");
  CHECK_TEXT(escaped_bytes("\xe2\x82\xac", 2), "\\xe2\\x82");
}

TEST_MAIN(TEST(text_is_left_alone), TEST(controls_become_text),
          TEST(malformed_characters_become_text))
