#include "record/last.h"

#include "base/hash.h"
#include "base/vector.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  MAX_LAUNCHES = 1 << 16,
  /* With the launches, and the copy made while a table grows or is sorted, about 120 MiB. */
  MAX_TABLE_BYTES = 68 << 20,
  MAX_NAMED_WARPS = 4,
  MAX_SHOWN_FORMAT = 100
};

typedef struct warp_entry {
  const gl_site *site; /* NULL in an empty slot */
  uint32_t block[3];
  uint32_t warp;
  int64_t time_ns;
} warp_entry;

typedef struct launch_entry {
  int32_t rank, device;
  uint32_t number;
  const char *kernel;
  const gl_labels *labels; /* of its latest group, as are the marks */
  int64_t marks[GPULOG_MAX_MARKS];
  bool flat_grid;
  uint64_t launched_warps; /* 0 if not known */
  warp_entry *slots; /* a hash table: a gl_map would hold a third as many warps in the same bytes */
  size_t slot_count, warp_count;
} launch_entry;

struct gl_last {
  gl_map launches; /* the one that logged last is the newest */
  size_t table_bytes;
  bool lost_records, left_out;
};

gl_last *gl_last_create(void) {
  return calloc(1, sizeof(gl_last));
}

static void forget_oldest(gl_last *last) {
  launch_entry *launch = gl_map_next(&last->launches, NULL);
  last->table_bytes -= launch->slot_count * sizeof(warp_entry);
  last->left_out = true;
  free(launch->slots);
  gl_map_remove(&last->launches, launch);
}

void gl_last_destroy(gl_last *last) {
  if (!last)
    return;
  GL_EACH_VALUE (launch_entry, launch, &last->launches)
    free(launch->slots);
  gl_map_free(&last->launches);
  free(last);
}

static uint64_t launched_warps(const gl_group *group) {
  const uint16_t *threads = group->block_size;
  uint64_t warps = ((uint64_t)threads[0] * threads[1] * threads[2] + 31) / 32;
  for (int axis = 0; axis < 3; axis++)
    if (__builtin_mul_overflow(warps, group->grid_size[axis], &warps))
      return 0;
  return warps;
}

/* Finds or makes the group's launch, and makes it the newest. */
static launch_entry *touch_launch(gl_last *last, const gl_group *group) {
  const uint32_t key[] = {(uint32_t)group->rank, (uint32_t)group->device, group->launch};
  /* Most groups are of the same launch as the one before. */
  launch_entry *launch = gl_map_previous(&last->launches, NULL);
  if (!launch || memcmp(gl_map_key(launch), key, sizeof key) != 0)
    launch = gl_map_put(&last->launches, GL_KEY(key), sizeof *launch);
  if (!launch)
    return NULL;
  if (launch->kernel) {
    gl_map_renew(&last->launches, launch);
    if (!*launch->kernel)
      launch->kernel = gl_kernel_of(group);
  } else {
    *launch = (launch_entry){.rank = group->rank,
                             .device = group->device,
                             .number = group->launch,
                             .kernel = gl_kernel_of(group),
                             .flat_grid = group->grid_size[1] <= 1 && group->grid_size[2] <= 1,
                             .launched_warps = launched_warps(group)};
    if (last->launches.count > MAX_LAUNCHES)
      forget_oldest(last);
  }
  launch->labels = group->labels;
  memcpy(launch->marks, group->marks, sizeof launch->marks);
  return launch;
}

static warp_entry *find_slot(warp_entry *slots, size_t slot_count, const warp_entry *warp) {
  uint64_t hash = gl_hash_word(0, (uint64_t)warp->block[1] << 32 | warp->block[0]);
  hash = gl_hash_word(hash, (uint64_t)warp->block[2] << 32 | warp->warp);
  for (;; hash++) {
    warp_entry *slot = &slots[hash & (slot_count - 1)];
    if (!slot->site ||
        (slot->warp == warp->warp && memcmp(slot->block, warp->block, sizeof slot->block) == 0))
      return slot;
  }
}

