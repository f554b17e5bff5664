#include "dump/html/sites.h"

#include "dump/html/description.h"
#include "dump/html/json.h"

#include <stdlib.h>

enum {
  MOST_SITES = 4000,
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
