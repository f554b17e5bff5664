/* A record chunk is a few sections. Each has a plain part and a packed part, which zlib compresses.
 * Runs of 32-bit words are split into byte planes, and only planes that will shrink are packed. */
#ifndef GL_SECTION_H
#define GL_SECTION_H

#include "base/vector.h"
#include "file/chunk.h"

#define ZLIB_CONST
#include <zlib.h>

enum { GL_PLANE_ZERO, GL_PLANE_CONSTANT, GL_PLANE_PLAIN, GL_PLANE_PACKED };

/* Zeroed, it is ready for use. */
typedef struct gl_packer {
  gl_buffer plain, packed;
  GL_VECTOR(size_t) breaks; /* offsets in `packed` at which a new Huffman code will pay */
  gl_buffer deflated;
  z_stream streams[2]; /* for planes and for text; each starts when it is first needed */
} gl_packer;

void gl_put_number(gl_buffer *out, uint64_t number);
void gl_put_text(gl_buffer *out, const char *text);

void gl_pack_planes(gl_packer *packer, const uint32_t *words, size_t count);

/* Packs at least one word as differences, and overwrites the words. */
void gl_pack_series(gl_packer *packer, uint32_t *words, size_t count);

/* Appends the section to `out` and empties the packer. `repeats` says that the packed part has
 * repeated strings, not just runs of one byte. False if memory ran out. */
bool gl_pack_section(gl_packer *packer, bool repeats, gl_buffer *out);
void gl_packer_free(gl_packer *packer);

/* Untrusted bytes. Reading past their end sets `failed` and gives zeros or NULL. */
typedef struct gl_input {
  const uint8_t *next;
  size_t left;
  bool failed;
} gl_input;

const uint8_t *gl_get_bytes(gl_input *input, uint64_t size);
uint64_t gl_get_number(gl_input *input, uint64_t limit);
const char *gl_get_text(gl_input *input);

/* Zeroed, it is ready for use. */
typedef struct gl_unpacker {
  gl_input plain, packed;
  gl_buffer inflated;
  z_stream stream;
} gl_unpacker;

void gl_skip_section(gl_input *payload);

/* Takes the next section from `payload`. GPULOG_OK, GPULOG_ERROR_DAMAGED or _MEMORY. */
gpulog_status gl_unpack_section(gl_unpacker *unpacker, gl_input *payload);

/* These always fill `words`; gl_unpacked_exactly tells afterwards whether they mean anything. */
void gl_unpack_planes(gl_unpacker *unpacker, uint32_t *words, size_t count);
void gl_unpack_series(gl_unpacker *unpacker, uint32_t *words, size_t count);
bool gl_unpacked_exactly(const gl_unpacker *unpacker);
void gl_unpacker_free(gl_unpacker *unpacker);

#endif
