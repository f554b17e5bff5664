/* Answers that last for good, and that any thread finds again with no lock and no write.
 *
 * A cheap hint, such as an object's address, says where to look. Only the question's bytes say
 * whether an answer fits, so an address that has been reused gives none. */
#ifndef GL_MEMO_H
#define GL_MEMO_H

#include "base/hash.h"
#include "base/map.h"

#include <stdatomic.h>

enum { GL_MEMO_SLOTS = 1 << 16, GL_MEMO_WAYS = 4, GL_MEMO_LIMIT = 64 << 20 };

typedef enum gl_topic { GL_OF_BYTES, GL_OF_FILE, GL_OF_PLACE, GL_OF_ROUTE, GL_OF_STEP } gl_topic;

/* Its bytes are those of the parts, in turn. It is also answered by what was remembered for a
 * beginning of them, so the first part must have the size of any other that matters in full. */
typedef struct gl_question {
  gl_topic topic;
  uint64_t hint;
  gl_key parts[3];
} gl_question;

typedef struct gl_memo {
  gl_topic topic;
  gl_key question;
  max_align_t answer[];
} gl_memo;

extern gl_memo *_Atomic gl_memo_slots[GL_MEMO_SLOTS + GL_MEMO_WAYS];

static inline gl_memo *_Atomic *gl_memo_ways(gl_question question) {
  return &gl_memo_slots[gl_hash_word(question.topic, question.hint) % GL_MEMO_SLOTS];
}

static inline bool gl_memo_take(gl_key *rest, gl_key part) {
  const size_t size = part.size < rest->size ? part.size : rest->size;
  const char *bytes = rest->bytes;
  *rest = (gl_key){bytes + size, rest->size - size};
  return !size || memcmp(bytes, part.bytes, size) == 0;
}

/* NULL if there is no answer, or if others have crowded it out of its slot. Inlined, the
 * question stays in registers, and its first part is compared with no call. */
static inline __attribute__((always_inline)) void *gl_memo_find(gl_question question) {
  gl_memo *_Atomic *ways = gl_memo_ways(question);
  gl_memo *memo;
  for (int i = 0; i < GL_MEMO_WAYS && (memo = ways[i]); i++) {
    const gl_key first = question.parts[0];
    if (memo->topic != question.topic || memcmp(memo->question.bytes, first.bytes, first.size) != 0)
      continue;
    gl_key rest = {(const char *)memo->question.bytes + first.size,
                   memo->question.size - first.size};
    if (gl_memo_take(&rest, question.parts[1]) && gl_memo_take(&rest, question.parts[2]) &&
        !rest.size)
      return memo->answer;
  }
  return NULL;
}

/* The lasting copy of the first answer that this question got. NULL if there is no room. */
void *gl_memo_add(gl_question question, gl_key answer);

/* The one lasting copy of these bytes, or NULL. */
const void *gl_memo_intern(gl_key bytes);

bool gl_memo_is_full(void);

#endif
