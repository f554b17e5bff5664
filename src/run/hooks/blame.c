#include "run/hooks/blame.h"

#include "base/hash.h"
#include "cuda/driver.h"
#include "run/hooks/registry.h"
#include "run/image/numbering.h"
#include "run/origin/origin.h"

/* ---- Arguments tell a kernel's launches apart: a core dump has them, and so has the history. ----
 */

typedef struct parameter {
  size_t offset, size;
} parameter;

struct gl_parameters {
  const parameter *at;
  size_t count;
};

const gl_parameters *gl_parameters_of(void *handle) {
  static gl_map known; /* under the registry's lock */
  GL_VECTOR(parameter) all = {0};
  parameter one;
  gl_cuFuncGetParamInfo *ask = GL_CU(FuncGetParamInfo);
  if (ask(handle, 0, &one.offset, &one.size))
    ask = GL_CU(KernelGetParamInfo);
  while (!ask(handle, all.count, &one.offset, &one.size) && gl_push(&all, one))
    ;
  GL_WITH_REGISTRY;
  gl_parameters *kept =
      all.count && !all.failed
          ? gl_map_put(&known, (gl_key){all.at, all.count * sizeof one}, sizeof *kept)
          : NULL;
  if (kept && !kept->at)
    *kept = (gl_parameters){gl_map_key(kept), all.count};
  gl_vector_free(&all);
  return kept;
}

void gl_keep_arguments(gl_launch *launch, const gl_parameters *parameters, void *const *arguments) {
  launch->parameters = arguments ? parameters : NULL;
  for (size_t i = 0; launch->parameters && i < parameters->count; i++)
    launch->arguments = gl_hash_bytes(launch->arguments, arguments[i], parameters->at[i].size);
}

/* False only if the launch surely had other arguments than these, as they lie on the GPU. */
static bool may_have_arguments(const gl_launch *launch, gl_bytes arguments) {
  uint64_t hash = 0;
  for (size_t i = 0; launch->parameters && i < launch->parameters->count; i++) {
    const parameter one = launch->parameters->at[i];
    if (!gl_bytes_hold(arguments, one.offset, one.size))
      return true;
    hash = gl_hash_bytes(hash, arguments.data + one.offset, one.size);
  }
  return hash == launch->arguments;
}

/* ---- So do checkpoints. One kernel may be launched from two lines with the same arguments. So
 * whenever a kernel's caller changes, the stream first writes a number to host memory. ---- */

enum { SLOTS = 1 << 14 };

static _Alignas(GL_LARGEST_PAGE) volatile uint32_t reached[SLOTS];
static atomic_uint last_checkpoint;

void gl_add_checkpoint(gl_launch *launch, CUstream stream) {
  /* Each context has its own legacy stream, and each thread its own of the other kind. */
  if (stream != CU_STREAM_PER_THREAD)
    launch->stream = stream == CU_STREAM_LEGACY ? (const void *)gl_current_context() : stream;
  const void *before =
      launch->kernel ? atomic_exchange(&launch->kernel->caller, launch->caller) : NULL;
  if (!before || before == launch->caller || !launch->stream)
    return;
  const uint32_t number = ++last_checkpoint;
  GL_VISIT(gl_current_context());
  CUdeviceptr slots = 0;
  /* The mapping goes with the context that has made it, and is then made again. */
  if ((!gl_cu.MemHostGetDevicePointer(&slots, (void *)reached, 0) ||
       !gl_map_host_memory((void *)reached, sizeof reached, &slots)) &&
      !GL_CU(StreamWriteValue32)(stream, slots + number % SLOTS * sizeof *reached, number, 0))
    launch->checkpoint = number;
}

/* Whether checkpoints show that this launch of the list had ended, or had not begun. */
static bool is_ruled_out(const gl_launch_list *list, const gl_launch *asked) {
  for (const gl_launch *one = list->at; asked->stream && one < list->at + list->count; one++)
    if (one->checkpoint && one->stream == asked->stream &&
        last_checkpoint - one->checkpoint < SLOTS &&
        (reached[one->checkpoint % SLOTS] == one->checkpoint) == (one > asked))
      return true;
  return false;
}

/* ---- The search ---- */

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
         may_have_arguments(launch, culprit->arguments);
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
    if ((!launch->graph && !may_be(launch, culprit)) || is_ruled_out(&all, launch))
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
