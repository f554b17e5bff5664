#include "dump/findings/places.h"

#include "text/escape.h"

#include <inttypes.h>

void append_message(gl_buffer *out, const gl_group *group, uint32_t lane, size_t most) {
  argument_list arguments;
  SCOPED gl_buffer message = {0};
  read_lane(group, lane, arguments);
  const gpulog_record record = format_lane(&message, group, lane, arguments);
  size_t size = record.message_length;
  size -= size && record.message[size - 1] == '\n';
  size_t kept = GL_MIN(size, most);
  for (int i = 0; i < 3 && kept < size && (record.message[kept] & 0xc0) == 0x80; i++)
    kept--;
  gl_text_escape(out, record.message, kept);
  append_text(out, kept < size ? "…" : "");
  if (record.kind == GPULOG_KIND_SPAN && record.argument_count &&
      arguments[0].type == GPULOG_TYPE_UINT64)
    gl_buffer_printf(out, " took %" PRIu64 " ns", arguments[0].value.u);
}

void append_marks(gl_buffer *out, const char *before, const gl_group *group) {
  for (uint32_t i = 0; i < gl_mark_count(group); i++)
    gl_buffer_printf(out, "%s%s %" PRId64, i ? ", " : before, group->labels->mark_names[i],
                     group->marks[i]);
}

void append_site(gl_buffer *out, const gl_site *site) {
  append_excerpt(out, site->base_name, strlen(site->base_name));
  *site->is.file ? append_integer(out, ":", site->is.line) : append_text(out, "printf");
}

void append_device(gl_buffer *out, const gl_group *group, bool with_rank) {
  if (with_rank)
    gl_buffer_printf(out, "rank %d ", group->rank);
  group->device == GPULOG_HOST ? append_text(out, "host")
                               : append_integer(out, "gpu", group->device);
}

/* As lines spell them: coordinates where there is more than one axis. */
void append_block(gl_buffer *out, const gl_group *group) {
  const bool has_axes = group->grid_size[1] > 1 || group->grid_size[2] > 1;
  gl_buffer_printf(out, has_axes ? "%u:%u:%u" : "%u", group->block[0], group->block[1],
                   group->block[2]);
}

void append_thread(gl_buffer *out, const gl_group *group, uint32_t lane) {
  const bool has_axes = group->block_size[1] > 1 || group->block_size[2] > 1;
  uint32_t at[3];
  gl_thread_coordinates(group, lane, at);
  gl_buffer_printf(out, has_axes ? "%u:%u:%u" : "%u", at[0], at[1], at[2]);
}

void append_record_place(gl_buffer *out, const gl_group *group, uint32_t lane) {
  append_device(out, group, group->rank);
  if (group->device != GPULOG_HOST) {
    gl_buffer_printf(out, " launch %u block ", group->launch);
    append_block(out, group);
  }
  append_text(out, " thread ");
  append_thread(out, group, lane);
  append_marks(out, " ", group);
  append_text(out, *gl_kernel_of(group) ? " in " : "");
  append_excerpt(out, gl_kernel_of(group), strlen(gl_kernel_of(group)));
  append_text(out, " ");
  append_site(out, group->site);
}
