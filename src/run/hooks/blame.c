#include "run/hooks/blame.h"

#include "base/map.h"
#include "run/hooks/arguments.h"
#include "run/hooks/progress.h"
#include "run/image/numbering.h"
#include "run/origin/origin.h"

/* Each takes a run of addr2line. */
enum { MOST_PLACES = 12 };

/* A map's key. */
typedef struct candidate {
  gl_kernel *kernel; /* NULL for the part of a graph that is out of sight */
  const gl_caller *caller;
  enum { LAUNCHED, CAPTURED, REPLAYED } how;
  int padding;
} candidate;

void gl_append_index(gl_buffer *out, const uint32_t index[3], const uint32_t size[3]) {
  gl_buffer_printf(out, "%u", index[0]);
  if (size[1] > 1 || size[2] > 1)
    gl_buffer_printf(out, ":%u:%u", index[1], index[2]);
}

static bool may_be(const gl_launch *launch, const gl_culprit *culprit) {
  const size_t size = sizeof launch->grid;
  return launch->kernel &&
         (*culprit->name
              ? strcmp(gl_kernel_name(launch->kernel), culprit->name) == 0
              : !culprit->hash || culprit->hash == gl_hash_of_kernel(launch->kernel->symbol)) &&
         (!culprit->grid || (memcmp(launch->grid, culprit->grid, size) == 0 &&
                             memcmp(launch->block, culprit->block, size) == 0)) &&
         gl_may_have_arguments(launch, culprit->arguments);
}

static void add(gl_map *found, candidate one) {
  gl_map_put(found, GL_KEY(one), 1);
}

static void find_candidates(gl_map *found, int ordinal, const gl_culprit *culprit) {
  gl_launch_list all = {0};
  gl_map searched = {0};
  gl_history_list(ordinal, &all);
  GL_EACH (launch, &all) {
    const void *key[] = {launch->graph, launch->caller};
    if ((!launch->graph && !may_be(launch, culprit)) ||
        gl_is_ruled_out(&all, (size_t)(launch - all.at)))
      continue;
    if (!launch->graph)
      add(found, (candidate){launch->kernel, launch->caller, LAUNCHED, 0});
    if (!launch->graph || gl_map_find(&searched, GL_KEY(key)))
      continue;
    gl_map_put(&searched, GL_KEY(key), 1);
    GL_EACH (node, &launch->graph->nodes)
      if (may_be(node, culprit))
        add(found, node->caller ? (candidate){node->kernel, node->caller, CAPTURED, 0}
                                : (candidate){node->kernel, launch->caller, REPLAYED, 0});
    if (!launch->graph->is_whole)
      add(found, (candidate){NULL, launch->caller, REPLAYED, 0});
  }
  gl_map_free(&searched);
  gl_launch_list_free(&all);
}

/* NULL if the candidates differ, or one is out of sight and could be any. */
static const char *kernel_among(const gl_map *found, const gl_culprit *culprit) {
  gl_kernel *only = NULL;
  GL_EACH_VALUE (char, value, found) {
    gl_kernel *its = ((const candidate *)gl_map_key(value))->kernel;
    if (its ? only && its != only : !culprit->hash)
      return NULL;
    only = its ? its : only;
  }
  return only ? gl_kernel_name(only) : NULL;
}

static void describe(gl_buffer *out, const candidate *one, bool names_kernel) {
  if (names_kernel && one->kernel)
    gl_buffer_printf(out, "%.200s, from ", gl_kernel_name(one->kernel));
  if (one->how == REPLAYED)
    gl_buffer_printf(out, "a graph%s", one->caller ? " that was launched from " : "");
  else if (!one->caller)
    gl_buffer_printf(out, "a place that is not known");
  gl_caller_describe(out, one->caller);
  if (one->how == CAPTURED)
    gl_buffer_printf(out, ", where it was put into a graph");
}

bool gl_blame(gl_buffer *out, int ordinal, gl_culprit culprit) {
  gl_map found = {0};
  gl_map places = {0}; /* two callers may be put into the same words */
  find_candidates(&found, ordinal, &culprit);
  const char *name = *culprit.name ? culprit.name : kernel_among(&found, &culprit);
  size_t left = found.count;
  for (char *at = NULL; places.count < MOST_PLACES && (at = gl_map_next(&found, at)); left--) {
    gl_buffer text = {0};
    describe(&text, gl_map_key(at), !name);
    gl_map_put(&places, gl_text_key(gl_buffer_text(&text)), 1);
    gl_buffer_free(&text);
  }
  gl_buffer_printf(out, "\n  kernel: %.400s", name ? name : "not known");
  if (culprit.grid)
    gl_buffer_printf(out, "%s<<<(%u, %u, %u), (%u, %u, %u)>>>", name ? "" : ", ", culprit.grid[0],
                     culprit.grid[1], culprit.grid[2], culprit.block[0], culprit.block[1],
                     culprit.block[2]);
  if (places.count)
    gl_buffer_printf(out, "\n  launched from:%s",
                     places.count > 1 ? " one of these, which cannot be told apart:" : "");
  GL_EACH_VALUE (char, place, &places)
    gl_buffer_printf(out, "%s%s", places.count > 1 ? "\n    " : " ",
                     (const char *)gl_map_key(place));
  if (left)
    gl_buffer_printf(out, "\n    or one of up to %zu more", left);
  const bool has_named = name || places.count;
  gl_map_free(&places);
  gl_map_free(&found);
  return has_named;
}
