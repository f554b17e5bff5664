/* Makes groups from values or from text, and hands each on at once. */
#ifndef GL_MAKER_H
#define GL_MAKER_H

#include "record/group.h"

/* The caller zeroes it, and sets the first three. */
typedef struct gl_maker {
  gl_site_table *sites;
  void (*put)(void *context, const gl_group *group); /* the group lasts for the call */
  void *context;
  bool failed; /* memory ran out, and a group is missing */
  gl_buffer words;
} gl_maker;

/* A group like `model`, with a record for each of its lanes. */
void gl_make_group(gl_maker *maker, gl_group model, const gl_site_definition *site,
                   const gpulog_argument *arguments);

/* Records of one thread that print just this text. */
void gl_make_text(gl_maker *maker, const gl_group *thread, const char *text, size_t size);

/* Whether a buffer has failed. Then the maker has too, and the buffer is ready for another try. */
bool gl_maker_lost(gl_maker *maker, gl_buffer *buffer);

static inline gpulog_argument gl_string_argument(const char *text, size_t length) {
  return (gpulog_argument){.type = GPULOG_TYPE_STRING, .length = (uint32_t)length, .value.s = text};
}

#endif