/* Doubles the newest launch's table, at the cost of the oldest launches if it must. */
static bool grow(gl_last *last, launch_entry *launch) {
  size_t slot_count = launch->slot_count ? launch->slot_count * 2 : 8;
  if (slot_count * sizeof(warp_entry) > MAX_TABLE_BYTES)
    return false;
  size_t added = (slot_count - launch->slot_count) * sizeof(warp_entry);
  while (last->table_bytes + added > MAX_TABLE_BYTES)
    forget_oldest(last);
  warp_entry *slots = calloc(slot_count, sizeof *slots);
  if (!slots)
    return false;
  for (size_t i = 0; i < launch->slot_count; i++)
    if (launch->slots[i].site)
      *find_slot(slots, slot_count, &launch->slots[i]) = launch->slots[i];
  free(launch->slots);
  launch->slots = slots;
  launch->slot_count = slot_count;
  last->table_bytes += added;
  return true;
}

static bool remember(gl_last *last, launch_entry *launch, const gl_group *group) {
  const warp_entry *warp = &(warp_entry){group->site,
                                         {group->block[0], group->block[1], group->block[2]},
                                         group->warp,
                                         group->time_ns};
  warp_entry *slot = launch->slot_count ? find_slot(launch->slots, launch->slot_count, warp) : NULL;
  if (!slot || !slot->site) {
    if (!slot || launch->warp_count * 4 >= launch->slot_count * 3) {
      if (!grow(last, launch))
        return false;
      slot = find_slot(launch->slots, launch->slot_count, warp);
    }
    launch->warp_count++;
  }
  if (!slot->site || !gl_is_late_span(group, slot->time_ns))
    *slot = *warp;
  return true;
}

void gl_last_add(gl_last *last, const gl_group *group) {
  gpulog_kind kind = group->site->is.kind;
  last->lost_records |= kind == GPULOG_KIND_LOSS;
  bool from_warp =
      kind == GPULOG_KIND_MESSAGE || kind == GPULOG_KIND_PRINT || kind == GPULOG_KIND_SPAN;
  if (!from_warp || group->device == GPULOG_HOST || !group->selected)
    return;
  launch_entry *launch = touch_launch(last, group);
  if (!launch || !remember(last, launch, group))
    last->left_out = true;
}

void gl_last_mark_incomplete(gl_last *last) {
  last->lost_records = true;
}

/* The warps that last logged at one line. A template gives a line several sites, and a call with no
 * file is known only by its format. */
typedef struct place {
  const warp_entry *const *warps;
  size_t count;
} place;

static int compare_lines(const gl_site *a, const gl_site *b) {
  int order = a == b ? 0 : strcmp(a->is.file, b->is.file);
  if (!order && a != b && !*a->is.file)
    order = strcmp(a->is.format, b->is.format);
  return order ? order : GL_ORDER(a->is.line, b->is.line);
}

static int compare_warps(const void *left, const void *right) {
  const warp_entry *a = *(const warp_entry *const *)left;
  const warp_entry *b = *(const warp_entry *const *)right;
  int order = compare_lines(a->site, b->site);
  for (int axis = 2; !order && axis >= 0; axis--)
    order = GL_ORDER(a->block[axis], b->block[axis]);
  return order ? order : GL_ORDER(a->warp, b->warp);
}

static int compare_places(const void *left, const void *right) {
  const place *a = left;
  const place *b = right;
  return a->count != b->count ? GL_ORDER(a->count, b->count) : GL_ORDER(a->warps, b->warps);
}

static void append_count(gl_buffer *out, uint64_t count) {
  if (count >= 1000)
    append_count(out, count / 1000);
  gl_buffer_printf(out, count >= 1000 ? ",%03" PRIu64 : "%" PRIu64, count % 1000);
}

static void report_format(gl_buffer *out, const char *format) {
  gl_buffer_printf(out, " at \"");
  size_t size = strnlen(format, MAX_SHOWN_FORMAT);
  for (size_t i = 0; i < size; i++)
    gl_buffer_printf(out, format[i] == '\n' ? "\\n" : "%c", format[i]);
  gl_buffer_printf(out, "%s\"\n", format[size] ? "..." : "");
}

