#include "dump/pairing/pairing.h"

/* What two sites must share beside their kind and format. */
enum { SAME_PLACE = 1, SAME_NAMES = 2, SAME_LINE = 4, SAME_NUMBER = 8, SAME_INSTANCE = 16 };

void add_alike(gl_map *sorts, gl_key key, int side, void *item) {
  alike *sort = must_put(sorts, key, sizeof *sort);
  must_fit(gl_push(&sort->runs[side], item));
}

void pair_alike(gl_map *sorts, bool needs_as_many, void (*pair)(void *first, void *second)) {
  GL_EACH_VALUE (alike, sort, sorts) {
    const size_t first = sort->runs[0].count, second = sort->runs[1].count;
    for (size_t i = 0; i < GL_MIN(first, second) && (!needs_as_many || first == second); i++)
      pair(sort->runs[0].at[i], sort->runs[1].at[i]);
    gl_vector_free(&sort->runs[0]);
    gl_vector_free(&sort->runs[1]);
  }
  gl_map_free(sorts);
}

static void add_site(gl_map *sorts, site_pair *single, unsigned needs) {
  const gl_site *site = either_site(single);
  const gl_site_definition *is = &site->is;
  SCOPED gl_buffer key = {0};
  gl_buffer_printf(&key, "%d %u %u %s%c", is->kind, is->argument_count,
                   needs & SAME_LINE ? is->line : 0, is->format, 0);
  if (needs & SAME_PLACE)
    gl_buffer_printf(&key, "%s%c%s%c", site->base_name, 0, is->function, 0);
  for (uint32_t i = 0; needs & SAME_NAMES && i < is->argument_count; i++)
    gl_buffer_printf(&key, "%c%s%c", is->types[i], is->names[i], 0);
  append_text(&key, needs & SAME_INSTANCE ? is->template_arguments : "");
  add_alike(sorts, (gl_key){must_hold(&key), key.size}, !single->sites[0], single);
}

static void join_sites(void *first, void *second) {
  ((site_pair *)first)->sites[1] = ((site_pair *)second)->sites[1];
  *(site_pair *)second = (site_pair){0};
}

static uint32_t number_function(gl_map *numbers, const gl_site *site) {
  SCOPED gl_buffer name = {0};
  append_function(&name, site);
  uint32_t *number = must_put(numbers, (gl_key){must_hold(&name), name.size}, sizeof *number);
  *number = *number ? *number : (uint32_t)numbers->count;
  return *number - 1;
}

static int compare_pairs(const void *first, const void *second) {
  return compare_sites(either_site(first), either_site(second));
}

pairing pair_sites(const gl_site_table *const tables[2]) {
  /* Look-alikes pair by order when both runs have as many, since a moved one may have landed on its
   * neighbour's old line. When one never ran, order misleads and the line is the better guide. */
  static const unsigned rounds[] = {SAME_PLACE | SAME_NAMES | SAME_INSTANCE | SAME_NUMBER,
                                    SAME_PLACE | SAME_NAMES | SAME_INSTANCE | SAME_LINE,
                                    SAME_PLACE | SAME_NAMES | SAME_NUMBER,
                                    SAME_PLACE | SAME_NAMES | SAME_LINE,
                                    SAME_PLACE | SAME_NAMES,
                                    SAME_PLACE | SAME_NUMBER,
                                    SAME_NAMES | SAME_NUMBER};
  pairing result = {0};
  for (int side = 0; side < 2; side++) {
    result.by_index[side] = allocate(gl_site_count(tables[side]) * sizeof(site_pair *));
    GL_EACH_VALUE (gl_site, site, &tables[side]->sites)
      if (site->is.kind < GPULOG_KIND_LOSS)
        must_fit(
            gl_push(&result.pairs, (site_pair){.sites = {side ? NULL : site, side ? site : NULL}}));
  }
  gl_sort(&result.pairs, compare_pairs);
  for (size_t i = 0; i < GL_COUNT(rounds); i++) {
    gl_map sorts = {0};
    GL_EACH (pair, &result.pairs)
      if (!pair->sites[0] != !pair->sites[1])
        add_site(&sorts, pair, rounds[i]);
    pair_alike(&sorts, rounds[i] & SAME_NUMBER, join_sites);
  }
  gl_map functions = {0};
  GL_EACH (pair, &result.pairs) {
    pair->function = either_site(pair) ? number_function(&functions, either_site(pair)) : 0;
    for (int side = 0; side < 2; side++)
      if (pair->sites[side])
        result.by_index[side][pair->sites[side]->index] = pair;
  }
  gl_map_free(&functions);
  return result;
}
