/* Makes a chunk of a batch. It needs no writer, so it runs on many threads. */
#ifndef GL_ENCODER_H
#define GL_ENCODER_H

#include "file/chunk.h"

/* One thread's working memory, and the chunk that it last encoded. */
typedef struct gl_encoder gl_encoder;

gl_encoder *gl_encoder_create(void);
void gl_encoder_destroy(gl_encoder *encoder);

/* Encodes every record of a batch that is not empty, selected or not. False if memory ran out. */
bool gl_encoder_encode(gl_encoder *encoder, gl_batch batch);

/* The last batch, with the header's payload_size, payload_crc and records filled in. */
gl_chunk gl_encoder_chunk(const gl_encoder *encoder);

#endif
