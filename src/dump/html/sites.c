#include "dump/html/parts.h"

#include "dump/common/quoting.h"
#include "dump/html/json.h"
#include "dump/names/element.h"
#include "dump/stages/summary.h"

#include <math.h>

enum {
  MOST_SITES = 4000,
  MOST_BARS = 32,
  MOST_ARGUMENTS = 16000,
  DESCRIPTION_BYTES = 2 << 20,
  SPAN_BYTES = 600 << 10,
  CLOSEUP_BYTES = 1500 << 10,
  FEW_LAUNCHES = 8 /* with more, they show a site's course better than time does */
};

/* What runs along a map. A mark's name has no space, so it cannot be mistaken for the others. */
typedef struct course {
  const char *name;
  sheet *map;
  uint32_t site;
  size_t weight; /* of its claim to the page's room */
} course;

typedef GL_VECTOR(course) course_list;

typedef struct profile {
  gl_group first; /* without its words */
  uint64_t records;
  uint32_t first_argument, highest_launch, launches;
  bool grids_differ;
  course launch, time, spans, marks[GPULOG_MAX_MARKS];
  const gl_labels *labels; /* those for which `marked` holds */
  course *marked[GPULOG_MAX_MARKS];
  site_closeups near;
  summary arguments[];
} profile;

static uint32_t shown_arguments(const profile *own) {
  return own->first.site->is.argument_count - own->first_argument;
}

static profile *profile_for(sites *all, const gl_group *group) {
  const gl_site *site = group->site;
  must_fit(gl_extend(&all->by_index, site->index + 1));
  profile **known = &all->by_index.at[site->index];
  if (*known || all->list.count == MOST_SITES || all->argument_count > MOST_ARGUMENTS)
    return *known;
  profile *own = *known = allocate(sizeof *own + site->is.argument_count * sizeof(summary));
  own->first = *group;
  own->first_argument = first_value(site);
  all->argument_count += site->is.argument_count;
  must_fit(gl_push(&all->list, own));
  return own;
}

static void add_to(sites *all, const profile *own, course *along, const char *name, int64_t x,
                   const measured *values) {
  const gl_group *group = values->group;
  if (!along->name) {
    sheet_shape shape = {.most = {along == &own->time ? 160 : 480, 160, 8192},
                         .tallies = shown_arguments(own),
                         .samples = MOST_SAMPLES};
    *along = (course){name, sheet_create(&all->sheets, shape), group->site->index, 4};
  }
  /* A host thread's number is its block's. */
  sheet_add(along->map, (int64_t[]){x, (int64_t)gl_linear_block(group), source_place(group)},
            values);
}

static course *course_of_mark(profile *own, const char *name) {
  for (course *mark = own->marks; mark < own->marks + GPULOG_MAX_MARKS; mark++)
    if (!mark->name || strcmp(mark->name, name) == 0)
      return mark;
  return NULL;
}

static void add_marks(sites *all, profile *own, const measured *values) {
  const gl_group *group = values->group;
  for (uint32_t i = 0; i < gl_mark_count(group); i++) {
    const char *name = group->labels->mark_names[i];
    if (own->labels != group->labels)
      own->marked[i] = course_of_mark(own, name);
    if (own->marked[i])
      add_to(all, own, own->marked[i], name, group->marks[i], values);
  }
  own->labels = group->labels;
}

void sites_add(sites *all, recent *kept, const gl_group *group, measured *values) {
  profile *own = profile_for(all, group);
  if (is_notice(group)) {
    if (own)
      own->records += counted_records(group);
    return;
  }
  measure(values, group, own ? own->first_argument : first_value(group->site));
  if (!own) {
    all->left_out += values->records;
    return;
  }
  summarize(own->arguments, group, own->first_argument);
  own->records += values->records;
  own->grids_differ |= memcmp(own->first.grid_size, group->grid_size, sizeof group->grid_size) != 0;
  if (group->launch > own->highest_launch) {
    own->highest_launch = group->launch;
    if (++own->launches == FEW_LAUNCHES && own->time.map)
      sheet_clear(own->time.map);
  }
  int64_t time = (int64_t)((uint64_t)group->time_ns - (uint64_t)all->origin);
  if (own->launches < FEW_LAUNCHES)
    add_to(all, own, &own->time, "by time", time, values);
  if (group->device != GPULOG_HOST)
    add_to(all, own, &own->launch, "by launch", group->launch, values);
  add_marks(all, own, values);
  closeups_add(&all->near, &own->near, kept, values);
  if (!is_gpu_span(group))
    return;
  if (!own->spans.map)
    own->spans = (course){"by span", span_sheet_create(&all->sheets), group->site->index, 12};
  spans_add(&all->launches, all->origin, values);
  span_sheet_add(own->spans.map, values);
}

