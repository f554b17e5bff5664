#include "dump/html/parts.h"

#include "dump/html/json.h"

enum {
  MOST_CLOSEUPS = 2500,
  LATE_NONFINITE = 200,
  LATE_CELLS = 16000,
  SIDE = 128,
  AREA = SIDE * SIDE
};

/* In the order of their claims to the page's room. */
typedef enum reason { FIRST_NONFINITE, AT_ORIGIN, FIRST_RECORD, LATE, REASONS } reason;

/* How many there may be already, for one to be opened for that reason. */
static const size_t most_open[] = {
    [FIRST_NONFINITE] = 800, [AT_ORIGIN] = 600, [FIRST_RECORD] = 400};

struct closeup {
  gl_group place; /* without its words */
  bool of_block, is_tile;
  bool partial; /* its launch may have begun before the recent groups */
  reason why;
  uint32_t first_argument;
  uint64_t records; /* among the recent groups, for a late one */
  sheet *map;
};

typedef struct closeup_key {
  int32_t rank, device;
  uint32_t launch, site, of_block, block[3];
} closeup_key;

static closeup_key key_of(const gl_group *group, bool of_block) {
  closeup_key key = {group->rank, group->device, group->launch, group->site->index, of_block, {0}};
  if (of_block)
    memcpy(key.block, group->block, sizeof key.block);
  return key;
}

static closeup *find(closeups *all, const gl_group *group, bool of_block) {
  const closeup_key key = key_of(group, of_block);
  return gl_map_find(&all->by_place, GL_KEY(key));
}

static bool covers(const closeup *one, const gl_group *group) {
  return same_launch(&one->place, group) && one->place.site == group->site &&
         (!one->of_block || same_block(&one->place, group));
}

static void add_lane(const closeup *one, const gl_group *group, uint32_t lane) {
  const uint16_t *size = group->block_size;
  uint32_t thread = gl_linear_thread(group, lane);
  int64_t place[AXES] = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]};
  if (one->is_tile) {
    argument_list arguments;
    read_lane(group, lane, arguments);
    for (uint32_t axis = 0; axis < AXES; axis++)
      place[axis] = PID_AXES + axis < one->first_argument
                        ? (uint32_t)arguments[one->first_argument - 1 - axis].value.u
                        : 0;
  }
  const gl_group alone = record_of(group, lane);
  measured values;
  measure(&values, &alone, one->first_argument);
  sheet_add(one->map, place, &values);
}

static void add_values(const closeup *one, const measured *values) {
  const gl_group *group = values->group;
  if (!one->of_block)
    sheet_add(one->map, (int64_t[]){group->block[0], group->block[1], group->block[2]}, values);
  for (uint32_t lanes = one->of_block ? group->selected : 0; lanes; lanes &= lanes - 1)
    add_lane(one, group, (uint32_t)__builtin_ctz(lanes));
}

static void add_group(const closeup *one, const gl_group *group) {
  measured values;
  measure(&values, group, one->first_argument);
  if (group->selected)
    add_values(one, &values);
}

static closeup *create(closeups *all, const gl_group *group, bool of_block, reason why) {
  const closeup_key key = key_of(group, of_block);
  closeup *one = must_put(&all->by_place, GL_KEY(key), sizeof *one);
  uint32_t first = first_value(group->site);
  *one = (closeup){.place = *group,
                   .of_block = of_block,
                   .is_tile = of_block && first > PID_AXES,
                   .why = why,
                   .first_argument = first};
  return one;
}

static void give_map(closeups *all, closeup *one) {
  const uint32_t *grid = one->place.grid_size;
  uint32_t first = one->first_argument;
  bool of_block = one->of_block;
  /* What has one axis is drawn in several rows. */
  bool is_line = one->is_tile ? first == PID_AXES + 1 : of_block || (grid[1] < 2 && grid[2] < 2);
  sheet_shape shape = {
      .most = {is_line ? AREA / 4 : 2 * SIDE, of_block ? 2 * SIDE : SIDE, SIDE / 2},
      .tallies = one->place.site->is.argument_count - first,
      .samples = one->is_tile ? 1 : MOST_SAMPLES,
      .sampled_cells = one->is_tile ? AREA / 4 : 0};
  one->map = sheet_create(&all->sheets, shape);
}

/* Launches of several streams overlap, so this errs on the side of doubt. */
static bool may_be_cut(const recent *kept, const history *past, const gl_group *group) {
  for (size_t i = 0; kept->turns > 1 && i < past->count; i++)
    if (history_at(past, i)->rank == group->rank && history_at(past, i)->device == group->device)
      return history_at(past, i)->launch >= group->launch;
  return kept->turns > 1;
}

static void open_closeup(closeups *all, site_closeups *own, recent *kept, const gl_group *group,
                         bool of_block, reason why) {
  closeup *one = find(all, group, of_block);
  if (one) {
    one->why = GL_MIN(one->why, why);
    return;
  }
  if (all->by_place.count >= most_open[why])
    return;
  closeup **slot = &own->open[own->opened++ % GL_COUNT(own->open)];
  if (*slot)
    (*slot)->partial = true;
  give_map(all, one = *slot = create(all, group, of_block, why));
  if (!own->site)
    return;
  history past = recent_history(kept);
  one->partial = may_be_cut(kept, &past, group);
  for (size_t i = 0; i < past.count; i++)
    if (covers(one, history_at(&past, i)))
      add_group(one, history_at(&past, i));
}

