#include "text/text.h"

#include "text/format.h"
#include "text/frame.h"
#include "text/plan.h"

enum {
  SPILL_SIZE = 4 << 20,
  PLAN_COUNT = 8 /* the warps of a kernel take turns among its few sites */
};

typedef struct text_writer {
  gl_buffer *out;
  const gl_text_style *style;
  gl_text_spill *spill;
  void *context;
  bool escape; /* for this group */
  gl_frame *frame;
  gl_buffer unescaped;
} text_writer;

static void spill_if_full(text_writer *writer) {
  if (writer->out->size > SPILL_SIZE && writer->spill)
    writer->spill(writer->context, writer->out);
}

static void append_message(text_writer *writer, const gl_site *site,
                           const gpulog_argument *arguments) {
  gl_buffer *unescaped = &writer->unescaped;
  unescaped->size = 0;
  gl_buffer *message = writer->escape ? unescaped : writer->out;
  size_t start = message->size;
  gl_format(message, site->is.format, arguments, site->is.argument_count);
  if (writer->frame->trims_newline && message->size > start)
    message->size -= message->data[message->size - 1] == '\n';
  if (unescaped->size)
    gl_text_escape(writer->out, unescaped->data, unescaped->size);
}

static void write_any_lines(text_writer *writer, const gl_group *group) {
  const gl_frame *frame = writer->frame;
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    const char *text = frame->text.data;
    for (const gl_gap *gap = frame->gaps; gap < frame->gaps + frame->gap_count; gap++) {
      gl_buffer_append(writer->out, text, gap->text_size);
      text += gap->text_size;
      if (gap->field == GL_FIELD_MESSAGE) {
        append_message(writer, group->site, arguments);
      } else if (gap->field != GL_FIELD_END) {
        char field[GL_FIELD_ROOM];
        char *end = gl_put_gap(field, gap->field, group, cursor.lane);
        gl_buffer_append(writer->out, field, (size_t)(end - field));
      }
    }
    spill_if_full(writer);
  }
}

/* A plan neither escapes nor cuts, and finds a record's strings by having written those before. */
static bool plan_serves(const text_writer *writer, const gl_plan *plan, const gl_group *group) {
  return plan->usable && !writer->escape && gl_plan_room(plan, group) <= GL_MAX_MESSAGE &&
         (!group->site->has_tail ||
          (group->selected == group->lanes && writer->frame->message_count == 1));
}

static void write_planned_lines(text_writer *writer, const gl_plan *plan, const gl_group *group) {
  const gl_frame *frame = writer->frame;
  size_t room = frame->text.size + frame->gap_count * GL_FIELD_ROOM +
                frame->message_count * gl_plan_room(plan, group);
  size_t count = gl_count_lanes(group->lanes);
  gl_row row = {.words = group->words, .count = count};
  if (group->site->has_tail)
    row.tail = group->words + group->site->columns * count;
  for (uint32_t lanes = group->lanes; lanes; lanes &= lanes - 1, row.index++) {
    uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    if (!(group->selected >> lane & 1))
      continue;
    char *to = gl_buffer_reserve(writer->out, room);
    if (!to)
      return;
    const char *text = frame->text.data;
    for (const gl_gap *gap = frame->gaps;; text += gap++->text_size) {
      to = gl_put_padded_text(to, text, gap->text_size);
      if (gap->field == GL_FIELD_END)
        break;
      const char *start = to;
      to = gap->field == GL_FIELD_MESSAGE ? gl_put_planned(to, plan, &row)
                                          : gl_put_gap(to, gap->field, group, lane);
      if (frame->trims_newline && to > start)
        to -= to[-1] == '\n';
    }
    writer->out->size = (size_t)(to - writer->out->data);
    spill_if_full(writer);
  }
}

void gl_text_write(gl_buffer *out, const gl_text_style *style, gl_batch batch, gl_text_spill *spill,
                   void *context) {
  text_writer writer = {.out = out, .style = style, .spill = spill, .context = context};
  gl_plan plans[PLAN_COUNT];
  gl_frame frames[PLAN_COUNT];
  for (size_t i = 0; i < PLAN_COUNT; i++) {
    plans[i].site = frames[i].made_for.site = NULL;
    frames[i].text = (gl_buffer){0};
  }
  for (size_t i = 0; i < batch.count && !out->failed; i++) {
    const gl_group *group = &batch.groups[i];
    if (!group->selected)
      continue;
    writer.frame = &frames[group->site->index % PLAN_COUNT];
    if (!gl_frame_serves(writer.frame, group) && !gl_frame_make(writer.frame, style, group))
      continue;
    writer.escape = style->escape && !(style->is_live && group->site->is.is_taken_over);
    gl_plan *plan = &plans[group->site->index % PLAN_COUNT];
    if (plan->site != group->site)
      gl_plan_make(plan, group->site);
    if (plan_serves(&writer, plan, group))
      write_planned_lines(&writer, plan, group);
    else
      write_any_lines(&writer, group);
  }
  for (size_t i = 0; i < PLAN_COUNT; i++) {
    out->failed |= frames[i].text.failed;
    gl_buffer_free(&frames[i].text);
  }
  out->failed |= writer.unescaped.failed;
  gl_buffer_free(&writer.unescaped);
}
