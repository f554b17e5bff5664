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
  GL_MARK_NOTES = 1 << 15,
  GL_LAUNCH_NOTES = 1 << 17,
  GL_CONFIRMATIONS = 1 << 15,
  GL_KERNEL_NAMES = 1 << 20,
  GL_LARGEST_PAGE = 1 << 16
};

typedef struct gl_note {
  gl_u64 heads[GL_TRACKS];
  gl_u64 value;
} gl_note;

/* A launch's value has its grid id in the upper half, and this below. The id is the note's own plus
 * one. Unless that is certain, a second note after the launch must confirm it. A value of 0 below
 * says that a graph starts again. */
enum { GL_CERTAIN = 1, GL_NAME_SHIFT = 1, GL_NAME_BITS = 17, GL_SERIAL_SHIFT = 18 };

/* Each of these is mapped for the GPU when it is first needed. A count comes first. */
typedef struct gl_mark_channel {
  gl_u64 count;
  _Alignas(sizeof(gl_note)) gl_note notes[GL_MARK_NOTES];
  char rest_of_page[GL_LARGEST_PAGE - sizeof(gl_note)];
} gl_mark_channel;

typedef struct gl_launch_channel {
  gl_u64 count;
  _Alignas(sizeof(gl_note)) gl_note notes[GL_LAUNCH_NOTES];
  gl_u64 confirmations[GL_CONFIRMATIONS]; /* values, by grid id */
  char rest_of_page[GL_LARGEST_PAGE - sizeof(gl_note)];
} gl_launch_channel;

typedef struct gl_journal {
  gl_mark_channel marks[GPULOG_MAX_MARKS];
  gl_launch_channel launches;
  uint32_t used; /* a bit for each channel */
  uint32_t names_size;
  uint32_t doubts;
  struct gl_mark_name {
    char text[GPULOG_MAX_MARK_NAME + 1];
    bool has_first; /* the value from before the ring */
    int64_t first;
  } names[GPULOG_MAX_MARKS];
  char kernel_names[GL_KERNEL_NAMES]; /* each at a multiple of 8 */
} gl_journal;

/* From now on these launches have no names: a graph has had a kernel replaced behind its notes; or
 * grid ids may mislead, as those of a second context do. */
typedef enum gl_doubt { GL_DOUBT_GRAPHS = 1, GL_DOUBT_ALL = 3 } gl_doubt;

static inline void gl_journal_doubt(gl_journal *journal, gl_doubt which) {
  __atomic_fetch_or(&journal->doubts, which, __ATOMIC_RELAXED);
}

/* ---- Writing. The caller serializes these. ---- */

/* Gives the channel its name, if it has none. `first` may be NULL. */
void gl_journal_name_mark(gl_journal *journal, uint32_t channel, const char *name,
                          const int64_t *first);

/* As gpulog_note does, for the host's ring. */
void gl_journal_mark(gl_journal *journal, uint32_t channel, uint64_t head, int64_t value);

/* Returns its number, or 0 if there is no more room. */
uint32_t gl_journal_add_kernel(gl_journal *journal, const char *name);

/* ---- Reading ---- */

/* How many notes of a channel come before the packet that ends at `end`, searching from `guess`.
 * `oldest` gets how many have been pushed out. */
uint64_t gl_journal_find(const gl_journal *journal, uint32_t channel, uint64_t guess,
                         uint32_t track, uint64_t end, uint64_t *oldest);
uint64_t gl_journal_value(const gl_journal *journal, uint32_t channel, uint64_t index);

/* The name for a launch's value, or "". */
const char *gl_journal_kernel(const gl_journal *journal, uint64_t value);

static inline uint32_t gl_journal_used(const gl_journal *journal) {
  return __atomic_load_n(&journal->used, __ATOMIC_ACQUIRE);
}

#endif
