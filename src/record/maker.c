#include "record/maker.h"

enum { LONGEST_STRING = 1 << 17 }; /* a group's size has a limit */

bool gl_maker_lost(gl_maker *maker, gl_buffer *buffer) {
  if (!buffer->failed)
    return false;
  gl_buffer_free(buffer);
  return maker->failed = true;
}

void gl_make_group(gl_maker *maker, gl_group model, const gl_site_definition *site,
                   const gpulog_argument *arguments) {
  model.site = gl_site_intern(maker->sites, site);
  if (!model.site) {
    maker->failed = true;
    return;
  }
  maker->words.size = 0;
  model.word_count =
      gl_group_encode(&maker->words, model.site, arguments, gl_count_lanes(model.lanes));
  model.words = (const uint32_t *)maker->words.data;
  if (!gl_maker_lost(maker, &maker->words))
    maker->put(maker->context, &model);
}

void gl_make_text(gl_maker *maker, const gl_group *thread, const char *text, size_t size) {
  gl_site_definition site = thread->site->is;
  site.argument_count = 1;
  site.names[0] = "";
  do {
    /* A string ends at a NUL, which %c can print. */
    const size_t length = strnlen(text, GL_MIN(size, LONGEST_STRING));
    const bool is_nul = size && !length;
    const gpulog_argument argument =
        is_nul ? (gpulog_argument){0} : gl_string_argument(text, length);
    site.format = is_nul ? "%c" : "%s";
    site.types[0] = is_nul ? GPULOG_TYPE_INT32 : GPULOG_TYPE_STRING;
    gl_make_group(maker, *thread, &site, &argument);
    text += length + is_nul;
    size -= length + is_nul;
  } while (size);
}
