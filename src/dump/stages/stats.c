#include "dump/common/console.h"
#include "dump/stages/stage.h"
#include "dump/stages/summary.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 100000, NAME_WIDTH = 16, NUMBER_WIDTH = 14 };

typedef struct site_stats {
  const gl_site *site; /* NULL if none of its records came */
  uint64_t records, lost, skipped;
  summary *arguments;
} site_stats;

typedef struct stats {
  stage base;
  gl_buffer sites; /* site_stats, by the sites' indices */
  size_t argument_count;
  bool uncounted_loss;
} stats;

static site_stats *stats_for(stats *state, const gl_site *site) {
  while (state->sites.size <= site->index * sizeof(site_stats) && !state->sites.failed)
    gl_buffer_append(&state->sites, &(site_stats){0}, sizeof(site_stats));
  site_stats *entry = (site_stats *)must_hold(&state->sites) + site->index;
  if (!entry->site) {
    if ((state->argument_count += site->is.argument_count) > MOST_ARGUMENTS)
      console_fail("--stats takes at most %d arguments over all sites; choose some with --site",
                   MOST_ARGUMENTS);
    entry->site = site;
    entry->arguments = allocate(site->is.argument_count * sizeof(summary));
  }
  return entry;
}

static bool is_column(const gl_group *group, uint32_t index) {
  uint8_t code = group->site->is.types[index];
  return group->selected == group->lanes && !gl_type_has_tail(code) && gl_scalar_words(code) == 1;
}

static void add_column(summary *numbers, const gl_group *group, uint32_t index) {
  uint8_t code = group->site->is.types[index];
  size_t count = gl_count_lanes(group->lanes);
  const uint32_t *words = group->words + group->site->first_column[index] * count;
  double column[32];
  for (size_t i = 0; i < count; i++) {
    float narrow;
    memcpy(&narrow, &words[i], sizeof narrow);
    column[i] = code == GPULOG_TYPE_FLOAT32 ? (double)narrow
                : code == GPULOG_TYPE_INT32 ? (double)(int32_t)words[i]
                                            : (double)words[i];
  }
  summary_add_column(numbers, column, count);
}

static void add_others(summary *summaries, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    for (uint32_t i = 0; i < site->argument_count; i++) {
      if (site->types[i] == GPULOG_TYPE_STRING || is_column(group, i))
        continue;
      for (uint32_t j = 0; j < element_count(&arguments[i]); j++) {
        gpulog_argument element = element_at(&arguments[i], j);
        summary_add(&summaries[i], number_of(&element));
      }
    }
  }
}

static bool put(stage *self, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  if (site->kind == GPULOG_KIND_REPORT)
    return true;
  site_stats *entry = stats_for((stats *)self, group->site);
  if (is_notice(group)) {
    ((stats *)self)->uncounted_loss |= !counted_records(group);
    *(site->kind == GPULOG_KIND_LOSS ? &entry->lost : &entry->skipped) += counted_records(group);
    return true;
  }
  entry->records += gl_count_lanes(group->selected);
  bool others = false;
  for (uint32_t i = 0; i < site->argument_count; i++) {
    if (is_column(group, i))
      add_column(&entry->arguments[i], group, i);
    else
      others |= site->types[i] != GPULOG_TYPE_STRING;
  }
  if (others)
    add_others(entry->arguments, group);
  return true;
}

/* Pads the cell that began at `start`, on the left for a number, and ends it. */
static void close_cell(gl_buffer *out, size_t start, size_t width, bool number) {
  size_t size = out->size - start;
  gl_buffer_printf(out, "%*s", (int)(width - GL_MIN(width, size)), "");
  if (number && size < width) {
    memmove(must_hold(out) + start + width - size, out->data + start, size);
    memset(out->data + start, ' ', width - size);
  }
  append_text(out, " ");
}

static void append_type(gl_buffer *out, uint8_t code) {
  static const char *const names[] = {"",      "int32",  "uint32",  "int64", "uint64",
                                      "float", "double", "pointer", "string"};
  size_t start = out->size;
  append_text(out, names[gl_type_scalar(code)]);
  if (gl_type_width(code))
    gl_buffer_printf(out, "x%u", gl_type_width(code));
  append_text(out, code & GL_TYPE_ARRAY ? "[]" : "");
  close_cell(out, start, 10, false);
}

static void append_extreme(gl_buffer *out, gpulog_type type, long double number) {
  size_t start = out->size;
  if (is_float(type))
    gl_buffer_printf(out, "%.7Lg", number);
  else
    append_number(out, type, number);
  close_cell(out, start, NUMBER_WIDTH, true);
}

