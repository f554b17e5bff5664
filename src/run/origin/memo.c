#include "run/origin/memo.h"

#include "base/buffer.h"
#include "base/thread.h"

enum { OVERHEAD = 112 }; /* of an entry: the memo's, the map's and malloc's */

gl_memo *_Atomic gl_memo_slots[GL_MEMO_SLOTS + GL_MEMO_WAYS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map memos;
static atomic_size_t used;

bool gl_memo_is_full(void) {
  return used >= GL_MEMO_LIMIT;
}

/* The map's key is the question's bytes and then its topic. */
static gl_memo *find_or_add(gl_topic topic, gl_key key, gl_key answer) {
  gl_memo *memo = gl_map_find(&memos, key);
  if (memo || gl_memo_is_full() || !(memo = gl_map_put(&memos, key, sizeof *memo + answer.size)))
    return memo;
  *memo = (gl_memo){topic, {gl_map_key(memo), key.size - sizeof topic}};
  memcpy(memo->answer, answer.bytes, answer.size);
  used += OVERHEAD + key.size + answer.size;
  return memo;
}

/* Where all ways are taken they give way in turn, so that those in use settle. */
static void publish(gl_memo *_Atomic *ways, gl_memo *memo) {
  static unsigned turn;
  unsigned way = 0;
  while (way < GL_MEMO_WAYS && ways[way] && ways[way] != memo)
    way++;
  ways[way < GL_MEMO_WAYS ? way : turn++ % GL_MEMO_WAYS] = memo;
}

void *gl_memo_add(gl_question question, gl_key answer) {
  gl_buffer key = {0};
  for (size_t i = 0; i < GL_COUNT(question.parts); i++)
    gl_buffer_append(&key, question.parts[i].bytes, question.parts[i].size);
  gl_buffer_append(&key, &question.topic, sizeof question.topic);
  gl_lock(&lock);
  gl_memo *memo =
      key.failed ? NULL : find_or_add(question.topic, (gl_key){key.data, key.size}, answer);
  if (memo)
    publish(gl_memo_ways(question), memo);
  gl_unlock(&lock);
  gl_buffer_free(&key);
  return memo ? memo->answer : NULL;
}

const void *gl_memo_intern(gl_key bytes) {
  const uint64_t hash = gl_hash_bytes(0, bytes.bytes, bytes.size);
  return gl_memo_add((gl_question){GL_OF_BYTES, hash, {GL_KEY(bytes.size), bytes}}, bytes);
}