static void list_courses(course_list *courses, profile *own) {
  if (own->marks[0].map)
    own->launch.weight = 1;
  own->time.weight = own->launches > 1 || own->marks[0].map ? 1 : 4;
  const course *all[3 + GPULOG_MAX_MARKS] = {&own->launch, &own->time, &own->spans};
  for (size_t i = 0; i < GPULOG_MAX_MARKS; i++)
    all[3 + i] = &own->marks[i];
  for (size_t i = 0; i < GL_COUNT(all); i++) {
    course claim = *all[i];
    claim.weight *= has_bad_onset(own->near.onsets) ? 4 : 1;
    if (claim.map && sheet_bytes(claim.map))
      must_fit(gl_push(courses, claim));
  }
}

static int compare_claims(const void *first, const void *second) {
  const course *a = first;
  const course *b = second;
  return GL_ORDER(sheet_bytes(a->map) * b->weight, sheet_bytes(b->map) * a->weight);
}

static void write_courses(gl_buffer *out, course *courses, size_t count, size_t end) {
  size_t weights = 0;
  for (size_t i = 0; i < count; i++)
    weights += courses[i].weight;
  for (size_t i = 0; i < count && out->size < end; weights -= courses[i++].weight) {
    size_t start = out->size;
    append_text(out, json_comma(out));
    append_integer(out, "{\"site\":", courses[i].site);
    json_name(out, ",\"along\":", courses[i].name);
    append_text(out, ",");
    /* A sheet may pass its room by a cell. */
    sheet_write(out, courses[i].map, (end - start) / (weights + 1) * courses[i].weight);
    append_text(out, "}");
    if (out->size > end)
      out->size = start;
  }
}

static void write_histogram(gl_buffer *out, const summary *numbers) {
  int64_t first = (int64_t)floor((double)numbers->minimum * numbers->scale);
  int64_t count = (int64_t)floor((double)numbers->maximum * numbers->scale) - first + 1;
  int64_t joined = (count + MOST_BARS - 1) / MOST_BARS;
  append_text(out, ",\"bars\":[");
  for (int64_t bar = 0; bar < count; bar += joined) {
    uint64_t height = 0;
    for (int64_t i = bar; i < GL_MIN(bar + joined, count); i++)
      height += numbers->bins[(uint64_t)(first + i) % SUMMARY_BINS];
    json_integer(out, json_comma(out), (int64_t)height);
  }
  append_text(out, "]");
}

static void write_argument(gl_buffer *out, uint8_t code, const summary *numbers) {
  append_text(out, ",\"type\":\"");
  append_type(out, code);
  append_text(out, "\"");
  json_integer(out, ",\"finite\":", (int64_t)numbers->finite);
  json_integer(out, ",\"nans\":", (int64_t)numbers->nans);
  json_integer(out,
               ",\"infinities\":", (int64_t)(numbers->infinities - numbers->negative_infinities));
  json_integer(out, ",\"negatives\":", (int64_t)numbers->negative_infinities);
  for (figure which = 0; numbers->finite && which < FIGURES; which++) {
    gl_buffer_printf(out, ",\"%s\":\"", figure_names[which]);
    summary_append_figure(numbers, which, code, false, out);
    append_text(out, "\"");
  }
  if (numbers->finite)
    write_histogram(out, numbers);
  append_text(out, "}");
}

/* An expression for the messages of a format: its plain text, with anything for a conversion. */
static void append_expression(gl_buffer *out, const char *format) {
  append_text(out, "^");
  for (const char *at = format; out->size < LONGEST_NAME; at++) {
    if (!*at || *at == '\n') {
      append_text(out, "$");
      return;
    }
    if (*at == '%' && at[1] != '%') {
      at += strspn(at + 1, "-+ #0123456789.*hlLqjztv");
      at += at[1] != '\0';
      append_text(out, *at == 's' || *at == 'c' ? "" : ".*");
      if (*at == 's' || *at == 'c')
        return; /* it may hold a newline */
    } else if (*at & 0x80) {
      return;
    } else {
      at += *at == '%';
      gl_buffer_printf(out, "%s%c", strchr("\\^$.[|()*+?{", *at) ? "\\" : "", *at);
    }
  }
}

