/* Builds sites, arguments and groups for tests in C. Nothing here needs to be freed. */
#ifndef TESTS_BATCHES_H
#define TESTS_BATCHES_H

#include "record/group.h"
#include "support/check.h"

#define INT32(x) ((gpulog_argument){.type = GPULOG_TYPE_INT32, .value.i = (int32_t)(x)})
#define UINT32(x) ((gpulog_argument){.type = GPULOG_TYPE_UINT32, .value.u = (uint32_t)(x)})
#define INT64(x) ((gpulog_argument){.type = GPULOG_TYPE_INT64, .value.i = (int64_t)(x)})
#define UINT64(x) ((gpulog_argument){.type = GPULOG_TYPE_UINT64, .value.u = (uint64_t)(x)})
#define FLOAT32(x) ((gpulog_argument){.type = GPULOG_TYPE_FLOAT32, .value.f = (float)(x)})
#define FLOAT64(x) ((gpulog_argument){.type = GPULOG_TYPE_FLOAT64, .value.f = (x)})
#define POINTER(x) ((gpulog_argument){.type = GPULOG_TYPE_POINTER, .value.u = (x)})
#define STRING(x) string_argument(x, 0)

/* Two parameters: an array of the arguments, and their count. */
#define ARGUMENTS(...)                                                                             \
  (gpulog_argument[]){__VA_ARGS__},                                                                \
      sizeof((gpulog_argument[]){__VA_ARGS__}) / sizeof(gpulog_argument)

static inline gpulog_argument string_argument(const char *text, uint32_t flags) {
  return (gpulog_argument){.type = GPULOG_TYPE_STRING,
                           .flags = text ? flags : GPULOG_ARGUMENT_NULL,
                           .length = text ? (uint32_t)strlen(text) : 0,
                           .value.s = text ? text : ""};
}

static inline gpulog_argument elements_argument(gpulog_type type, const void *elements,
                                                uint32_t length, uint32_t width, uint32_t flags) {
  return (gpulog_argument){
      .type = type, .flags = flags, .width = width, .length = length, .value.elements = elements};
}

/* An info message at src/ring.cu:71 in step(), with the types of these arguments. */
static inline gl_site_definition define_site(const char *format, const gpulog_argument *arguments,
                                             size_t count) {
  gl_site_definition definition = {.level = GPULOG_LEVEL_INFO,
                                   .line = 71,
                                   .file = "src/ring.cu",
                                   .function = "step",
                                   .format = format,
                                   .argument_count = (uint32_t)count};
  for (size_t i = 0; i < count; i++)
    definition.types[i] =
        (uint8_t)(arguments[i].type | arguments[i].width << GL_WIDTH_SHIFT |
                  (arguments[i].flags & GPULOG_ARGUMENT_ARRAY ? GL_TYPE_ARRAY : 0));
  return definition;
}

static inline const gl_site *intern_site(gl_site_definition definition) {
  static gl_site_table table;
  CHECK(gl_site_definition_valid(&definition));
  const gl_site *site = gl_site_intern(&table, &definition);
  CHECK(site);
  return site;
}

/* Warp 0 of block 0 in launch 1 of 132 blocks of 1,024 threads, with one record's arguments after
 * another's in `arguments`. The words last until 16 more groups have been made. */
static inline gl_group make_group(const gl_site *site, uint32_t lanes,
                                  const gpulog_argument *arguments) {
  static gl_buffer buffers[16];
  static size_t made;
  gl_buffer *words = &buffers[made++ % GL_COUNT(buffers)];
  words->size = 0;
  uint32_t word_count = gl_group_encode(words, site, arguments, gl_count_lanes(lanes));
  gl_group group = {.site = site,
                    .words = (const uint32_t *)words->data,
                    .word_count = word_count,
                    .lanes = lanes,
                    .selected = lanes,
                    .launch = 1,
                    .grid_size = {132, 1, 1},
                    .block_size = {1024, 1, 1}};
  CHECK_EQUAL(gl_group_measure(&group), word_count);
  return group;
}

static inline gl_group on_host(gl_group group, uint32_t thread) {
  group.device = GPULOG_HOST;
  group.launch = 0;
  group.block[0] = thread;
  group.grid_size[0] = group.block_size[0] = 1;
  return group;
}

#endif
