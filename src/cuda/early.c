#include "cuda/early.h"

#include "cuda/driver.h"
#include "cuda/errors.h"
#include "cuda/loads.h"
#include "cuda/wait.h"
#include "ring/early.h"
#include "ring/packet.h"
#include "settings/rules.h"

#include <stdlib.h>

/* The end of a gl_early. */
typedef struct progress {
  gl_early_counts counts, taken;
} progress;

static int read_progress(const gl_device *device, CUdeviceptr early, progress *out) {
  return gl_device_read(device, out, early + offsetof(gl_early, counts), sizeof *out);
}

static bool has_news(const progress *known) {
  return memcmp(&known->counts, &known->taken, sizeof known->counts) != 0;
}

typedef struct reading {
  gl_gpu *gpu;
  const gl_filters *filters;
  gl_map sites; /* a gl_known_cell by the address of its description */
  gl_entries entries;
  uint64_t latest_ns, too_old, lost;
  int error;
} reading;

/* It has no site if the description is damaged. */
static struct gl_known_cell site_at(reading *work, CUdeviceptr address) {
  struct gl_known_cell *known = gl_map_put(&work->sites, GL_KEY(address), sizeof *known);
  if (known && known->site)
    return *known;
  const gl_device *device = gl_gpu_device(work->gpu);
  char *bytes = known ? calloc(1, GL_MAX_DESCRIPTION) : NULL;
  gl_description description;
  work->error = bytes ? gl_device_read(device, bytes, address, GL_UNIT) : CUDA_ERROR_OUT_OF_MEMORY;
  if (!work->error)
    work->error = gl_device_read(device, bytes, address, gl_description_size(bytes));
  if (!work->error && gl_description_read(bytes, &description))
    *known = (struct gl_known_cell){
        gl_description_site(&gl_gpu_ring(work->gpu)->early.sites, &description), description.style};
  free(bytes);
  return known ? *known : (struct gl_known_cell){0};
}

/* The entry gets words of its own, for the selected records alone. False if memory ran out. */
static bool add_entry(reading *work, gl_group group, gl_style style) {
  gl_buffer words = {0};
  gl_group_keep_selected(&group, &words);
  /* A warp reads the clock only after it has its position, which gives the true order. */
  work->latest_ns = GL_MAX(work->latest_ns, (uint64_t)group.time_ns);
  const gl_entry entry = {group, work->latest_ns, .style = (uint8_t)style};
  if (!words.failed && gl_push(&work->entries, entry))
    return true;
  gl_buffer_free(&words);
  return false;
}

static void take_packet(reading *work, CUdeviceptr description, const uint32_t *packet) {
  const struct gl_known_cell known = site_at(work, description);
  gl_group group = {.site = known.site, .device = gl_gpu_device(work->gpu)->ordinal};
  gl_packet_read(packet, &group);
  if (!group.site || gl_group_measure(&group) != group.word_count) {
    work->lost += gl_count_lanes(group.lanes);
    return;
  }
  group.selected = gl_wanted_lanes(work->filters, &group);
  if (gl_gpu_rough_wall_time(work->gpu, group.time_ns) < work->filters->since_ns)
    work->too_old += gl_count_lanes(group.selected);
  else if (group.selected && !add_entry(work, group, known.style))
    work->error = CUDA_ERROR_OUT_OF_MEMORY;
}

/* Returns the unit of the first packet that is not finished, or else `end`. */
static uint64_t take_packets(reading *work, CUdeviceptr early, uint64_t unit, uint64_t end) {
  gl_unit *units = malloc(GL_EARLY_BYTES);
  work->error = units ? gl_device_read(gl_gpu_device(work->gpu), units, early, GL_EARLY_BYTES)
                      : CUDA_ERROR_OUT_OF_MEMORY;
  while (!work->error && unit < end) {
    CUdeviceptr description = 0;
    memcpy(&description, &units[unit], sizeof description);
    const uint32_t *packet = (const uint32_t *)&units[unit + 1];
    const size_t left = (end - unit - 1) * GL_UNIT;
    const size_t size = gl_packet_find(packet, left, (unit + 1) * GL_UNIT);
    if (!description || !size || size > left)
      break;
    take_packet(work, description, packet);
    unit += 1 + size / GL_UNIT;
  }
  free(units);
  return unit;
}

