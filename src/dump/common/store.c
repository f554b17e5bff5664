#include "dump/common/store.h"

#include "dump/common/console.h"

/* These return the end of what they wrote. */
static uint32_t *put_selected_tails(uint32_t *out, const gl_group *group) {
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
      out = mempcpy(out, tail, size * sizeof *tail);
    tail += size;
  }
  return out;
}

static uint32_t *put_selected(uint32_t *out, const gl_group *group) {
  size_t rows = gl_count_lanes(group->lanes);
  size_t count = gl_count_lanes(group->selected);
  uint32_t *end = out + count * group->site->columns;
  for (uint32_t lanes = group->selected; lanes; lanes &= lanes - 1, out++) {
    size_t row = gl_count_lanes(group->lanes & ((1U << __builtin_ctz(lanes)) - 1));
    for (size_t column = 0; column < group->site->columns; column++)
      out[column * count] = group->words[column * rows + row];
  }
  return group->site->has_tail ? put_selected_tails(end, group) : end;
}

void store_add(store *kept, const gl_group *group) {
  /* One more, so that groups without words do not point at NULL. */
  must_fit(gl_reserve(&kept->words, kept->words.count + group->word_count + 1));
  uint32_t *start = kept->words.at + kept->words.count;
  gl_group *copy = gl_push(&kept->groups, *group);
  must_fit(copy);
  if (group->selected == group->lanes)
    memcpy(start, group->words, group->word_count * sizeof *start);
  else
    copy->word_count = (uint32_t)(put_selected(start, group) - start);
  copy->lanes = group->selected;
  kept->words.count += copy->word_count;
  kept->records += gl_count_lanes(copy->lanes);
}

gl_batch store_batch(store *kept) {
  /* Callers add to the pointer, so it may not be NULL even if there are no groups. */
  must_fit(gl_reserve(&kept->groups, 1));
  gl_batch batch = {kept->groups.at, kept->groups.count};
  const uint32_t *words = kept->words.at;
  for (size_t i = 0; i < batch.count; i++) {
    batch.groups[i].words = words;
    words += batch.groups[i].word_count;
  }
  return batch;
}

bool store_has_room(const store *kept, const gl_group *group) {
  return !kept->records ||
         (kept->records + 32 <= GL_BATCH_RECORDS && kept->groups.count < GL_BATCH_GROUPS &&
          kept->words.count + group->word_count <= GL_BATCH_WORDS);
}

void store_clear(store *kept) {
  kept->groups.count = kept->words.count = kept->records = 0;
}

void store_free(store *kept) {
  gl_vector_free(&kept->groups);
  gl_vector_free(&kept->words);
  kept->records = 0;
}
