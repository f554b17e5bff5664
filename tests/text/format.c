#include "text/format.h"
#include "support/batches.h"

#include <float.h>

static gl_buffer out;

static const char *formatted(const char *format, const gpulog_argument *arguments, size_t count) {
  out.size = 0;
  gl_format(&out, format, arguments, count);
  return gl_buffer_text(&out);
}

#define CHECK_FORMAT(expected, format, ...)                                                        \
  CHECK_TEXT(formatted(format, ARGUMENTS(__VA_ARGS__)), expected)

static void the_conversion_decides_the_sign(void) {
  CHECK_FORMAT("-1 4294967295", "%d %u", UINT32(-1), INT32(-1));
  CHECK_FORMAT("-1 18446744073709551615", "%d %u", UINT64(-1), INT64(-1));
  CHECK_FORMAT("4294967295 ffffffffffffffff", "%ld %zx", UINT32(-1), INT32(-1));
}

static void wide_integers_print_whole_unless_narrowed(void) {
  CHECK_FORMAT("1099511627776 10000000000", "%d %x", UINT64(1ULL << 40), INT64(1LL << 40));
  CHECK_FORMAT("-1 65535", "%hhd %hu", UINT64(0x1000000ff), INT64(-1));
}

static void mismatches_are_marked_with_their_values(void) {
  CHECK_FORMAT("1 <missing %5.2f>\n", "%d %5.2f\n", INT32(1));
  CHECK_FORMAT("1 <extra 2.5, \"s\", 0x10>\n", "%d\n", INT32(1), FLOAT32(2.5), STRING("s"),
               POINTER(16));
  CHECK_FORMAT(" <extra (null)>", "", STRING(NULL));
  CHECK_FORMAT("<%d given float 1.5> 2", "%d %d", FLOAT64(1.5), INT32(2));
  CHECK_FORMAT("<%s given pointer 0x10> <%p given integer 16>", "%s %p", POINTER(16), UINT64(16));
  CHECK_FORMAT("<%f given string \"x\">", "%f", STRING("x"));
}

static void unknown_conversions_keep_later_arguments_in_place(void) {
  CHECK_FORMAT("<unknown %Lf given 1.5> 2", "%Lf %d", FLOAT64(1.5), INT32(2));
  CHECK_FORMAT("<unknown %n given 0x10>", "%n", POINTER(16));
  CHECK_FORMAT("<unknown %lc given 65><unknown %ls given \"a\">", "%lc%ls", INT32(65), STRING("a"));
  CHECK_FORMAT("<unknown %1$-3d given 1>", "%1$-3d", INT32(1));
  CHECK_FORMAT("<unknown %m> 5<unknown %!> 2", "%m 5%! %d", INT32(2));
  CHECK_FORMAT("7<unknown %>\n", "%d%\n", INT32(7));
  CHECK_FORMAT("7<unknown %.3l>", "%d%.3l", INT32(7));
  CHECK_FORMAT("<unknown %99999999999d given 1>", "%99999999999d", INT32(1));
}

static void stars_are_checked(void) {
  CHECK_FORMAT("<width 65536 too large>1", "%*d", INT32(65536), INT32(1));
  CHECK_FORMAT("<width -2147483648 too large>1", "%*d", INT32(INT32_MIN), INT32(1));
  CHECK_FORMAT("<precision 4294967297 too large>ab", "%.*s", INT64(0x100000001), STRING("ab"));
  CHECK_FORMAT("ab", "%.*s", INT32(INT32_MIN), STRING("ab"));
  CHECK_FORMAT("<* given float 2>1", "%*d", FLOAT32(2), INT32(1));
  CHECK_FORMAT("<missing %*.*f>", "%*.*f", INT32(1));
  CHECK_EQUAL(strlen(formatted("%.*f", ARGUMENTS(INT32(65535), FLOAT64(-DBL_MAX)))), 311 + 65535);
}