int gl_take_early(gl_gpu *gpu, CUdeviceptr early, const gl_filters *filters, uint64_t *too_old) {
  progress known;
  reading work = {gpu, filters, .error = read_progress(gl_gpu_device(gpu), early, &known)};
  if (work.error || !has_news(&known))
    return work.error;
  gl_early_counts *now = &known.counts;
  now->units =
      take_packets(&work, early, known.taken.units, GL_MIN(now->units, GL_EARLY_BYTES / GL_UNIT));
  /* Counts have no time, and go by the records that filled the buffer. */
  for (unsigned level = filters->level; level < GPULOG_LEVEL_OFF; level++)
    *(work.too_old ? &work.too_old : &work.lost) += now->lost[level] - known.taken.lost[level];
  const uint64_t skipped =
      work.too_old || filters->level > GPULOG_LEVEL_WARN ? 0 : now->skipped - known.taken.skipped;
  if (!work.error)
    work.error =
        gl_device_write(gl_gpu_device(gpu), early + offsetof(gl_early, taken), now, sizeof *now);
  if (!work.error &&
      !gl_ring_add_early(gl_gpu_ring(gpu), work.entries.at, work.entries.count, work.lost, skipped))
    work.error = CUDA_ERROR_OUT_OF_MEMORY;
  for (size_t i = 0; work.error && i < work.entries.count; i++)
    free((void *)work.entries.at[i].group.words);
  *too_old += work.error ? 0 : work.too_old;
  gl_vector_free(&work.entries);
  gl_map_free(&work.sites);
  return work.error;
}

int gl_clear_early(const gl_device *device, CUdeviceptr early) {
  progress known;
  const int error = read_progress(device, early, &known);
  return error || memcmp(&known, &(progress){0}, sizeof known) == 0
             ? error
             : gl_device_clear(device, early, sizeof(gl_early));
}

/* ---- With no ring ---- */

typedef struct search {
  gl_device device;
  bool found;
  int error;
} search;

/* Code that cannot be loaded or read has not run. */
static void note_error(search *work, int error) {
  work->error = gl_is_fatal(error) ? error : work->error;
}

static void search_code(gl_variables code, void *context) {
  search *work = context;
  progress known = {0};
  note_error(work, read_progress(&work->device, code.early, &known));
  work->found |= has_news(&known);
}

static void search_file(const gpulog_private_module *module, uint64_t number, void *context) {
  (void)number;
  search *work = context;
  if (work->found || work->error || module->layout_version != GL_LAYOUT_VERSION)
    return;
  gl_variables found;
  const int error = gl_module_locate(module, work->device.context, &found);
  note_error(work, error);
  if (!error && found.early)
    search_code(found, work);
}

static void search_context(search *work, int ordinal, CUcontext context, int64_t limit_ns) {
  if (work->found || work->error ||
      (limit_ns && (work->error = gl_wait_for_context(context, limit_ns))))
    return;
  if (!(work->error = gl_device_open(&work->device, ordinal, context))) {
    gl_modules_each(0, UINT64_MAX, search_file, work);
    note_error(work, gl_loads_each(&work->device, 0, search_code, work));
  }
  gl_device_close(&work->device);
}

bool gl_has_early_records(int ordinal, int64_t limit_ns, int *error) {
  search work = {0};
  CUcontext primary = gl_retain_if_active(ordinal);
  CUcontext current = gl_current_context();
  if (primary) {
    search_context(&work, ordinal, primary, limit_ns);
    gl_cu.DevicePrimaryCtxRelease(ordinal);
  }
  CUdevice device = 0;
  if (current && current != primary && !gl_cu.CtxGetDevice(&device) && device == ordinal)
    search_context(&work, ordinal, current, limit_ns);
  *error = work.error;
  return work.found;
}
