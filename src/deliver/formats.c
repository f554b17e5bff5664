#include "deliver/formats.h"

#include "ring/description.h"
#include "text/format.h"

/* A pointer to characters that the format did not want as a string came as eight bytes. Returns
 * whether there were any. */
static bool restore_addresses(const gl_cursor *cursor, gpulog_argument *arguments) {
  const gl_group *group = cursor->group;
  bool any = false;
  for (uint32_t i = 1; i < group->site->is.argument_count; i++) {
    size_t at = group->site->first_column[i] * gl_count_lanes(group->lanes) + cursor->row - 1;
    if (arguments[i].type == GPULOG_TYPE_STRING && group->words[at] & GL_EXTENT_ADDRESS) {
      uint64_t address;
      memcpy(&address, arguments[i].value.s, sizeof address);
      arguments[i] = (gpulog_argument){.type = GPULOG_TYPE_POINTER, .value.u = address};
      any = true;
    }
  }
  return any;
}

/* False unless all lanes have one format. */
static bool make_typed(gl_formats *formats, const gl_group *group) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_site_definition site = group->site->is;
  site.format = NULL;
  site.argument_count--;
  if (!gl_reserve(&formats->values, gl_count_lanes(group->lanes) * site.argument_count + 1))
    return formats->maker.failed = true;
  gpulog_argument *next = formats->values.at;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    const gpulog_argument *own = &arguments[0];
    if (own->flags || (site.format && strcmp(site.format, own->value.s) != 0) ||
        restore_addresses(&cursor, arguments))
      return false;
    site.format = own->value.s;
    next = mempcpy(next, arguments + 1, site.argument_count * sizeof *arguments);
  }
  memmove(site.types, site.types + 1, site.argument_count);
  memmove(site.names, site.names + 1, site.argument_count * sizeof(char *));
  gl_make_group(&formats->maker, *group, &site, formats->values.at);
  return true;
}

static void format_by_first(gl_buffer *text, const gl_cursor *cursor, gpulog_argument *arguments) {
  const gpulog_argument *format = &arguments[0];
  restore_addresses(cursor, arguments);
  gl_format(text, format->flags & GPULOG_ARGUMENT_NULL ? "(null)" : format->value.s, arguments + 1,
            cursor->group->site->is.argument_count - 1);
  if (format->flags & GPULOG_ARGUMENT_CUT)
    gl_buffer_printf(text, "[format cut at %d bytes]\n", GPULOG_MAX_STRING);
}

void gl_formats_resolve(gl_formats *formats, const gl_group *group, const char *format) {
  if (!format && gl_site_count(formats->maker.sites) < GL_MANY_SITES && make_typed(formats, group))
    return;
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_buffer *text = &formats->text;
  gl_group thread = *group;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    text->size = 0;
    if (format)
      gl_format(text, format, arguments, group->site->is.argument_count);
    else
      format_by_first(text, &cursor, arguments);
    const char *piece = gl_buffer_text(text);
    thread.lanes = thread.selected = 1U << cursor.lane;
    if (!gl_maker_lost(&formats->maker, text))
      gl_make_text(&formats->maker, &thread, piece, text->size);
  }
}

void gl_formats_free(gl_formats *formats) {
  gl_vector_free(&formats->values);
  gl_buffer_free(&formats->text);
  gl_buffer_free(&formats->maker.words);
}
