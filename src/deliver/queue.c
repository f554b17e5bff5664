#include "deliver/queue.h"

static void append(gl_queue *queue, const gl_group *group, gl_receipt receipt) {
  queue->failed = queue->failed || queue->words.failed || !gl_push(&queue->receipts, receipt) ||
                  !gl_push(&queue->groups, *group);
  queue->receipts.count = queue->groups.count;
}

void gl_queue_add(gl_queue *queue, const gl_group *group, bool copies, gl_audience audience) {
  const gl_receipt receipt = {
      .not_for_log = audience == GL_NOT_FOR_LOG, .made = copies, .words_at = queue->words.size};
  if (copies)
    gl_buffer_append(&queue->words, group->words, group->word_count * sizeof *group->words);
  append(queue, group, receipt);
  queue->is_mixed |= audience != GL_FOR_ALL;
  /* The log alone takes records that are not selected. */
  if (audience == GL_FOR_LOG && !queue->failed)
    queue->groups.at[queue->groups.count - 1].selected = 0;
}

void gl_queue_make(gl_queue *queue, gl_group model, const gl_site *site,
                   const gpulog_argument *arguments) {
  queue->failed |= !site;
  if (queue->failed)
    return;
  gl_receipt receipt = {.made = true, .words_at = queue->words.size};
  model.site = site;
  model.selected = model.lanes;
  model.word_count = gl_group_encode(&queue->words, site, arguments, gl_count_lanes(model.lanes));
  append(queue, &model, receipt);
}

static void shorten(gl_queue *queue, gl_group *group, gl_receipt *receipt, uint32_t count) {
  const size_t each = group->site->is.argument_count;
  gpulog_argument *arguments = calloc(count * each + 1, sizeof *arguments);
  gl_buffer words = {0}; /* apart, since the arguments may point into the queue's */
  uint32_t lanes = 0;
  if (receipt->made)
    group->words = (const uint32_t *)(queue->words.data + receipt->words_at);
  gl_cursor cursor = gl_cursor_at(group);
  for (uint32_t i = 0; arguments && i < count && gl_cursor_next(&cursor, arguments + i * each); i++)
    lanes |= 1U << cursor.lane;
  if (arguments)
    group->word_count = gl_group_encode(&words, group->site, arguments, count);
  group->lanes = group->selected = lanes;
  *receipt = (gl_receipt){.made = true, .words_at = queue->words.size};
  gl_buffer_append(&queue->words, words.data, words.size);
  queue->failed |= !arguments || words.failed || queue->words.failed;
  free(arguments);
  gl_buffer_free(&words);
}

void gl_queue_thin(gl_queue *queue, size_t first, uint32_t (*keep)(void *, const gl_group *),
                   void *context) {
  gl_group *groups = queue->groups.at;
  gl_receipt *receipts = queue->receipts.at;
  size_t kept = first;
  for (size_t i = first; i < queue->groups.count; i++) {
    const uint32_t count = keep(context, &groups[i]);
    if (count && count < gl_count_lanes(groups[i].lanes))
      shorten(queue, &groups[i], &receipts[i], count);
    if (count && !queue->failed) {
      groups[kept] = groups[i];
      receipts[kept++] = receipts[i];
    }
  }
  queue->groups.count = queue->receipts.count = kept;
}

void gl_queue_sign(gl_queue *queue, gl_ring *ring, const gl_entry *entry) {
  if (!queue->groups.count)
    return;
  gl_receipt *receipt = &queue->receipts.at[queue->receipts.count - 1];
  receipt->ring = ring;
  receipt->track = entry->track;
  receipt->end = entry->end;
}

gl_batch gl_queue_groups(gl_queue *queue) {
  gl_batch all = {queue->groups.at, queue->groups.count};
  const gl_receipt *receipts = queue->receipts.at;
  for (size_t i = 0; queue->words.size && i < all.count; i++)
    if (receipts[i].made)
      all.groups[i].words = (const uint32_t *)(queue->words.data + receipts[i].words_at);
  return all;
}

void gl_queue_release(const gl_queue *queue, size_t first, size_t count) {
  const gl_receipt *receipts = queue->receipts.at;
  /* Backwards, so that each track's limit moves once. */
  for (size_t i = first + count; i-- > first;)
    if (receipts[i].ring)
      gl_ring_release(receipts[i].ring, receipts[i].track, receipts[i].end);
}

void gl_queue_empty(gl_queue *queue) {
  if (queue->failed)
    gl_queue_free(queue);
  queue->groups.count = queue->receipts.count = queue->words.size = 0;
  queue->is_mixed = false;
}

void gl_queue_free(gl_queue *queue) {
  gl_vector_free(&queue->groups);
  gl_vector_free(&queue->receipts);
  gl_buffer_free(&queue->words);
  *queue = (gl_queue){0};
}