/* --site cannot spell every name, and a printf that was taken over has none. */
static void write_filters(gl_buffer *out, const gl_site *site) {
  const char *name = site->base_name;
  size_t size = strlen(name);
  SCOPED gl_buffer value = {0};
  bool by_place = size && size < LONGEST_NAME && site->is.line && !strpbrk(name, ",:\"'") &&
                  gl_word_of(name).size == size;
  if (by_place)
    gl_buffer_printf(&value, "%s:%u", name, site->is.line);
  else
    append_expression(&value, site->is.format);
  json_shell_word(out, by_place ? ",\"filters\":{\"site\":" : ",\"filters\":{\"grep\":",
                  gl_buffer_text(&value));
  value.size = 0;
  append_function(&value, site);
  if (*site->is.template_arguments && value.size < LONGEST_NAME &&
      !strpbrk(gl_buffer_text(&value), "[\\"))
    json_shell_word(out, ",\"function\":", gl_buffer_text(&value));
  json_name(out, "},\"function\":", gl_buffer_text(&value));
}

static void describe_site(gl_buffer *out, const gl_site *site, const summary *arguments) {
  const gl_site_definition *is = &site->is;
  append_integer(out, ",\"id\":", site->index);
  json_name(out, ",\"file\":", site->base_name);
  append_integer(out, ",\"line\":", is->line);
  json_name(out, ",\"kind\":", kind_name(is->kind));
  json_name(out, ",\"level\":", gl_level_name(is->level));
  json_name(out, ",\"format\":", is->format);
  write_filters(out, site);
  element_format element;
  bool is_tile = first_value(site) && element_format_of(&site->is, &element);
  if (is_tile)
    append_integer(out, ",\"tileAxes\":", element.axes);
  append_text(out, ",\"arguments\":[");
  uint32_t first = is_tile ? PID_AXES + element.axes : 0;
  SCOPED gl_buffer name = {0};
  for (uint32_t i = first; i < is->argument_count && is->kind < GPULOG_KIND_LOSS; i++) {
    name.size = 0;
    append_value_name(&name, site, i);
    if (is_tile && element.operand.size)
      gl_buffer_printf(&name, ", %.*s", (int)element.operand.size, element.operand.text);
    json_name(out, i > first ? ",{\"name\":" : "{\"name\":", gl_buffer_text(&name));
    write_argument(out, is->types[i], &arguments[i - first]);
  }
  append_text(out, "]");
}

static bool stands_out(const profile *own) {
  bool has_trouble = false;
  for (uint32_t i = 0; i < shown_arguments(own); i++)
    has_trouble |= own->arguments[i].nans || own->arguments[i].infinities;
  return has_trouble || own->first.site->is.level >= GPULOG_LEVEL_WARN;
}

/* Those sites that stand out, or the others, while there is room. */
static void write_sites(sites *all, bool standing_out, course_list *courses, gl_buffer *out,
                        size_t end) {
  for (size_t i = 0; i < all->list.count; i++) {
    profile *own = all->list.at[i];
    if (stands_out(own) != standing_out)
      continue;
    if (out->size > end) {
      all->left_out += is_notice(&own->first) ? 0 : own->records;
      continue;
    }
    append_text(out, json_comma(out));
    json_launch(out, "{", &own->first);
    json_integer(out, ",\"records\":", (int64_t)own->records);
    append_text(out, own->grids_differ ? ",\"gridsDiffer\":true" : "");
    describe_site(out, own->first.site, own->arguments);
    append_text(out, "}");
    list_courses(courses, own);
  }
}

void sites_finish(sites *all, recent *kept, gl_buffer *out, size_t limit) {
  SCOPED course_list courses = {0};
  const size_t end = out->size + DESCRIPTION_BYTES;
  append_text(out, ",\"sites\":[");
  write_sites(all, true, &courses, out, end);
  write_sites(all, false, &courses, out, end);
  json_integer(out, "],\"leftOut\":", (int64_t)all->left_out);
  spans_finish(&all->launches, all->origin, kept, out,
               GL_MIN((limit - GL_MIN(out->size, limit)) / 4, SPAN_BYTES));
  append_text(out, ",\"closeups\":[");
  size_t room = limit - GL_MIN(out->size, limit);
  closeups_finish(&all->near, kept, out, GL_MIN(room / 3, CLOSEUP_BYTES));
  append_text(out, "],\"sheets\":[");
  /* The smallest go first, so that the others get what they leave of their shares. */
  gl_sort(&courses, compare_claims);
  write_courses(out, courses.at, courses.count, limit);
  append_text(out, "]");
}
