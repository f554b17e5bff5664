/* Marks and launches, beside the ring and not in it, so that a full ring loses none. Each is a
 * *note* of how far the ring had got, which tells the packets before it from those after it. A
 * kernel of one thread, gpulog_note in cuda/notes.ptx, writes a device's. */
#ifndef GL_JOURNAL_H
#define GL_JOURNAL_H

#include "record/group.h"

#include <gpulog/detail/layout.h>

/* A channel for each mark's name, so that a busy one pushes out no other; then one for launches. */
enum {
  GL_LAUNCH_CHANNEL = GPULOG_MAX_MARKS,
  GL_MARK_CHANNELS = (1 << GPULOG_MAX_MARKS) - 1, /* as bits */
  GL_MARK_NOTES = 1 << 15,
  GL_LAUNCH_NOTES = 1 << 17,
  GL_CONFIRMATIONS = 1 << 15,
  GL_KERNEL_NAMES = 8 << GL_KERNEL_BITS,
  GL_LARGEST_PAGE = 1 << 16
};

typedef struct gl_note {
  gl_u64 heads[GL_TRACKS];
  gl_u64 value;
} gl_note;

/* A launch's value has a grid id in its upper half: the note's own plus one. The lower half is for
 * one of two uses, and a ring has only one of them.
 *
 * gpulog_launch puts the kernel's number there, and a serial number above it. A second note, behind
 * the launch, confirms that no other launch has taken that id.
 *
 * With GL_NAMED, packets have their kernel's number, and a note only says that a graph starts
 * again. The value is the graph's serial number. Its nodes get their ids as it is instantiated, and
 * keep them in each replay. So two confirmations, from before and after that call, enclose them. */

/* Each of these is mapped for the GPU when it is first needed. A count comes first. */
typedef struct gl_mark_channel {
  gl_u64 count;
  _Alignas(sizeof(gl_note)) gl_note notes[GL_MARK_NOTES];
  char rest_of_page[GL_LARGEST_PAGE - sizeof(gl_note)];
} gl_mark_channel;

typedef struct gl_launch_channel {
  gl_u64 count;
  _Alignas(sizeof(gl_note)) gl_note notes[GL_LAUNCH_NOTES];
  gl_u64 confirmations[GL_CONFIRMATIONS]; /* values, by grid id or by serial number */
  char rest_of_page[GL_LARGEST_PAGE - sizeof(gl_note)];
} gl_launch_channel;

typedef struct gl_journal {
  gl_mark_channel marks[GPULOG_MAX_MARKS];
  gl_launch_channel launches;
  uint32_t used; /* a bit for each channel */
  uint32_t names_size;
  bool doubted; /* grid ids may mislead, as those of a second context do */
  struct gl_mark_name {
    char text[GPULOG_MAX_MARK_NAME + 1];
    bool has_first; /* the value from before the ring */
    int64_t first;
  } names[GPULOG_MAX_MARKS];
  char kernel_names[GL_KERNEL_NAMES]; /* each starts at 8 times its number */
} gl_journal;

static inline void gl_journal_doubt(gl_journal *journal) {
  __atomic_store_n(&journal->doubted, true, __ATOMIC_RELAXED);
}

/* Of the first confirmation. */
static inline uint32_t gl_place_of_graph(uint32_t serial) {
  return serial * 2 % GL_CONFIRMATIONS;
}

/* A printf whose line is known has a number of its own, and a text among the kernels' names. */
typedef struct gl_named_call {
  uint32_t kernel, line;
  const char *file, *function;
} gl_named_call;

void gl_journal_spell_call(gl_buffer *out, gl_named_call call);

/* For a kernel's number, `line` is 0. The texts are in `copy`. */
gl_named_call gl_journal_call(const gl_journal *journal, uint32_t number, gl_buffer *copy);

/* ---- Writing. The caller serializes these. ---- */

/* Gives the channel its name, if it has none. `first` may be NULL. */
void gl_journal_name_mark(gl_journal *journal, uint32_t channel, const char *name,
                          const int64_t *first);

/* As gpulog_note does, for the host's ring. */
void gl_journal_mark(gl_journal *journal, uint32_t channel, uint64_t head, int64_t value);

/* `names` are all so far, laid out as the journal has them. */
void gl_journal_learn_kernels(gl_journal *journal, const char *names, uint32_t size);

/* ---- Reading ---- */

/* How many notes of a channel come before the packet that ends at `end`, searching from `guess`.
 * `oldest` gets how many have been pushed out. */
uint64_t gl_journal_find(const gl_journal *journal, uint32_t channel, uint64_t guess,
                         uint32_t track, uint64_t end, uint64_t *oldest);
uint64_t gl_journal_value(const gl_journal *journal, uint32_t channel, uint64_t index);

/* The kernel's number in a value of gpulog_launch's, or 0 unless that is confirmed. */
uint32_t gl_journal_confirmed(const gl_journal *journal, uint64_t value);

/* Whether the graph that starts with this value may have a node with that grid id. */
bool gl_journal_replays(const gl_journal *journal, uint64_t value, uint32_t grid_id);

/* "" if it has none by that number. */
const char *gl_journal_kernel(const gl_journal *journal, uint32_t number);

static inline uint32_t gl_journal_used(const gl_journal *journal) {
  return __atomic_load_n(&journal->used, __ATOMIC_ACQUIRE);
}

#endif
