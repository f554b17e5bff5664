/* Groups on their way to the sinks, in order. */
#ifndef GL_QUEUE_H
#define GL_QUEUE_H

#include "base/vector.h"
#include "ring/ring.h"

/* Where pieces are joined, the log gets the pieces, and the other sinks get the lines. */
typedef enum gl_audience { GL_FOR_ALL, GL_FOR_LOG, GL_NOT_FOR_LOG } gl_audience;

/* Goes with each group: the ring space that is free once the group is out, if any. */
typedef struct gl_receipt {
  gl_ring *ring;
  uint64_t end;
  uint32_t track;
  bool not_for_log;
  bool made; /* the group's words are the queue's own, at `words_at` */
  size_t words_at;
} gl_receipt;

typedef struct gl_queue {
  GL_VECTOR(gl_group) groups;
  GL_VECTOR(gl_receipt) receipts; /* one for each group */
  gl_buffer words;
  bool is_mixed; /* not every group is for all */
  bool failed;   /* memory ran out, and a group is missing */
} gl_queue;

/* Unless it `copies` them, the group's words must stay where they are until the queue is emptied.
 */
void gl_queue_add(gl_queue *queue, const gl_group *group, bool copies, gl_audience audience);

/* Adds a copy of the group's first `count` records, for all. */
void gl_queue_add_first(gl_queue *queue, gl_group group, uint32_t count);

/* Puts an entry's receipt on the last group. There must be one. */
void gl_queue_sign(gl_queue *queue, gl_ring *ring, const gl_entry *entry);

/* Valid until the queue next changes. */
gl_batch gl_queue_groups(gl_queue *queue);
void gl_queue_release(const gl_queue *queue, size_t first, size_t count);

void gl_queue_empty(gl_queue *queue);
void gl_queue_free(gl_queue *queue);

#endif
