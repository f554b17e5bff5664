#include "base/vector.h"
#include "dump/common/console.h"
#include "dump/stages/stage.h"
#include "dump/stages/summary.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 100000, NAME_WIDTH = 16, NUMBER_WIDTH = 14 };

/* One site's records, or with --by those of them that share a value. */
typedef struct site_stats {
  const gl_site *site;
  bool has_value;
  int32_t rank, device; /* of a launch */
  long double value;
  const char *kernel;
  uint64_t records, lost, skipped;
  summary *arguments; /* they follow it in the map */
} site_stats;

typedef struct stats {
  stage base;
  enum { BY_NOTHING, BY_LAUNCH, BY_KERNEL, BY_NAME } by;
  gl_word name;
  gl_map entries;
  gl_buffer key;
  site_stats *recent[256]; /* by their sites' indices */
  size_t argument_count;
  bool uncounted_loss, any_value;
} stats;

static int compare_entries(const void *first, const void *second) {
  const site_stats *a = first;
  const site_stats *b = second;
  int order = a->site == b->site ? 0 : compare_sites(a->site, b->site);
  if (order || (order = COMPARE(a->site->index, b->site->index)) ||
      (order = COMPARE(a->has_value, b->has_value)) || (order = COMPARE(a->rank, b->rank)) ||
      (order = COMPARE(a->device, b->device)) || (order = COMPARE(a->value, b->value)))
    return order;
  return a->kernel == b->kernel ? 0 : strcmp(a->kernel, b->kernel);
}

static site_stats *stats_for(stats *state, const site_stats *key) {
  site_stats **recent = &state->recent[key->site->index % GL_COUNT(state->recent)];
  if (*recent && compare_entries(*recent, key) == 0)
    return *recent;
  /* A site's values are all signed or all unsigned, so their bits tell them apart. */
  const uint64_t value = key->value < 0 ? (uint64_t)(int64_t)key->value : (uint64_t)key->value;
  const uint32_t numbers[] = {key->site->index, key->has_value, (uint32_t)key->rank,
                              (uint32_t)key->device};
  state->key.size = 0;
  gl_buffer_append(&state->key, &value, sizeof value);
  gl_buffer_append(&state->key, numbers, sizeof numbers);
  append_text(&state->key, key->kernel);
  uint32_t count = key->site->is.argument_count;
  site_stats *entry = *recent =
      must_put(&state->entries, (gl_key){must_hold(&state->key), state->key.size},
               sizeof *entry + count * sizeof(summary));
  if (entry->site)
    return entry;
  if ((state->argument_count += GL_MAX(count, key->has_value)) > MOST_ARGUMENTS)
    console_fail("--stats takes at most %d arguments over all sites%s", MOST_ARGUMENTS,
                 state->by ? " and values; choose some with --site, --launch or --where"
                           : "; choose some with --site");
  *entry = *key;
  entry->arguments = (summary *)(entry + 1);
  state->any_value |= key->has_value;
  return entry;
}

static site_stats key_of(const stats *state, const gl_group *group) {
  site_stats key = {.site = group->site, .kernel = ""};
  if (is_notice(group))
    return key;
  if (state->by == BY_NAME) {
    int mark = gl_find_mark(group->labels, state->name.text, state->name.size);
    key.has_value = mark >= 0;
    key.value = mark >= 0 ? (long double)group->marks[mark] : 0;
  } else if (state->by == BY_KERNEL) {
    key.kernel = gl_kernel_of(group);
    key.has_value = *key.kernel != '\0';
  } else if (state->by == BY_LAUNCH && group->device != GPULOG_HOST) {
    key = (site_stats){.site = group->site,
                       .has_value = true,
                       .rank = group->rank,
                       .device = group->device,
                       .value = group->launch,
                       .kernel = gl_kernel_of(group)};
  }
  return key;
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

static void add_records(site_stats *entry, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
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
}

/* Unlike a mark, an argument may differ from lane to lane. */
static void add_by_argument(stats *state, const gl_group *group, int index) {
  argument_list arguments;
  gl_group one = *group;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    site_stats key = {.site = group->site,
                      .has_value = true,
                      .value = number_of(&arguments[index]),
                      .kernel = ""};
    one.selected = 1U << cursor.lane;
    add_records(stats_for(state, &key), &one);
  }
}

