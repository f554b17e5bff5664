/* Turns a record chunk back into a batch, in two steps, so that a filter can look at the groups
 * and leave their values compressed. */
#ifndef GL_DECODER_H
#define GL_DECODER_H

#include "file/chunk.h"

#include <pthread.h>

enum { GL_CATALOG_MAX_BYTES = 64 << 20 };

/* The sites of all that has been read. Decoders on several threads may share one. */
typedef struct gl_catalog {
  pthread_mutex_t lock;
  gl_site_table table;
} gl_catalog;

#define GL_CATALOG_INIT                                                                            \
  { .lock = PTHREAD_MUTEX_INITIALIZER }

typedef struct gl_decoder gl_decoder;

gl_decoder *gl_decoder_create(gl_catalog *catalog);
void gl_decoder_destroy(gl_decoder *decoder);

/* These return GPULOG_OK, GPULOG_ERROR_DAMAGED for a malformed chunk, GPULOG_ERROR_FORMAT for a
 * full catalog, or GPULOG_ERROR_MEMORY. The first leaves the groups' words unread; the second
 * needs the payload still in place. The batch lasts until the decoder's next chunk. */
gpulog_status gl_decode_groups(gl_decoder *decoder, const gl_chunk *chunk, gl_batch *batch);
gpulog_status gl_decode_values(gl_decoder *decoder);

/* Whether any of a chunk's sites passes the test. It decodes nothing else. */
bool gl_chunk_has_site(gl_decoder *decoder, const gl_chunk *chunk, bool (*test)(const gl_site *));

/* Appends what a failure of either step means. */
void gl_explain_decoding(gpulog_status status, const gl_chunk *chunk, gl_buffer *problem);

#endif
