#include "dump/filter/selection.h"

#include <inttypes.h>

static const char *const nouns[PLACE_LISTS] = {"block", "thread", "device", "rank", "launch"};

static void consider(struct nearest_place *best, const gl_range *item, uint64_t linear,
                     const uint32_t coordinates[3]) {
  struct nearest_place here = {UINT64_MAX, {linear}};
  for (size_t axis = 0; axis < (item->coordinates ? 3 : 1); axis++) {
    const uint64_t at = here.at[axis] = item->coordinates ? coordinates[axis] : linear;
    const uint64_t distance =
        at < item->first[axis] ? item->first[axis] - at : at - GL_MIN(at, item->last[axis]);
    here.closeness -= GL_MIN(distance, here.closeness - 1);
  }
  if (here.closeness > best->closeness)
    *best = here;
}

static void consider_threads(struct nearest_place *best, const gl_range *item,
                             const gl_group *group) {
  /* Mostly the whole warp lies below the item, and then its last thread is the nearest. */
  const uint32_t last = 31 - (uint32_t)__builtin_clz(group->lanes);
  const bool is_below = !item->coordinates && gl_linear_thread(group, last) < item->first[0];
  for (uint32_t lanes = is_below ? 1U << last : group->lanes; lanes; lanes &= lanes - 1) {
    const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    uint32_t coordinates[3];
    gl_thread_coordinates(group, lane, coordinates);
    consider(best, item, gl_linear_thread(group, lane), coordinates);
  }
}

bool nearest_add(nearest_places *seen, const gl_range_list *lists, const gl_group *group) {
  const uint32_t numbers[PLACE_LISTS] = {
      [DEVICES] = (uint32_t)group->device, (uint32_t)group->rank, group->launch};
  seen->has_axes[BLOCKS] |= group->grid_size[1] > 1 || group->grid_size[2] > 1;
  seen->has_axes[THREADS] |= group->block_size[1] > 1 || group->block_size[2] > 1;
  bool any_open = false;
  for (place_list list = 0; list < PLACE_LISTS; list++) {
    for (size_t i = 0; i < lists[list].count; i++) {
      struct nearest_place *best = &seen->items[list][i];
      any_open |= best->closeness != UINT64_MAX;
      if (best->closeness == UINT64_MAX ||
          (group->device == GPULOG_HOST && list != THREADS && list != RANKS))
        continue;
      if (list == THREADS)
        consider_threads(best, &lists[list].items[i], group);
      else
        consider(best, &lists[list].items[i],
                 list == BLOCKS ? gl_linear_block(group) : numbers[list], group->block);
    }
  }
  return any_open;
}

void nearest_join(nearest_places *into, const nearest_places *other) {
  for (place_list list = 0; list < PLACE_LISTS; list++) {
    into->has_axes[list] |= other->has_axes[list];
    for (size_t i = 0; i < GL_MAX_RULES; i++)
      if (other->items[list][i].closeness > into->items[list][i].closeness)
        into->items[list][i] = other->items[list][i];
  }
}

static void append_item(gl_buffer *out, const gl_range *item, const uint64_t *first,
                        const uint64_t *last) {
  for (size_t axis = 0; axis < (item->coordinates ? 3 : 1); axis++) {
    append_text(out, axis ? ":" : "");
    if (!first[axis] && last[axis] >= UINT32_MAX)
      append_text(out, "*");
    else if (first[axis] == last[axis])
      gl_buffer_printf(out, "%" PRIu64, first[axis]);
    else
      gl_buffer_printf(out, "%" PRIu64 "-%" PRIu64, first[axis], last[axis]);
  }
}

/* Lines and debuggers show (1, 0, 0). A list that is meant as one ascends. */
static void explain_commas(const gl_range_list *list, const char *noun, bool has_axes) {
  SCOPED gl_buffer joined = {0};
  bool plain = list->count == 2 || list->count == 3;
  bool ascends = true;
  for (const gl_range *item = list->items; plain && item < list->items + list->count; item++) {
    plain = !item->coordinates && item->first[0] == item->last[0];
    ascends &= item == list->items || item->first[0] > item[-1].first[0];
    gl_buffer_printf(&joined, "%s%" PRIu64, joined.size ? ":" : "", item->first[0]);
  }
  if (plain && (has_axes || !ascends))
    console_note("--%s: commas make a list of %ss; for coordinates, write %s", noun, noun,
                 gl_buffer_text(&joined));
}

void nearest_explain(const nearest_places *seen, const gl_range_list *lists, bool read_all) {
  for (place_list list = 0; list < PLACE_LISTS; list++) {
    if (list <= THREADS)
      explain_commas(&lists[list], nouns[list], seen->has_axes[list]);
    for (size_t i = 0; read_all && i < lists[list].count; i++) {
      const gl_range *item = &lists[list].items[i];
      const struct nearest_place *best = &seen->items[list][i];
      if (best->closeness == UINT64_MAX)
        continue;
      SCOPED gl_buffer text = {0};
      append_item(&text, item, item->first, item->last);
      append_text(&text, best->closeness ? "; the nearest is " : "; all records are the host's");
      if (best->closeness)
        append_item(&text, item, best->at, best->at);
      console_note("--%s: no record is from %s %s", nouns[list], nouns[list],
                   gl_buffer_text(&text));
    }
  }
}
