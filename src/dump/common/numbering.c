#include "dump/common/numbering.h"

#include "base/hash.h"

static void grow(numbering *known) {
  __typeof__(known->slots) larger = {0};
  must_fit(gl_extend(&larger, GL_MAX(2 * known->slots.count, 8)));
  GL_EACH (slot, &known->slots) {
    size_t at = *slot >> 32;
    while (*slot && larger.at[at &= larger.count - 1])
      at++;
    if (*slot)
      larger.at[at] = *slot;
  }
  free(known->slots.at);
  known->slots = larger;
}

static bool is_key(const numbering *known, uint32_t number, gl_key key) {
  const size_t start = number ? known->ends.at[number - 1] : 0;
  return known->ends.at[number] - start == key.size &&
         memcmp(known->keys.data + start, key.bytes, key.size) == 0;
}

uint32_t number_key(numbering *known, gl_key key) {
  if (2 * known->ends.count >= known->slots.count)
    grow(known);
  const uint64_t hash = gl_hash_bytes(0, key.bytes, key.size) >> 32;
  for (size_t at = hash;; at++) {
    uint64_t *slot = &known->slots.at[at & (known->slots.count - 1)];
    if (!*slot) {
      gl_buffer_append(&known->keys, key.bytes, key.size);
      must_fit(!known->keys.failed && gl_push(&known->ends, known->keys.size));
      *slot = hash << 32 | known->ends.count;
      return (uint32_t)*slot - 1;
    }
    if (*slot >> 32 == hash && is_key(known, (uint32_t)*slot - 1, key))
      return (uint32_t)*slot - 1;
  }
}

void numbering_free(numbering *known) {
  gl_buffer_free(&known->keys);
  gl_vector_free(&known->ends);
  gl_vector_free(&known->slots);
}
