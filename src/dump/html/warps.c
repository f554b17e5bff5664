#include "dump/html/parts.h"

#include "dump/html/json.h"

enum { LAUNCHES = 4, MOST_BYTES = 32 << 20, MOST_CELLS = 1 << 14, MOST_PLACES = 64, SAMPLES = 300 };

/* It counts only if `launch` is its table's. */
typedef struct warp {
  uint32_t site; /* its index plus one, or 0 */
  uint32_t launch;
  int64_t time_ns;
} warp;

typedef struct launch {
  gl_group first; /* without its words */
  GL_VECTOR(warp) warps;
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
  uint32_t sites[MOST_PLACES];
  uint64_t counts[MOST_PLACES];
  size_t count;
} places;

static gpu *gpu_for(warps *all, const gl_group *group) {
  if (all->latest && all->latest->rank == group->rank && all->latest->device == group->device)
    return all->latest;
  const int32_t key[] = {group->rank, group->device};
  all->latest = gl_map_find(&all->gpus, GL_KEY(key));
  if (!all->latest && all->bytes <= MOST_BYTES) {
    all->latest = must_put(&all->gpus, GL_KEY(key), sizeof(gpu));
    all->latest->rank = group->rank;
    all->latest->device = group->device;
    all->bytes += sizeof(gpu);
  }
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
  uint64_t end = index_of(group) + 1;
  if (end > table->warps.count) {
    size_t more = (end - table->warps.count) * sizeof(warp);
    if (all->bytes + more > MOST_BYTES) {
      table->partial = true;
      return;
    }
    must_fit(gl_extend(&table->warps, end));
    all->bytes += more;
  }
  warp *last = &table->warps.at[index_of(group)];
  if (!gl_is_late_span(group, last->time_ns) || last->launch != group->launch)
    *last = (warp){group->site->index + 1, group->launch, group->time_ns};
}

void warps_freeze(warps *all, int32_t rank) {
  GL_EACH_VALUE (gpu, one, &all->gpus)
    one->frozen |= one->rank == rank;
}

static uint32_t site_at(const launch *table, uint64_t index) {
  if (index >= table->warps.count)
    return 0;
  const warp *one = &table->warps.at[index];
  return one->launch == table->first.launch ? one->site : 0;
}

/* The last place takes all sites that come too late for one of their own. */
static size_t place_of(places *found, uint32_t site) {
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
  size_t count = table->warps.count;
  bool *seen = allocate(count);
  size_t taken[MOST_PLACES] = {0};
  append_text(out, ",\"samples\":[");
  for (size_t i = past->count; i-- && out->size < end;) {
    const gl_group *group = history_at(past, i);
    const uint64_t index = index_of(group);
    const uint32_t site = group->site->index + 1;
    if (!same_launch(group, &table->first) || site_at(table, index) != site || seen[index])
      continue;
    seen[index] = true;
    if (taken[place_of(found, site)]++ < SAMPLES)
      json_sample(out, json_comma(out), group, (uint32_t)__builtin_ctz(group->lanes));
  }
  append_text(out, "]");
  free(seen);
}

static void write_launch(gl_buffer *out, const launch *table, const history *past, size_t room) {
  const uint32_t *grid = table->first.grid_size;
  size_t end = out->size + room;
  uint64_t width = warps_in_block(&table->first);
  uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
  uint64_t most = (table->partial ? table->warps.count : MOST_BYTES / sizeof(warp)) / width;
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
    append_integer(out, i ? ",[" : "[", found.sites[i] - 1LL);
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
  size_t end = out->size + room;
  history past = recent_history(kept);
  for (uint32_t age = 0; age < LAUNCHES; age++) {
    const gpu *one = NULL;
    for (size_t left = GL_MIN(all->gpus.count, 64); left && out->size < end; left--) {
      one = gl_map_next(&all->gpus, one);
      const launch *table = &one->launches[(one->newest - age) % LAUNCHES];
      if (table->first.site && warps_in_block(&table->first) <= 32)
        write_launch(out, table, &past, (end - out->size) / (left + 1));
    }
  }
}
