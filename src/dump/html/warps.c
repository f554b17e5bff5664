#include "dump/html/warps.h"

#include "dump/html/json.h"

#include <search.h>
#include <stdlib.h>

enum { LAUNCHES = 4, MOST_BYTES = 32 << 20, MOST_CELLS = 1 << 14, MOST_PLACES = 64, SAMPLES = 300 };

/* It counts only if `launch` is its table's. */
typedef struct warp {
  const gl_site *site;
  uint32_t launch;
} warp;

typedef struct launch {
  gl_group first; /* without its words */
  gl_buffer warps;
  bool partial; /* there was no room for some warps */
} launch;

typedef struct gpu {
  int32_t rank, device;
  bool frozen;
  uint32_t newest;
  launch launches[LAUNCHES]; /* by their numbers */
} gpu;

/* The warps that last logged at one site. Place 0 is for those with no record. */
typedef struct places {
  const gl_site *sites[MOST_PLACES];
  uint64_t counts[MOST_PLACES];
  size_t count;
} places;

static int compare_gpus(const void *first, const void *second) {
  const gpu *a = first;
  const gpu *b = second;
  return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->device, b->device);
}

static gpu *gpu_for(warps *all, const gl_group *group) {
  if (all->latest && all->latest->rank == group->rank && all->latest->device == group->device)
    return all->latest;
  gpu key;
  key.rank = group->rank;
  key.device = group->device;
  gpu **known = tfind(&key, &all->tree, compare_gpus);
  if (known || all->bytes > MOST_BYTES)
    return all->latest = known ? *known : NULL;
  all->latest = allocate(sizeof key);
  *all->latest = (gpu){.rank = group->rank, .device = group->device};
  all->bytes += sizeof key;
  must_have(tsearch(all->latest, &all->tree, compare_gpus));
  gl_buffer_append(&all->gpus, &all->latest, sizeof(gpu *));
  return all->latest;
}

static uint64_t warps_in_block(const gl_group *group) {
  return ((uint64_t)group->block_size[0] * group->block_size[1] * group->block_size[2] + 31) / 32;
}

static uint64_t index_of(const gl_group *group) {
  return GL_MIN(gl_linear_block(group), MOST_BYTES) * GL_MIN(warps_in_block(group), MOST_BYTES) +
         group->warp;
}

void warps_add(warps *all, const gl_group *group) {
  gpu *own = group->device == GPULOG_HOST ? NULL : gpu_for(all, group);
  if (!own || own->frozen)
    return;
  launch *table = &own->launches[group->launch % LAUNCHES];
  if (!table->first.site || table->first.launch != group->launch) {
    table->first = *group;
    table->partial = false;
    own->newest = group->launch;
  }
  uint64_t end = (index_of(group) + 1) * sizeof(warp);
  if (end > table->warps.size) {
    size_t more = end - table->warps.size;
    if (all->bytes + more > MOST_BYTES) {
      table->partial = true;
      return;
    }
    memset(must_have(gl_buffer_reserve(&table->warps, more)), 0, more);
    table->warps.size += more;
    all->bytes += more;
  }
  ((warp *)table->warps.data)[index_of(group)] = (warp){group->site, group->launch};
}

void warps_freeze(warps *all, int32_t rank) {
  gpu **gpus = (gpu **)must_hold(&all->gpus);
  for (size_t i = 0; i < all->gpus.size / sizeof(gpu *); i++)
    gpus[i]->frozen |= gpus[i]->rank == rank;
}

static const gl_site *site_at(const launch *table, uint64_t index) {
  if (index >= table->warps.size / sizeof(warp))
    return NULL;
  const warp *one = (const warp *)table->warps.data + index;
  return one->launch == table->first.launch ? one->site : NULL;
}

/* The last place takes all sites that come too late for one of their own. */
static size_t place_of(places *found, const gl_site *site) {
  size_t i = 0;
  while (i < found->count && found->sites[i] != site)
    i++;
  if (i == found->count && i < MOST_PLACES)
    found->sites[found->count++] = site;
  return GL_MIN(i, MOST_PLACES - 1);
}

