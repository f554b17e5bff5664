#include "support/batches.h"

static void equal_definitions_are_one_site(void) {
  gl_site_table table = {0};
  const gl_site *sites[1000];
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t i = 0; i < GL_COUNT(sites); i++) {
      char format[16];
      sprintf(format, "%u", i);
      gl_site_definition definition = define_site(format, NULL, 0);
      const gl_site *site = gl_site_intern(&table, &definition);
      CHECK(site && site->index == i && (!pass || site == sites[i]));
      CHECK(site->is.format != format);
      sites[i] = site;
    }
  }
  CHECK_TEXT(sites[7]->is.format, "7");
  CHECK_TEXT(sites[7]->base_name, "ring.cu");
  gl_site_table_free(&table);
}

static void any_difference_makes_another_site(void) {
  gl_site_definition variants[9];
  for (size_t i = 0; i < GL_COUNT(variants); i++)
    variants[i] = define_site("%d", ARGUMENTS(INT32(0)));
  variants[1].kind = GPULOG_KIND_PRINT;
  variants[2].level = GPULOG_LEVEL_WARN;
  variants[3].line++;
  variants[4].file = "other/ring.cu";
  variants[5].function = "other";
  variants[6].types[0] = GPULOG_TYPE_UINT32;
  variants[7].names[0] = "i";
  variants[8].argument_count = 0;
  for (size_t i = 0; i < GL_COUNT(variants); i++)
    CHECK_EQUAL(intern_site(variants[i])->index, i);
  variants[0].names[0] = "";
  CHECK_EQUAL(intern_site(variants[0])->index, 0);
}

static void impossible_definitions_are_invalid(void) {
  static char long_text[GL_MAX_SITE_TEXT + 2];
  gl_site_definition variants[7];
  for (size_t i = 0; i < GL_COUNT(variants); i++)
    variants[i] = define_site("%d", ARGUMENTS(INT32(0)));
  variants[0].kind = GPULOG_KIND_REPORT + 1;
  variants[1].level = GPULOG_LEVEL_OFF;
  variants[2].argument_count = GPULOG_MAX_ARGUMENTS + 2;
  variants[3].types[0] = 0;
  variants[4].types[0] = GPULOG_TYPE_STRING | GL_TYPE_ARRAY;
  variants[5].types[0] = GPULOG_TYPE_INT32 | 5 << GL_WIDTH_SHIFT;
  variants[6].format = memset(long_text, 'a', sizeof long_text - 1);
  for (size_t i = 0; i < GL_COUNT(variants); i++)
    CHECK(!gl_site_definition_valid(&variants[i]));
}

TEST_MAIN(TEST(equal_definitions_are_one_site), TEST(any_difference_makes_another_site),
          TEST(impossible_definitions_are_invalid))
