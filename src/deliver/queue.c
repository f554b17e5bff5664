#include "deliver/queue.h"

void gl_queue_add(gl_queue *queue, const gl_group *group, bool copies, gl_audience audience) {
  const size_t words_at = queue->words.size;
  if (copies)
    gl_buffer_append(&queue->words, group->words, group->word_count * sizeof *group->words);
  queue->failed = queue->failed || queue->words.failed ||
                  !gl_push(&queue->receipts, (gl_receipt){.not_for_log = audience == GL_NOT_FOR_LOG,
                                                          .made = copies,
                                                          .words_at = words_at}) ||
                  !gl_push(&queue->groups, *group);
  queue->is_mixed |= audience != GL_FOR_ALL;
  /* The log alone takes records that are not selected. */
  if (audience == GL_FOR_LOG && !queue->failed)
    queue->groups.at[queue->groups.count - 1].selected = 0;
}

void gl_queue_add_first(gl_queue *queue, gl_group group, uint32_t count) {
  uint32_t rest = group.lanes;
  while (count--)
    rest &= rest - 1;
  group.selected = group.lanes & ~rest;
  gl_buffer words = {0};
  gl_group_keep_selected(&group, &words);
  queue->failed |= words.failed;
  if (!queue->failed)
    gl_queue_add(queue, &group, true, GL_FOR_ALL);
  gl_buffer_free(&words);
}

void gl_queue_sign(gl_queue *queue, gl_ring *ring, const gl_entry *entry) {
  gl_receipt *receipt = &queue->receipts.at[queue->groups.count - 1];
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