static bool put(stage *self, const gl_group *group) {
  stats *state = (stats *)self;
  const gl_site_definition *site = &group->site->is;
  if (site->kind == GPULOG_KIND_REPORT)
    return true;
  int argument = state->by == BY_NAME ? find_argument(group->site, state->name) : -1;
  site_stats key = key_of(state, group);
  if (is_notice(group)) {
    site_stats *entry = stats_for(state, &key);
    state->uncounted_loss |= !counted_records(group);
    *(site->kind == GPULOG_KIND_LOSS ? &entry->lost : &entry->skipped) += counted_records(group);
  } else if (argument >= 0 && site->types[argument] <= GPULOG_TYPE_UINT64) {
    add_by_argument(state, group, argument);
  } else {
    add_records(stats_for(state, &key), group);
  }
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
  gl_buffer_printf(out, "%" PRIu64 " record%s", entry->records, gl_plural(entry->records));
  if (!entry->has_value)
    gl_buffer_printf(out, ", %" PRIu64 " lost", entry->lost);
  if (entry->skipped)
    gl_buffer_printf(out, ", %" PRIu64 " skipped", entry->skipped);
  append_text(out, "\n");
}

static void append_value(gl_buffer *out, const stats *state, const site_stats *entry) {
  if (state->by == BY_NAME) {
    gl_buffer_printf(out, ", %.*s=", (int)state->name.size, state->name.text);
    append_number(out, GPULOG_TYPE_INT64, entry->value);
  } else if (state->by == BY_KERNEL) {
    gl_buffer_printf(out, ", kernel %s", entry->kernel);
  } else {
    append_text(out, ",");
    if (entry->rank)
      append_integer(out, " rank ", entry->rank);
    if (entry->device)
      append_integer(out, " device ", entry->device);
    append_integer(out, " launch ", (int64_t)entry->value);
    gl_buffer_printf(out, "%s%s", *entry->kernel ? " of " : "", entry->kernel);
  }
}

static void append_site(gl_buffer *out, const stats *state, const site_stats *entry) {
  const gl_site_definition *site = &entry->site->is;
  if (*site->file)
    gl_buffer_printf(out, "%s:%u ", entry->site->base_name, site->line);
  else
    append_text(out, "(place not known) ");
  if (entry->records) {
    gl_buffer_printf(out, "%s \"", gl_level_name(site->level));
    append_excerpt(out, site->format, strlen(site->format));
    append_text(out, "\"");
    append_instance(out, entry->site);
    if (entry->has_value)
      append_value(out, state, entry);
    append_text(out, ": ");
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

static int compare_pointed(const void *first, const void *second) {
  return compare_entries(*(site_stats *const *)first, *(site_stats *const *)second);
}

static bool same_line(const site_stats *a, const site_stats *b) {
  return a->site->is.line == b->site->is.line && strcmp(a->site->is.file, b->site->is.file) == 0;
}

/* A loss has a site of its own, at the place of the call that it is about and sorted after it. It
 * cannot be laid to one value, or to one of a template's instances. */
static bool takes_losses(site_stats *const *entries, size_t index) {
  const site_stats *entry = entries[index];
  return !entry->has_value &&
         !(index && *entry->site->is.template_arguments && same_line(entries[index - 1], entry));
}

static void explain_no_value(const stats *state) {
  if (state->by == BY_KERNEL)
    console_note("--by: no record names its kernel, which takes gpulog-run or gpulog_launch");
  else if (state->by == BY_NAME)
    console_note("--by: no record has a mark or an integer argument '%.*s'; --pattern '{marks}' "
                 "shows the marks",
                 (int)state->name.size, state->name.text);
}

static void finish(stage *self) {
  stats *state = (stats *)self;
  GL_VECTOR(site_stats *) sorted = {0};
  GL_EACH_VALUE (site_stats, entry, &state->entries)
    must_fit(gl_push(&sorted, entry));
  gl_sort(&sorted, compare_pointed);
  site_stats **entries = sorted.at;
  size_t count = sorted.count;
  site_stats total = {0};
  gl_buffer out = {0};
  for (size_t i = 0; i < count; i++) {
    site_stats entry = *entries[i];
    bool joins = takes_losses(entries, i);
    for (; joins && i + 1 < count && !entries[i + 1]->records && same_line(entries[i + 1], &entry);
         i++) {
      entry.lost += entries[i + 1]->lost;
      entry.skipped += entries[i + 1]->skipped;
    }
    if (entry.records || entry.lost || entry.skipped)
      append_site(&out, state, &entry);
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
  if (!state->any_value)
    explain_no_value(state);
  gl_vector_free(&sorted);
  gl_map_free(&state->entries);
  gl_buffer_free(&state->key);
  gl_buffer_free(&out);
}

stage *stats_stage(gl_word by) {
  stats *state = allocate(sizeof *state);
  state->base = (stage){.put = put, .finish = finish};
  state->name = by;
  if (by.size)
    state->by = gl_word_is(by, "launch")   ? BY_LAUNCH
                : gl_word_is(by, "kernel") ? BY_KERNEL
                                           : BY_NAME;
  return &state->base;
}