/* A cell is one warp of `joined` neighbouring blocks, and shows the rarest of their places. */
static void write_cells(gl_buffer *out, const launch *table, places *found, uint64_t blocks,
                        uint64_t joined) {
  uint64_t width = warps_in_block(&table->first);
  append_text(out, ",\"cells\":[");
  for (uint64_t first = 0; first < blocks; first += joined) {
    for (uint64_t column = 0; column < width; column++) {
      size_t rarest = place_of(found, site_at(table, first * width + column));
      for (uint64_t block = first + 1; block < GL_MIN(first + joined, blocks); block++) {
        size_t place = place_of(found, site_at(table, block * width + column));
        rarest = found->counts[place] < found->counts[rarest] ? place : rarest;
      }
      append_integer(out, json_comma(out), (int64_t)rarest);
    }
  }
  append_text(out, "]");
}

/* Warps' last records, with a share for each place. */
static void write_samples(gl_buffer *out, const launch *table, places *found, const history *past,
                          size_t end) {
  size_t count = table->warps.size / sizeof(warp);
  bool *seen = allocate(count);
  size_t taken[MOST_PLACES] = {0};
  append_text(out, ",\"samples\":[");
  for (size_t i = past->count; i-- && out->size < end;) {
    const gl_group *group = history_at(past, i);
    uint64_t index = index_of(group);
    if (!same_launch(group, &table->first) || site_at(table, index) != group->site || seen[index])
      continue;
    seen[index] = true;
    if (taken[place_of(found, group->site)]++ < SAMPLES)
      json_sample(out, json_comma(out), group, (uint32_t)__builtin_ctz(group->selected));
  }
  append_text(out, "]");
  free(seen);
}

static void write_launch(gl_buffer *out, const launch *table, const history *past, size_t room) {
  const uint32_t *grid = table->first.grid_size;
  size_t end = out->size + room;
  uint64_t width = warps_in_block(&table->first);
  uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
  uint64_t most = (table->partial ? table->warps.size : MOST_BYTES) / sizeof(warp) / width;
  bool partial = table->partial || blocks > most;
  blocks = GL_MIN(blocks, most);
  places found = {.count = 1};
  for (uint64_t i = 0; i < blocks * width; i++)
    found.counts[place_of(&found, site_at(table, i))]++;
  uint64_t joined = 1;
  while (joined < blocks && blocks / joined * width > GL_MIN(MOST_CELLS, room / 6))
    joined *= 2;
  append_text(out, json_comma(out));
  json_launch(out, "{", &table->first);
  json_integer(out, ",\"blocks\":", (int64_t)blocks);
  json_integer(out, ",\"joined\":", (int64_t)joined);
  append_integer(out, ",\"partial\":", partial);
  append_text(out, ",\"places\":[");
  for (size_t i = 0; i < found.count; i++) {
    append_integer(out, i ? ",[" : "[", found.sites[i] ? (int64_t)found.sites[i]->index : -1);
    json_integer(out, ",", (int64_t)found.counts[i]);
    append_text(out, "]");
  }
  append_text(out, "]");
  write_cells(out, table, &found, blocks, joined);
  write_samples(out, table, &found, past, end);
  append_text(out, "}");
}

/* Each GPU's newest launch comes before any older one. */
void warps_write(warps *all, recent *kept, gl_buffer *out, size_t room) {
  gpu **gpus = (gpu **)must_hold(&all->gpus);
  size_t count = all->gpus.size / sizeof(gpu *);
  size_t end = out->size + room;
  history past = recent_history(kept);
  for (uint32_t age = 0; age < LAUNCHES; age++) {
    for (size_t i = 0; i < GL_MIN(count, 64) && out->size < end; i++) {
      const launch *table = &gpus[i]->launches[(gpus[i]->newest - age) % LAUNCHES];
      if (table->first.site && warps_in_block(&table->first) <= 32)
        write_launch(out, table, &past, (end - out->size) / (GL_MIN(count, 64) - i + 1));
    }
  }
}

static void free_gpu(void *one) {
  for (size_t i = 0; i < LAUNCHES; i++)
    gl_buffer_free(&((gpu *)one)->launches[i].warps);
  free(one);
}

void warps_free(warps *all) {
  tdestroy(all->tree, free_gpu);
  gl_buffer_free(&all->gpus);
}
