/* What the library and gpulog-rescue say to each other, over a socket that is the latter's standard
 * input. Each request gets one reply. The socket's end without a goodbye means that it
 * must take over once the program has ended. */
#ifndef GL_CHANNEL_H
#define GL_CHANNEL_H

#include "ring/ring.h"

/* Both sides share structs, so they must come from one release. */
#define GL_CHANNEL_VERSION                                                                         \
  (GPULOG_VERSION_MAJOR << 24 | GPULOG_VERSION_MINOR << 16 | GPULOG_VERSION_PATCH << 8 |           \
   GL_LAYOUT_VERSION << 4 | 1)

typedef enum gl_request {
  GL_HELLO,    /* with the transfer area, of GL_MAX_FETCH bytes */
  GL_ADD_RING, /* with its host memory, and its device memory (of `size` bytes) if that is shared */
  GL_ADD_SPOOL, /* with the file, for the ring of shape.device */
  GL_OUTPUT, /* with the text's descriptor, if any; the log's path and the pattern are in the area
              */
  GL_HOLD,   /* with a descriptor of the log, which only has to stay open */
  GL_CONFIGURE, /* a gl_at_delivery is in the area */
  GL_READ,      /* into the area, from the ring of shape.device */
  GL_GOODBYE,
  /* These two come in place of a goodbye. */
  GL_FINISH_LATER,       /* the program could not read everything */
  GL_FINISH_LATE_KERNELS /* kernels have logged after its last drain */
} gl_request;

typedef struct gl_message {
  uint32_t version;
  gl_request request;
  int32_t error; /* in a reply: a cudaError_t, or 0 */
  uint32_t prefix;
  gl_shape shape;
  uint64_t offset, size;
} gl_message;

/* Descriptors that are not there are -1, and come last. */
bool gl_channel_send(int socket, gl_message message, const int descriptors[2]);

/* False at the socket's end, and for a message from another release. */
bool gl_channel_receive(int socket, gl_message *message, int descriptors[2]);

#endif
