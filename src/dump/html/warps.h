/* Where each warp of each GPU's latest launches last logged. Unlike the tables of --last, these are
 * dense and never cleared, because every log pays for them and few end in a hang. */
#ifndef DUMP_HTML_WARPS_H
#define DUMP_HTML_WARPS_H

#include "dump/findings/recent.h"

/* Zeroed, it is empty. */
typedef struct warps {
  gl_map gpus; /* by rank and device */
  struct gpu *latest;
  size_t bytes;
} warps;

void warps_add(warps *all, const gl_group *group);

/* Keeps a rank's launches as they are, since its program may go on after a timeout. */
void warps_freeze(warps *all, int32_t rank);

/* Appends items of an array, in about `room` bytes. */
void warps_write(warps *all, recent *kept, gl_buffer *out, size_t room);

#endif
