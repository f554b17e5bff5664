#include "dump/filter/selection.h"

#include "base/hash.h"
#include "file/decoder.h"
#include "file/parts.h"

/* Each has its session above its number, and they ascend. */
typedef GL_VECTOR(uint64_t) launches;

typedef struct kernel_key {
  uint64_t name;
  int32_t rank, device;
} kernel_key;

/* Without gpulog-run a kernel has no name, and the function that logs stands in for it. */
static kernel_key key_of(const gl_group *group) {
  const char *name = *gl_kernel_of(group) ? gl_kernel_of(group) : group->site->is.function;
  return (kernel_key){gl_hash_text(0, name), group->rank, group->device};
}

static void add_launch(gl_map *kernels, uint64_t count, uint64_t session, const gl_group *group) {
  const kernel_key key = key_of(group);
  const uint64_t launch = session << 32 | group->launch;
  launches *last = must_put(kernels, GL_KEY(key), sizeof *last);
  size_t place = last->count;
  while (place && last->at[place - 1] > launch)
    place--;
  if (place && last->at[place - 1] == launch)
    return;
  must_fit(gl_push(last, 0));
  memmove(last->at + place + 1, last->at + place, (last->count - 1 - place) * sizeof launch);
  last->at[place] = launch;
  if (last->count > count)
    memmove(last->at, last->at + 1, --last->count * sizeof launch);
}

/* The second pass reports whatever is wrong with the file. */
void find_last_launches(gl_map *kernels, uint64_t count, const char *path) {
  gl_catalog catalog = GL_CATALOG_INIT;
  gl_decoder *decoder = must_have(gl_decoder_create(&catalog));
  gl_scanner scanner;
  gl_parts parts;
  gl_chunk chunk;
  gpulog_status status = gl_scanner_open(&scanner, path);
  gl_parts_open(&parts, &scanner, path);
  for (uint32_t session = 0; !status || status == GPULOG_ERROR_DAMAGED;) {
    gl_batch batch = {0};
    if ((status = gl_parts_next(&parts, &scanner, &chunk)))
      continue;
    session += chunk.header.kind == GL_CHUNK_START && !parts.continues;
    if (chunk.header.kind == GL_CHUNK_RECORDS)
      gl_decode_groups(decoder, &chunk, &batch);
    for (const gl_group *group = batch.groups; batch.count--; group++)
      if (!is_notice(group) && group->device != GPULOG_HOST)
        add_launch(kernels, count, session, group);
  }
  gl_parts_close(&parts, &scanner);
  gl_decoder_destroy(decoder);
  gl_site_table_free(&catalog.table);
}

bool select_last_launches(const gl_map *kernels, uint32_t session, gl_batch batch) {
  bool any = false;
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    const kernel_key key = key_of(group);
    const launches *last = gl_map_find(kernels, GL_KEY(key));
    const uint64_t launch = (uint64_t)session << 32 | group->launch;
    /* A log that is still growing may have later launches than the first pass saw. */
    if (!is_notice(group) && (!last || launch < last->at[0] || launch > last->at[last->count - 1]))
      group->selected = 0;
    any |= group->selected != 0;
  }
  return any;
}
