#include "ring/journal.h"

#include <stdio.h>

_Static_assert(GL_KERNEL_NAMES == 8 << GL_NAME_BITS, "a name's number must reach all names");

/* The oldest notes may be changing while they are read. */
enum { MARGIN = 256 };

static uint64_t load(const gl_u64 *word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static const gl_note *note_at(const gl_journal *journal, uint32_t channel, uint64_t index) {
  return channel == GL_LAUNCH_CHANNEL ? &journal->launches.notes[index % GL_LAUNCH_NOTES]
                                      : &journal->marks[channel].notes[index % GL_MARK_NOTES];
}

void gl_journal_name_mark(gl_journal *journal, uint32_t channel, const char *name,
                          const int64_t *first) {
  struct gl_mark_name *kept = &journal->names[channel];
  if (journal->used >> channel & 1)
    return;
  *kept = (struct gl_mark_name){.has_first = first, .first = first ? *first : 0};
  snprintf(kept->text, sizeof kept->text, "%s", name);
  __atomic_fetch_or(&journal->used, 1U << channel, __ATOMIC_RELEASE);
}

void gl_journal_mark(gl_journal *journal, uint32_t channel, uint64_t head, int64_t value) {
  gl_mark_channel *own = &journal->marks[channel];
  uint64_t index = own->count;
  index -= index && own->notes[(index - 1) % GL_MARK_NOTES].heads[GL_MAIN_TRACK] == head;
  gl_note *note = &own->notes[index % GL_MARK_NOTES];
  __atomic_store_n(&note->heads[GL_MAIN_TRACK], head, __ATOMIC_RELAXED);
  __atomic_store_n(&note->value, (gl_u64)value, __ATOMIC_RELAXED);
  __atomic_store_n(&own->count, index + 1, __ATOMIC_RELEASE);
}

uint32_t gl_journal_add_kernel(gl_journal *journal, const char *name) {
  const uint32_t at = GL_MAX(journal->names_size, 8);
  const size_t size = strlen(name) / 8 * 8 + 8;
  if (size > GL_MAX_SITE_TEXT || at + size > GL_KERNEL_NAMES)
    return 0;
  stpcpy(journal->kernel_names + at, name);
  journal->names_size = at + (uint32_t)size;
  return at / 8;
}

uint64_t gl_journal_find(const gl_journal *journal, uint32_t channel, uint64_t guess,
                         uint32_t track, uint64_t end, uint64_t *oldest) {
  const bool of_launches = channel == GL_LAUNCH_CHANNEL;
  const uint64_t count =
      load(of_launches ? &journal->launches.count : &journal->marks[channel].count);
  const uint64_t kept = (of_launches ? GL_LAUNCH_NOTES : GL_MARK_NOTES) - MARGIN;
  *oldest = count - GL_MIN(count, kept);
  uint64_t found = GL_MAX(*oldest, GL_MIN(guess, count));
  while (found < count && load(&note_at(journal, channel, found)->heads[track]) < end)
    found++;
  while (found > *oldest && load(&note_at(journal, channel, found - 1)->heads[track]) >= end)
    found--;
  return found;
}

uint64_t gl_journal_value(const gl_journal *journal, uint32_t channel, uint64_t index) {
  return load(&note_at(journal, channel, index)->value);
}

const char *gl_journal_kernel(const gl_journal *journal, uint64_t value) {
  const uint32_t doubts = __atomic_load_n(&journal->doubts, __ATOMIC_RELAXED);
  const gl_u64 *confirmation = &journal->launches.confirmations[(value >> 32) % GL_CONFIRMATIONS];
  const bool is_right =
      value & GL_CERTAIN ? doubts != GL_DOUBT_ALL : !doubts && load(confirmation) == value;
  const size_t number = (value >> GL_NAME_SHIFT) % (1 << GL_NAME_BITS);
  return journal->kernel_names + (is_right ? number * 8 : 0);
}