static void append_argument(gl_buffer *out, const site_stats *entry, uint32_t index) {
  const summary *numbers = &entry->arguments[index];
  uint8_t code = entry->site->is.types[index];
  gpulog_type type = gl_type_scalar(code);
  append_text(out, "  ");
  size_t start = out->size;
  append_argument_name(out, entry->site, index);
  close_cell(out, start, NAME_WIDTH, false);
  append_type(out, code);
  if (numbers->finite) {
    append_extreme(out, type, numbers->minimum);
    append_extreme(out, type == GPULOG_TYPE_POINTER ? type : GPULOG_TYPE_FLOAT64,
                   GL_MIN(numbers->sum / (long double)numbers->finite, numbers->maximum));
    append_extreme(out, type, numbers->maximum);
  } else {
    gl_buffer_printf(out, "%*s %*s %*s ", NUMBER_WIDTH, "-", NUMBER_WIDTH, "-", NUMBER_WIDTH, "-");
  }
  gl_buffer_printf(out, "%8" PRIu64 " %8" PRIu64, numbers->nans, numbers->infinities);
  if (numbers->finite) {
    append_text(out, "  ");
    summary_append_histogram(numbers, out);
  }
  append_text(out, "\n");
}

static void append_counts(gl_buffer *out, const site_stats *entry) {
  gl_buffer_printf(out, "%" PRIu64 " record%s, %" PRIu64 " lost", entry->records,
                   gl_plural(entry->records), entry->lost);
  if (entry->skipped)
    gl_buffer_printf(out, ", %" PRIu64 " skipped", entry->skipped);
  append_text(out, "\n");
}

static void append_site(gl_buffer *out, const site_stats *entry) {
  const gl_site_definition *site = &entry->site->is;
  if (*site->file)
    gl_buffer_printf(out, "%s:%u ", entry->site->base_name, site->line);
  else
    append_text(out, "(place not known) ");
  if (entry->records) {
    gl_buffer_printf(out, "%s \"", gl_level_name(site->level));
    append_excerpt(out, site->format, strlen(site->format));
    append_text(out, "\": ");
  }
  append_counts(out, entry);
  if (entry->records && site->argument_count)
    gl_buffer_printf(out, "  %-*s %-10s %*s %*s %*s %8s %8s  histogram\n", NAME_WIDTH, "argument",
                     "type", NUMBER_WIDTH, "minimum", NUMBER_WIDTH, "mean", NUMBER_WIDTH, "maximum",
                     "NaN", "inf");
  for (uint32_t i = 0; entry->records && i < site->argument_count; i++)
    append_argument(out, entry, i);
  append_text(out, "\n");
}

static int compare_entries(const void *first, const void *second) {
  const gl_site *a = ((const site_stats *)first)->site;
  const gl_site *b = ((const site_stats *)second)->site;
  return a && b ? compare_sites(a, b) : !a - !b;
}

/* A loss has a site of its own, at the place of the call that it is about and sorted after it. */
static bool is_notice_about(const site_stats *notice, const site_stats *entry) {
  return notice->site && !notice->records && notice->site->is.line == entry->site->is.line &&
         strcmp(notice->site->is.file, entry->site->is.file) == 0;
}

static void finish(stage *self) {
  stats *state = (stats *)self;
  site_stats *entries = (site_stats *)must_hold(&state->sites);
  size_t count = state->sites.size / sizeof *entries;
  site_stats total = {0};
  gl_buffer out = {0};
  qsort(entries, count, sizeof *entries, compare_entries);
  for (size_t i = 0; i < count && entries[i].site; i++) {
    site_stats entry = entries[i];
    for (; i + 1 < count && is_notice_about(&entries[i + 1], &entry); i++) {
      entry.lost += entries[i + 1].lost;
      entry.skipped += entries[i + 1].skipped;
    }
    if (entry.records || entry.lost || entry.skipped)
      append_site(&out, &entry);
    console_write_report(&out);
    total.records += entry.records;
    total.lost += entry.lost;
    total.skipped += entry.skipped;
  }
  append_text(&out, "total: ");
  append_counts(&out, &total);
  if (state->uncounted_loss)
    append_text(&out, "The log tells of further losses that nobody could count.\n");
  console_write_report(&out);
  for (size_t i = 0; i < count; i++)
    free(entries[i].arguments);
  gl_buffer_free(&state->sites);
  gl_buffer_free(&out);
}

stage *stats_stage(void) {
  stats *state = allocate(sizeof *state);
  state->base = (stage){.put = put, .finish = finish};
  return &state->base;
}