static void conversions_apply_to_each_element(void) {
  const int32_t whole[] = {1, 2, 3, -4};
  const double real[] = {0.5, 2};
  const uint32_t array = GPULOG_ARGUMENT_ARRAY;
  CHECK_FORMAT("(01, 02, 03)", "%02d", elements_argument(GPULOG_TYPE_INT32, whole, 3, 3, 0));
  CHECK_FORMAT("[0.5, 2.0]", "%.1f", elements_argument(GPULOG_TYPE_FLOAT64, real, 2, 0, array));
  CHECK_FORMAT("[(1, 2), (3, -4)]", "%d", elements_argument(GPULOG_TYPE_INT32, whole, 4, 2, array));
  CHECK_FORMAT("[]", "%d", elements_argument(GPULOG_TYPE_INT32, whole, 0, 0, array));
  CHECK_FORMAT("[1, 2, ...<cut>]", "%d",
               elements_argument(GPULOG_TYPE_INT32, whole, 2, 0, array | GPULOG_ARGUMENT_CUT));
  CHECK_FORMAT("<%f given integer (1, 2)>", "%f",
               elements_argument(GPULOG_TYPE_INT32, whole, 2, 2, 0));
}

static void a_cut_string_is_marked_when_the_cut_shows(void) {
  gpulog_argument cut = string_argument("abc", GPULOG_ARGUMENT_CUT);
  CHECK_FORMAT("abc...<cut> abc abc...<cut>", "%s %.3s %.4s", cut, cut, cut);
}

static void a_message_is_bounded(void) {
  static const int32_t zeros[1 << 16];
  formatted("%65535d\n", ARGUMENTS(elements_argument(GPULOG_TYPE_INT32, zeros, GL_COUNT(zeros), 0,
                                                     GPULOG_ARGUMENT_ARRAY)));
  CHECK_TEXT(out.data + GL_MAX_MESSAGE, "...<cut>\n");
  CHECK(out.capacity < 3 * (size_t)GL_MAX_MESSAGE);
}

static void spans_and_reports_have_their_own_rules(void) {
  gpulog_argument arguments[] = {STRING("no driver"), INT32(35)};
  gpulog_record record = {
      .kind = GPULOG_KIND_REPORT, .format = "%s", .argument_count = 2, .arguments = arguments};
  formatted("earlier text", NULL, 0);
  gl_format_record(&out, &record);
  CHECK_TEXT(record.message, "no driver");
  CHECK_EQUAL(record.message_length, 9);
  record.kind = GPULOG_KIND_SPAN;
  record.format = "100%d";
  gl_format_record(&out, &record);
  CHECK_TEXT(record.message, "100%d");
}

static void any_format_is_safe(void) {
  static const char alphabet[] = "%%%%%%**..$-+ #0123hlLzdxcspfgean\n\xff";
  const int64_t pair[] = {INT64_MIN, 2};
  const gpulog_argument values[] = {
      INT32(-9),        INT64(INT64_MIN),
      FLOAT64(DBL_MAX), POINTER(1),
      STRING(NULL),     STRING("%n"),
      UINT32(300),      elements_argument(GPULOG_TYPE_INT64, pair, 2, 2, 0)};
  uint64_t seed = 2;
  for (int round = 0; round < 100000; round++) {
    char format[16] = {0};
    gpulog_argument arguments[4];
    for (size_t i = next_random(&seed) % sizeof format; i > 0; i--)
      format[i - 1] = alphabet[next_random(&seed) % (sizeof alphabet - 1)];
    for (size_t i = 0; i < GL_COUNT(arguments); i++)
      arguments[i] = values[next_random(&seed) % GL_COUNT(values)];
    gl_buffer_free(&out); /* a tight buffer lets a sanitizer see an overrun */
    formatted(format, arguments, next_random(&seed) % 5);
    CHECK(!out.failed && out.size < out.capacity);
  }
}

TEST_MAIN(TEST(the_conversion_decides_the_sign), TEST(wide_integers_print_whole_unless_narrowed),
          TEST(mismatches_are_marked_with_their_values),
          TEST(unknown_conversions_keep_later_arguments_in_place), TEST(stars_are_checked),
          TEST(conversions_apply_to_each_element), TEST(a_cut_string_is_marked_when_the_cut_shows),
          TEST(a_message_is_bounded), TEST(spans_and_reports_have_their_own_rules),
          TEST(any_format_is_safe))
