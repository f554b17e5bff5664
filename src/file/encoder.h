/* What an encoder hands to a writer. The rest of its interface is in writer.h. */
#ifndef GL_ENCODER_H
#define GL_ENCODER_H

#include "file/chunk.h"
#include "file/writer.h"

/* The last batch, with the header's payload_size, payload_crc and records filled in. */
gl_chunk gl_encoder_chunk(const gl_encoder *encoder);

#endif
