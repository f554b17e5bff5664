#include "ring/journal.h"

#include <stdio.h>
#include <stdlib.h>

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

void gl_journal_learn_kernels(gl_journal *journal, const char *names, uint32_t size) {
  const uint32_t known = journal->names_size;
  if (known < size)
    memcpy(journal->kernel_names + known, names + known, size - known);
  __atomic_store_n(&journal->names_size, size, __ATOMIC_RELEASE);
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

uint32_t gl_journal_confirmed(const gl_journal *journal, uint64_t value) {
  return value && !__atomic_load_n(&journal->doubted, __ATOMIC_RELAXED) &&
                 load(&journal->launches.confirmations[(value >> 32) % GL_CONFIRMATIONS]) == value
             ? (uint32_t)value % (1U << GL_KERNEL_BITS)
             : 0;
}

/* A confirmation has its own id less one. If the two enclose nothing, then this driver gives out
 * ids at some other time. */
bool gl_journal_replays(const gl_journal *journal, uint64_t value, uint32_t grid_id) {
  const uint32_t serial = (uint32_t)value;
  const uint64_t before = load(&journal->launches.confirmations[gl_place_of_graph(serial)]);
  const uint64_t after = load(&journal->launches.confirmations[gl_place_of_graph(serial) + 1]);
  const uint32_t first = (uint32_t)(before >> 32) + 2;
  const uint32_t count = (uint32_t)(after >> 32) + 1 - first;
  return !serial || (uint32_t)before != serial || (uint32_t)after != serial || !count ||
         grid_id - first < count;
}

const char *gl_journal_kernel(const gl_journal *journal, uint32_t number) {
  const size_t at = (size_t)number * 8;
  return at && at < __atomic_load_n(&journal->names_size, __ATOMIC_ACQUIRE) &&
                 !journal->kernel_names[at - 1]
             ? journal->kernel_names + at
             : "";
}

/* No kernel's name has a newline. */
void gl_journal_spell_call(gl_buffer *out, gl_named_call call) {
  gl_buffer_printf(out, "\n%u %u %s\n%s", call.kernel, call.line, call.function, call.file);
}

gl_named_call gl_journal_call(const gl_journal *journal, uint32_t number, gl_buffer *copy) {
  const char *text = gl_journal_kernel(journal, number);
  if (*text != '\n')
    return (gl_named_call){number, 0, "", ""};
  gl_buffer_append(copy, text, strlen(text) + 1);
  char *rest = copy->failed ? (char[]){" "} : copy->data;
  const uint32_t kernel = (uint32_t)strtoul(rest, &rest, 10);
  const uint32_t line = (uint32_t)strtoul(rest, &rest, 10);
  const char *function = strsep(&rest, "\n") + 1;
  return rest ? (gl_named_call){kernel, line, rest, function} : (gl_named_call){kernel, 0, "", ""};
}
