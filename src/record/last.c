#include "record/last.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
  MAX_LAUNCHES = 1 << 16,
  /* With the launches, and the copy made while a table grows or is sorted, under 100 MiB. */
  MAX_TABLE_BYTES = 56 << 20,
  MAX_NAMED_WARPS = 4,
  MAX_SHOWN_FORMAT = 100
};

typedef struct warp_entry {
  const gl_site *site; /* NULL in an empty slot */
  uint32_t block[3];
  uint32_t warp;
} warp_entry;

typedef struct launch_entry {
  TAILQ_ENTRY(launch_entry) by_age;
  LIST_ENTRY(launch_entry) in_bucket;
  int32_t rank, device;
  uint32_t number;
  const char *kernel;
  const gl_labels *labels; /* of its latest group, as are the marks */
  int64_t marks[GPULOG_MAX_MARKS];
  bool flat_grid;
  uint64_t launched_warps; /* 0 if not known */
  warp_entry *slots;
  size_t slot_count, warp_count;
} launch_entry;

struct gl_last {
  TAILQ_HEAD(launch_queue, launch_entry) launches; /* the one that logged last is last */
  LIST_HEAD(bucket, launch_entry) buckets[MAX_LAUNCHES];
  size_t launch_count, table_bytes;
  bool lost_records, left_out;
};

gl_last *gl_last_create(void) {
  gl_last *last = calloc(1, sizeof *last);
  if (last)
    TAILQ_INIT(&last->launches);
  return last;
}

static void forget_oldest(gl_last *last) {
  launch_entry *launch = TAILQ_FIRST(&last->launches);
  TAILQ_REMOVE(&last->launches, launch, by_age);
  LIST_REMOVE(launch, in_bucket);
  last->launch_count--;
  last->table_bytes -= launch->slot_count * sizeof(warp_entry);
  last->left_out = true;
  free(launch->slots);
  free(launch);
}

void gl_last_destroy(gl_last *last) {
  while (last && last->launch_count)
    forget_oldest(last);
  free(last);
}

static uint64_t mix(uint64_t hash, uint32_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 32;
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
  uint64_t hash = mix(mix(mix(0, group->launch), (uint32_t)group->rank), (uint32_t)group->device);
  struct bucket *bucket = &last->buckets[hash % MAX_LAUNCHES];
  launch_entry *launch = LIST_FIRST(bucket);
  while (launch && (launch->number != group->launch || launch->rank != group->rank ||
                    launch->device != group->device))
    launch = LIST_NEXT(launch, in_bucket);
  if (launch) {
    TAILQ_REMOVE(&last->launches, launch, by_age);
    if (!*launch->kernel)
      launch->kernel = gl_kernel_of(group);
  } else {
    launch = malloc(sizeof *launch);
    if (!launch)
      return NULL;
    *launch = (launch_entry){.rank = group->rank,
                             .device = group->device,
                             .number = group->launch,
                             .kernel = gl_kernel_of(group),
                             .flat_grid = group->grid_size[1] <= 1 && group->grid_size[2] <= 1,
                             .launched_warps = launched_warps(group)};
    LIST_INSERT_HEAD(bucket, launch, in_bucket);
    if (++last->launch_count > MAX_LAUNCHES)
      forget_oldest(last);
  }
  launch->labels = group->labels;
  memcpy(launch->marks, group->marks, sizeof launch->marks);
  TAILQ_INSERT_TAIL(&last->launches, launch, by_age);
  return launch;
}

static warp_entry *find_slot(warp_entry *slots, size_t slot_count, const warp_entry *warp) {
  uint64_t hash = mix(mix(mix(mix(0, warp->block[0]), warp->block[1]), warp->block[2]), warp->warp);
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

static bool remember(gl_last *last, launch_entry *launch, const warp_entry *warp) {
  warp_entry *slot = launch->slot_count ? find_slot(launch->slots, launch->slot_count, warp) : NULL;
  if (!slot || !slot->site) {
    if (!slot || launch->warp_count * 4 >= launch->slot_count * 3) {
      if (!grow(last, launch))
        return false;
      slot = find_slot(launch->slots, launch->slot_count, warp);
    }
    launch->warp_count++;
  }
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
  warp_entry warp = {group->site, {group->block[0], group->block[1], group->block[2]}, group->warp};
  launch_entry *launch = touch_launch(last, group);
  if (!launch || !remember(last, launch, &warp))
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

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_lines(const gl_site *a, const gl_site *b) {
  int order = a == b ? 0 : strcmp(a->is.file, b->is.file);
  if (!order && a != b && !*a->is.file)
    order = strcmp(a->is.format, b->is.format);
  return order ? order : ORDER(a->is.line, b->is.line);
}

static int compare_warps(const void *left, const void *right) {
  const warp_entry *a = *(const warp_entry *const *)left;
  const warp_entry *b = *(const warp_entry *const *)right;
  int order = compare_lines(a->site, b->site);
  for (int axis = 2; !order && axis >= 0; axis--)
    order = ORDER(a->block[axis], b->block[axis]);
  return order ? order : ORDER(a->warp, b->warp);
}

static int compare_places(const void *left, const void *right) {
  const place *a = left;
  const place *b = right;
  return a->count != b->count ? ORDER(a->count, b->count) : ORDER(a->warps, b->warps);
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
  gl_buffer list = {0};
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && compare_lines(warps[first]->site, warps[end]->site) == 0)
      end++;
    gl_buffer_append(&list, &(place){warps + first, end - first}, sizeof(place));
  }
  place *places = (place *)list.data;
  size_t place_count = list.size / sizeof(place);
  if (places)
    qsort(places, place_count, sizeof(place), compare_places);
  for (size_t i = 0; places && i < place_count; i++)
    report_place(out, launch, places[i]);
  out->failed |= list.failed;
  gl_buffer_free(&list);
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

static int compare_devices(const void *left, const void *right) {
  const launch_entry *a = left;
  const launch_entry *b = right;
  return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->device, b->device);
}

static void keep(void *launch) {
  (void)launch;
}

size_t gl_last_report(gl_last *last, size_t launch_limit, gl_buffer *out) {
  gl_buffer_printf(out, last->launch_count ? "Where each warp last logged:\n"
                                           : "There is no record from any warp.\n");
  size_t shown = 0;
  void *devices = NULL; /* a tree of each one's newest launch */
  for (const launch_entry *launch = TAILQ_LAST(&last->launches, launch_queue); launch;
       launch = TAILQ_PREV(launch, launch_queue, by_age)) {
    /* A device that is stuck logs nothing more, while the others may go on. */
    const launch_entry **newest = tsearch(launch, &devices, compare_devices);
    if (launch_limit && shown >= launch_limit && newest && *newest != launch)
      continue;
    report_launch(out, launch);
    shown++;
  }
  tdestroy(devices, keep);
  size_t hidden = last->launch_count - shown;
  if (hidden) {
    append_count(out, hidden);
    gl_buffer_printf(out, " earlier %s not shown.\n", hidden == 1 ? "launch is" : "launches are");
  }
  if (last->launch_count)
    gl_buffer_printf(out, "This report cannot tell a finished warp from a stuck one.\n");
  if (last->lost_records)
    gl_buffer_printf(out, "It is incomplete: records were lost or have left the ring, so a warp "
                          "may have gone further.\n");
  if (last->left_out)
    gl_buffer_printf(out,
                     "It is incomplete: warps or early launches were left out to save memory.\n");
  return hidden;
}