static void report_place(gl_buffer *out, const launch_entry *launch, place at) {
  gl_buffer_printf(out, "  ");
  append_count(out, at.count);
  gl_buffer_printf(out, at.count == 1 ? " warp" : " warps");
  for (size_t i = 0; at.count <= MAX_NAMED_WARPS && i < at.count; i++) {
    const warp_entry *warp = at.warps[i];
    gl_buffer_printf(out, "%sblock %" PRIu32, i ? "; " : " (", warp->block[0]);
    if (!launch->flat_grid)
      gl_buffer_printf(out, ":%" PRIu32 ":%" PRIu32, warp->block[1], warp->block[2]);
    gl_buffer_printf(out, ", warp %" PRIu32 "%s", warp->warp, i + 1 == at.count ? ")" : "");
  }
  const gl_site *site = at.warps[0]->site;
  if (*site->base_name)
    gl_buffer_printf(out, " at %s:%" PRIu32 "\n", site->base_name, site->is.line);
  else
    report_format(out, site->is.format);
}

static void report_places(gl_buffer *out, const launch_entry *launch, const warp_entry **warps) {
  size_t count = 0;
  for (size_t i = 0; i < launch->slot_count; i++)
    if (launch->slots[i].site)
      warps[count++] = &launch->slots[i];
  qsort(warps, count, sizeof(warp_entry *), compare_warps);
  GL_VECTOR(place) places = {0};
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && compare_lines(warps[first]->site, warps[end]->site) == 0)
      end++;
    out->failed |= !gl_push(&places, (place){warps + first, end - first});
  }
  gl_sort(&places, compare_places);
  GL_EACH (one, &places)
    report_place(out, launch, *one);
  gl_vector_free(&places);
}

static void report_launch(gl_buffer *out, const launch_entry *launch) {
  gl_buffer_printf(out, "rank %" PRId32 ", device %" PRId32 ", launch %" PRIu32, launch->rank,
                   launch->device, launch->number);
  if (*launch->kernel)
    gl_buffer_printf(out, " of %s", launch->kernel);
  for (uint32_t i = 0; launch->labels && i < launch->labels->mark_count; i++)
    gl_buffer_printf(out, ", %s=%" PRId64, launch->labels->mark_names[i], launch->marks[i]);
  if (launch->warp_count < launch->launched_warps) {
    gl_buffer_printf(out, " (no record from ");
    append_count(out, launch->launched_warps - launch->warp_count);
    gl_buffer_printf(out, " of its ");
    append_count(out, launch->launched_warps);
    gl_buffer_printf(out, " warps)");
  }
  gl_buffer_printf(out, ":\n");
  const warp_entry **warps = calloc(launch->warp_count + 1, sizeof(warp_entry *));
  if (warps)
    report_places(out, launch, warps);
  out->failed |= !warps;
  free(warps);
}

size_t gl_last_report(gl_last *last, size_t launch_limit, gl_buffer *out) {
  gl_buffer_printf(out, last->launches.count ? "Where each warp last logged:\n"
                                             : "There is no record from any warp.\n");
  size_t shown = 0;
  gl_map devices = {0}; /* each one's newest launch */
  for (const launch_entry *launch = NULL; (launch = gl_map_previous(&last->launches, launch));) {
    /* A device that is stuck logs nothing more, while the others may go on. */
    const int32_t key[] = {launch->rank, launch->device};
    const launch_entry **newest = gl_map_put(&devices, GL_KEY(key), sizeof(launch_entry *));
    if (newest && !*newest)
      *newest = launch;
    if (launch_limit && shown >= launch_limit && newest && *newest != launch)
      continue;
    report_launch(out, launch);
    shown++;
  }
  gl_map_free(&devices);
  size_t hidden = last->launches.count - shown;
  if (hidden) {
    append_count(out, hidden);
    gl_buffer_printf(out, " earlier %s not shown.\n", hidden == 1 ? "launch is" : "launches are");
  }
  if (last->launches.count)
    gl_buffer_printf(out, "This report cannot tell a finished warp from a stuck one.\n");
  if (last->lost_records)
    gl_buffer_printf(out, "It is incomplete: records were lost or have left the ring, so a warp "
                          "may have gone further.\n");
  if (last->left_out)
    gl_buffer_printf(out,
                     "It is incomplete: warps or early launches were left out to save memory.\n");
  return hidden;
}
