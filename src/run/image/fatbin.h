/* A fat binary: machine code and PTX for several GPUs, perhaps packed. NVIDIA documents none of the
 * numbers in fatbin.c. */
#ifndef GL_FATBIN_H
#define GL_FATBIN_H

#include "run/image/bytes.h"

typedef struct gl_variant {
  bool is_cubin, is_ptx, is_for_linker; /* it may be none of these */
  int architecture;                     /* such as 90 */
  int last_architecture; /* for which its PTX can be compiled: 90 for sm_90a, and 109 for sm_100f */
  gl_bytes whole;        /* with its header */
} gl_variant;

/* How many of the bytes it takes, or 0 unless it and each of its variants lie within them. */
size_t gl_fatbin_size(gl_bytes bytes);

/* Takes the first off a row of fat binaries. Empty if there is none. */
static inline gl_bytes gl_fatbin_take(gl_bytes *row) {
  const gl_bytes first = {row->data, gl_fatbin_size(*row)};
  *row = (gl_bytes){row->data + first.size, row->size - first.size};
  return first;
}

/* Start with a zeroed variant. False after the last. */
bool gl_fatbin_next(gl_bytes fatbin, gl_variant *variant);

/* Replaces what `out` holds. Returns NULL, or why it cannot. */
const char *gl_variant_unpack(const gl_variant *variant, gl_buffer *out);

/* Appends a variant to a fat binary, which may be empty yet. `code`, unless it is NULL, takes the
 * place of the variant's own. */
void gl_fatbin_append(gl_buffer *fatbin, const gl_variant *variant, const gl_buffer *code);

#endif
