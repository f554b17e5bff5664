/* Numbers distinct keys from 0, as they come. Unlike a gl_map it allocates nothing for a key, and
 * mostly looks at one line of the cache, which matters where each record may have a new one. */
#ifndef DUMP_NUMBERING_H
#define DUMP_NUMBERING_H

#include "dump/common/console.h"

/* Zeroed, it is empty. */
typedef struct numbering {
  gl_buffer keys;
  GL_VECTOR(size_t) ends;    /* of each key among those bytes */
  GL_VECTOR(uint64_t) slots; /* half of a key's hash, above its number plus one */
} numbering;

uint32_t number_key(numbering *known, gl_key key);
void numbering_free(numbering *known);

#endif
