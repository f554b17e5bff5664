#include "dump/pairing/pairing.h"

#include "dump/common/console.h"
#include "dump/common/value.h"

#include <stdlib.h>

/* What two sites must share beside their kind and format. */
enum { SAME_PLACE = 1, SAME_NAMES = 2, SAME_LINE = 4, SAME_NUMBER = 8, SAME_INSTANCE = 16 };

typedef struct candidate {
  const gl_site *site; /* NULL once it is paired */
  int side;
} candidate;

static int compare_likeness(const gl_site *a, const gl_site *b, unsigned needs) {
  int order;
  if ((order = strcmp(a->is.format, b->is.format)) || (order = COMPARE(a->is.kind, b->is.kind)) ||
      (order = COMPARE(a->is.argument_count, b->is.argument_count)))
    return order;
  if (needs & SAME_PLACE && ((order = strcmp(a->base_name, b->base_name)) ||
                             (order = strcmp(a->is.function, b->is.function))))
    return order;
  if (needs & SAME_INSTANCE && (order = strcmp(a->is.template_arguments, b->is.template_arguments)))
    return order;
  for (uint32_t i = 0; needs & SAME_NAMES && i < a->is.argument_count; i++)
    if ((order = strcmp(a->is.names[i], b->is.names[i])) ||
        (order = COMPARE(a->is.types[i], b->is.types[i])))
      return order;
  return needs & SAME_LINE ? COMPARE(a->is.line, b->is.line) : 0;
}

static int compare_candidates(const void *first, const void *second, void *needs) {
  const candidate *a = first;
  const candidate *b = second;
  int order = compare_likeness(a->site, b->site, *(const unsigned *)needs);
  return order ? order : a->side != b->side ? a->side - b->side : compare_sites(a->site, b->site);
}

/* Pairs alike sites in the order of their lines, and returns how many are left. */
static size_t pair_alike(pairing *result, candidate *all, size_t count, unsigned needs) {
  qsort_r(all, count, sizeof *all, compare_candidates, &needs);
  for (size_t start = 0, end = 0; start < count; start = end) {
    size_t middle = start;
    for (; end < count && !compare_likeness(all[start].site, all[end].site, needs); end++)
      middle += all[end].side == 0;
    if (needs & SAME_NUMBER && middle - start != end - middle)
      continue;
    for (size_t a = start, b = middle; a < middle && b < end; a++, b++) {
      result->pairs[result->count++] = (site_pair){.sites = {all[a].site, all[b].site}};
      all[a].site = all[b].site = NULL;
    }
  }
  size_t left = 0;
  for (size_t i = 0; i < count; i++)
    if (all[i].site)
      all[left++] = all[i];
  return left;
}

static int compare_pairs(const void *first, const void *second) {
  return compare_sites(either_site(first), either_site(second));
}

pairing pair_sites(const gl_site_table *first, const gl_site_table *second) {
  /* Look-alikes pair by order when both runs have as many, since a moved one may have landed on its
   * neighbour's old line. When one never ran, order misleads and the line is the better guide. */
  static const unsigned rounds[] = {SAME_PLACE | SAME_NAMES | SAME_INSTANCE | SAME_NUMBER,
                                    SAME_PLACE | SAME_NAMES | SAME_INSTANCE | SAME_LINE,
                                    SAME_PLACE | SAME_NAMES | SAME_NUMBER,
                                    SAME_PLACE | SAME_NAMES | SAME_LINE,
                                    SAME_PLACE | SAME_NAMES,
                                    SAME_PLACE | SAME_NUMBER,
                                    SAME_NAMES | SAME_NUMBER};
  const gl_site_table *tables[2] = {first, second};
  size_t most = gl_site_count(first) + gl_site_count(second);
  pairing result = {.pairs = allocate(most * sizeof(site_pair))};
  candidate *all = allocate(most * sizeof *all);
  size_t count = 0;
  for (int side = 0; side < 2; side++) {
    result.by_index[side] = allocate(gl_site_count(tables[side]) * sizeof(site_pair *));
    GL_EACH_VALUE (gl_site, site, &tables[side]->sites)
      if (site->is.kind < GPULOG_KIND_LOSS)
        all[count++] = (candidate){site, side};
  }
  for (size_t i = 0; i < GL_COUNT(rounds); i++)
    count = pair_alike(&result, all, count, rounds[i]);
  for (size_t i = 0; i < count; i++)
    result.pairs[result.count++].sites[all[i].side] = all[i].site;
  free(all);
  qsort(result.pairs, result.count, sizeof(site_pair), compare_pairs);
  for (site_pair *pair = result.pairs; pair < result.pairs + result.count; pair++)
    for (int side = 0; side < 2; side++)
      if (pair->sites[side])
        result.by_index[side][pair->sites[side]->index] = pair;
  return result;
}

void pairing_free(pairing *sites) {
  free(sites->pairs);
  free(sites->by_index[0]);
  free(sites->by_index[1]);
}