static bool is_at_origin(const closeups *all, const gl_group *group) {
  for (trouble kind = 0; kind < TROUBLES; kind++)
    if (all->onsets[kind].met && same_launch(&all->origins[kind], group) &&
        same_block(&all->origins[kind], group))
      return true;
  return false;
}

/* For the sites at which that block has logged already. */
static void recall_origin(closeups *all, recent *kept) {
  history past = recent_history(kept);
  for (size_t i = 0; i < past.count; i++) {
    const gl_group *group = history_at(&past, i);
    if (!group->selected || !is_at_origin(all, group))
      continue;
    site_closeups *own = all->sites;
    while (own && own->site != group->site)
      own = own->next;
    if (own)
      open_closeup(all, own, kept, group, true, AT_ORIGIN);
  }
}

void closeups_add(closeups *all, site_closeups *own, recent *kept, const measured *values) {
  const gl_group *group = values->group;
  if (group->device == GPULOG_HOST)
    return;
  bool is_onset = false;
  bool is_origin = false;
  for (trouble kind = 0; kind < TROUBLES; kind++) {
    is_onset |= values->lanes_with[kind] && onset_moves(&own->onsets[kind], group);
    if (values->lanes_with[kind] && onset_moves(&all->onsets[kind], group)) {
      all->origins[kind] = *group;
      is_origin = true;
    }
  }
  if (is_onset || !own->site) {
    open_closeup(all, own, kept, group, true, is_onset ? FIRST_NONFINITE : FIRST_RECORD);
    open_closeup(all, own, kept, group, false, is_onset ? FIRST_NONFINITE : FIRST_RECORD);
  }
  if (!own->site) {
    own->site = group->site;
    own->next = all->sites;
    all->sites = own;
  }
  if (is_origin)
    recall_origin(all, kept);
  if (is_at_origin(all, group))
    open_closeup(all, own, kept, group, true, AT_ORIGIN);
  for (uint32_t i = 0; i < GL_MIN(own->opened, GL_COUNT(own->open)); i++)
    if (covers(own->open[i], group))
      add_values(own->open[i], values);
}

static void propose_block(closeups *all, const gl_group *group) {
  if (group->device != GPULOG_HOST && group->selected && !find(all, group, true))
    create(all, group, true, LATE);
}

/* Blocks of the recent groups: the earliest that have nonfinite values, and then the latest. */
static void add_late_blocks(closeups *all, recent *kept) {
  history past = recent_history(kept);
  size_t first = all->by_place.count;
  measured values;
  for (size_t i = 0;
       has_bad_onset(all->onsets) && i < past.count && all->by_place.count < first + LATE_NONFINITE;
       i++) {
    measure(&values, history_at(&past, i), 0);
    if (bad_lanes(&values))
      propose_block(all, values.group);
  }
  for (size_t i = past.count; i-- && all->by_place.count < MOST_CLOSEUPS;)
    propose_block(all, history_at(&past, i));
  closeup **owners = allocate(past.count * sizeof(closeup *));
  for (size_t i = 0; i < past.count; i++)
    if ((owners[i] = find(all, history_at(&past, i), true)))
      owners[i]->records += gl_count_lanes(history_at(&past, i)->selected);
  size_t cells = 0;
  GL_EACH_VALUE (closeup, one, &all->by_place) {
    if (one->why != LATE || cells >= LATE_CELLS)
      continue;
    const uint16_t *size = one->place.block_size;
    cells += GL_MIN(one->records, one->is_tile ? AREA : (uint64_t)size[0] * size[1] * size[2]);
    one->partial = may_be_cut(kept, &past, &one->place);
    give_map(all, one);
  }
  for (size_t i = 0; i < past.count; i++)
    if (owners[i] && owners[i]->map && owners[i]->why == LATE)
      add_group(owners[i], history_at(&past, i));
  free(owners);
}

static void write_closeup(gl_buffer *out, const closeup *one, size_t room) {
  append_text(out, json_comma(out));
  json_launch(out, "{", &one->place);
  append_integer(out, ",\"site\":", one->place.site->index);
  if (one->of_block)
    json_integer(out, ",\"block\":", (int64_t)gl_linear_block(&one->place));
  append_text(out, one->partial ? ",\"partial\":true," : ",");
  sheet_write(out, one->map, room);
  append_text(out, "}");
}

void closeups_finish(closeups *all, recent *kept, gl_buffer *out, size_t room) {
  add_late_blocks(all, kept);
  size_t end = out->size + room;
  for (reason why = 0; why < REASONS; why++) {
    GL_EACH_VALUE (closeup, one, &all->by_place) {
      size_t start = out->size;
      if (one->why == why && one->map && end - start > room / 16)
        write_closeup(out, one, (end - start) / (one->is_tile ? 2 : 4));
      if (out->size > end)
        out->size = start;
    }
  }
}
