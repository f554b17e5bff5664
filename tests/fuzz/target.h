/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include "record/group.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                         \
  ((condition) ? (void)0                                                                           \
               : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy with a final NUL and no room to spare, for the caller to free. */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
  char *text = calloc(size + 1, 1);
  REQUIRE(text);
  return memcpy(text, data, size);
}

/* Two records at a site with this format, with arguments of each shape. The input's last bytes
 * choose their types and values. Lasts until the next call. */
static inline gl_group fuzz_group(const char *format, const uint8_t *data, size_t size) {
  static const uint8_t codes[] = {1, 2, 3, 4, 5, 6, 7, 8, 0x45, 0x32, 0x86, 0xa1};
  static gl_site_table table;
  static gl_buffer words;
  uint64_t noise[8] = {0};
  size_t taken = GL_MIN(size, sizeof noise);
  memcpy(noise, data + size - taken, taken);
  gl_site_definition site = {.file = "src/a.cu",
                             .function = "kernel",
                             .format = format,
                             .kind = noise[7] >> 8 & 1,
                             .argument_count = 4,
                             .names = {"x", "v", "a[i]", "p->n"}};
  gpulog_argument arguments[8];
  for (size_t i = 0; i < GL_COUNT(arguments); i++) {
    uint8_t code = site.types[i % 4] =
        codes[(uint8_t)(noise[7] >> (32 + i % 4 * 8)) % sizeof codes];
    arguments[i] = (gpulog_argument){.value.u = noise[i]};
    if (gl_type_has_tail(code))
      arguments[i] = (gpulog_argument){.length = code == 0x32 ? 3 : 4, .value.elements = noise};
  }
  gl_site_table_free(&table);
  gl_group group = {.site = gl_site_intern(&table, &site),
                    .lanes = 5,
                    .selected = 5,
                    .time_ns = (int64_t)noise[6],
                    .grid_size = {2, 2, 2},
                    .block_size = {2, 3, 4}};
  words.size = 0;
  group.word_count = gl_group_encode(&words, group.site, arguments, 2);
  group.words = (const uint32_t *)words.data;
  return group;
}

#endif
