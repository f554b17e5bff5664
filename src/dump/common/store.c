#include "dump/common/store.h"

#include "dump/common/console.h"

static void append_selected_tails(gl_buffer *words, const gl_group *group) {
  const gl_site *site = group->site;
  size_t rows = gl_count_lanes(group->lanes);
  const uint32_t *tail = group->words + site->columns * rows;
  size_t row = 0;
  for (uint32_t lanes = group->lanes; lanes & group->selected; lanes &= lanes - 1, row++) {
    size_t size = 0;
    for (uint32_t i = 0; i < site->is.argument_count; i++)
      if (gl_type_has_tail(site->is.types[i]))
        size += gl_tail_words(site->is.types[i], group->words[site->first_column[i] * rows + row]);
    if (group->selected >> __builtin_ctz(lanes) & 1)
      gl_buffer_append(words, tail, size * sizeof *tail);
    tail += size;
  }
}

static void append_selected(gl_buffer *words, const gl_group *group) {
  size_t rows = gl_count_lanes(group->lanes);
  size_t count = gl_count_lanes(group->selected);
  size_t size = count * group->site->columns * sizeof(uint32_t);
  uint32_t *out = must_have(gl_buffer_reserve(words, size));
  for (uint32_t lanes = group->selected; lanes; lanes &= lanes - 1, out++) {
    size_t row = gl_count_lanes(group->lanes & ((1U << __builtin_ctz(lanes)) - 1));
    for (size_t column = 0; column < group->site->columns; column++)
      out[column * count] = group->words[column * rows + row];
  }
  words->size += size;
  if (group->site->has_tail)
    append_selected_tails(words, group);
}

void store_add(store *kept, const gl_group *group) {
  size_t start = kept->words.size;
  if (group->selected == group->lanes)
    gl_buffer_append(&kept->words, group->words, group->word_count * sizeof(uint32_t));
  else
    append_selected(&kept->words, group);
  gl_group copy = *group;
  copy.lanes = group->selected;
  copy.word_count = (uint32_t)((kept->words.size - start) / sizeof(uint32_t));
  gl_buffer_append(&kept->groups, &copy, sizeof copy);
  kept->records += gl_count_lanes(copy.lanes);
}

gl_batch store_batch(store *kept) {
  gl_batch batch = {(gl_group *)must_hold(&kept->groups), kept->groups.size / sizeof(gl_group)};
  const uint32_t *words = (const uint32_t *)must_hold(&kept->words);
  for (size_t i = 0; i < batch.count; i++) {
    batch.groups[i].words = words;
    words += batch.groups[i].word_count;
  }
  return batch;
}

bool store_has_room(const store *kept, const gl_group *group) {
  return !kept->records ||
         (kept->records + 32 <= GL_BATCH_RECORDS &&
          kept->groups.size < GL_BATCH_GROUPS * sizeof(gl_group) &&
          kept->words.size / sizeof(uint32_t) + group->word_count <= GL_BATCH_WORDS);
}

void store_clear(store *kept) {
  kept->groups.size = kept->words.size = kept->records = 0;
}

void store_free(store *kept) {
  gl_buffer_free(&kept->groups);
  gl_buffer_free(&kept->words);
  kept->records = 0;
}
