/* --before and --after. This stage is given every group, selected or not. It holds the latest ones,
 * and passes on each selected record amid the records of its own thread. Listing groups by
 * warp is most of that work, so it waits until there is something to show. */
#include "base/hash.h"
#include "dump/stages/stage.h"

#include <sys/queue.h>

enum { FORGOTTEN_SLOTS = 1 << 24, FORGOT_RECORDS = 1, FORGOT_OWED = 2 };
enum { LARGEST_GROUP = 2 * sizeof(uint32_t) * GL_CHUNK_MAX_LONE_WORDS }; /* a joined line too */

typedef struct held {
  TAILQ_ENTRY(held) in_warp;
  struct warp *warp; /* NULL until it is listed */
  uint32_t shown;    /* lanes */
  gl_group group;
  uint32_t words[];
} held;

typedef struct warp {
  TAILQ_HEAD(held_list, held) groups;
  uint64_t owed[32]; /* records that each lane has still to show after its last selected one */
} warp;

/* What a warp counts for. A group's size more than covers its key and its entry in the map. */
enum { WARP_BYTES = sizeof(warp) + sizeof(gl_group) };

typedef struct neighbours {
  stage base;
  const options *settings;
  uint64_t left;  /* selected records that --head still allows */
  uint64_t owing; /* threads */
  /* The groups lie in a circle of `memory` bytes. The one that passes its end is the last. */
  char *circle;
  size_t memory, bytes;
  held *oldest, *next;
  held *unlisted; /* the first that is not in its warp's list yet; nor is any later one */
  size_t count, unlisted_count;
  gl_map warps;
  bool incomplete;
  uint8_t forgotten[FORGOTTEN_SLOTS]; /* by a hash of the warp */
} neighbours;

typedef struct warp_key {
  int32_t rank, device;
  uint32_t launch, block[3], warp;
} warp_key;

static warp_key key_of(const gl_group *group) {
  const uint32_t *block = group->block;
  return (warp_key){
      group->rank, group->device, group->launch, {block[0], block[1], block[2]}, group->warp};
}

/* Blocks that run together get slots near each other, which spares the cache. */
static uint8_t *forgotten_of(neighbours *state, const gl_group *group) {
  warp_key key = key_of(group);
  key.block[0] /= 256;
  return &state
              ->forgotten[(gl_hash_bytes(0, &key, sizeof key) + group->block[0]) % FORGOTTEN_SLOTS];
}

static size_t size_of(const gl_group *group) {
  return sizeof(held) + (group->word_count + 1ULL) / 2 * sizeof(uint64_t);
}

static held *after(const neighbours *state, held *one) {
  char *end = (char *)one + size_of(&one->group);
  return (held *)(end < state->circle + state->memory ? end : state->circle);
}

static void owe(neighbours *state, warp *owner, uint32_t lane, uint64_t count) {
  state->owing = state->owing - (owner->owed[lane] != 0) + (count != 0);
  owner->owed[lane] = count;
}

static void forget_oldest(neighbours *state) {
  held *oldest = state->oldest;
  warp *owner = oldest->warp;
  uint8_t *forgotten = forgotten_of(state, &oldest->group);
  *forgotten |= oldest->shown == oldest->group.lanes ? 0 : FORGOT_RECORDS;
  state->oldest = after(state, oldest);
  state->count--;
  state->bytes -= size_of(&oldest->group);
  if (!owner) {
    state->unlisted = state->oldest;
    state->unlisted_count--;
    return;
  }
  TAILQ_REMOVE(&owner->groups, oldest, in_warp);
  if (!TAILQ_EMPTY(&owner->groups))
    return;
  for (uint32_t lane = 0; lane < 32; lane++)
    *forgotten |= owner->owed[lane] ? FORGOT_OWED : 0;
  gl_map_remove(&state->warps, owner);
  state->bytes -= WARP_BYTES;
}

static void make_room(neighbours *state, const gl_group *group) {
  while (state->count && state->bytes + size_of(group) > state->memory)
    forget_oldest(state);
}

static warp *find_warp(neighbours *state, const gl_group *group) {
  const warp_key key = key_of(group);
  warp *known = gl_map_find(&state->warps, GL_KEY(key));
  if (known)
    return known;
  state->incomplete |= (*forgotten_of(state, group) & FORGOT_OWED) != 0;
  /* Past the head, only the warps that owe records matter. */
  if (!state->left)
    return NULL;
  warp *made = must_put(&state->warps, GL_KEY(key), sizeof *made);
  TAILQ_INIT(&made->groups);
  state->bytes += WARP_BYTES;
  return made;
}

static void hold(neighbours *state, const gl_group *group) {
  held *copy = state->next;
  copy->warp = NULL;
  copy->shown = 0;
  copy->group = *group;
  copy->group.words = memcpy(copy->words, group->words, group->word_count * sizeof(uint32_t));
  state->next = after(state, copy);
  state->count++;
  state->unlisted_count++;
  state->bytes += size_of(group);
}

static held *list_next(neighbours *state, warp *owner) {
  held *one = state->unlisted;
  state->unlisted = after(state, one);
  state->unlisted_count--;
  one->warp = owner;
  TAILQ_INSERT_TAIL(&owner->groups, one, in_warp);
  return one;
}

static void show(neighbours *state, held *one, uint32_t lane) {
  one->shown |= one->group.selected = 1U << lane;
  state->base.next->put(state->base.next, &one->group);
}

static void show_earlier(neighbours *state, held *newest, uint32_t lane) {
  held *first = newest;
  for (uint64_t wanted = state->settings->before; wanted;) {
    held *earlier = TAILQ_PREV(first, held_list, in_warp);
    if (!earlier)
      state->incomplete |= *forgotten_of(state, &newest->group) & FORGOT_RECORDS;
    if (!earlier || earlier->shown >> lane & 1)
      break;
    first = earlier;
    wanted -= first->group.lanes >> lane & 1;
  }
  for (; first != newest; first = TAILQ_NEXT(first, in_warp))
    if (first->group.lanes >> lane & 1)
      show(state, first, lane);
}

static void take(neighbours *state, const gl_group *group) {
  for (; state->unlisted_count; make_room(state, group))
    list_next(state, find_warp(state, &state->unlisted->group));
  warp *owner = find_warp(state, group);
  if (!owner)
    return;
  hold(state, group);
  held *copy = list_next(state, owner);
  for (uint32_t lanes = group->lanes; lanes; lanes &= lanes - 1) {
    uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    if (state->left && group->selected >> lane & 1) {
      state->left--;
      show_earlier(state, copy, lane);
      show(state, copy, lane);
      owe(state, owner, lane, state->settings->after);
    } else if (owner->owed[lane]) {
      show(state, copy, lane);
      owe(state, owner, lane, owner->owed[lane] - 1);
    }
  }
}

static bool put(stage *self, const gl_group *group) {
  neighbours *state = (neighbours *)self;
  if (!is_notice(group))
    make_room(state, group);
  if (is_notice(group)) {
    if (group->selected)
      self->next->put(self->next, group);
  } else if (state->left && !state->owing && !group->selected) {
    hold(state, group);
  } else {
    take(state, group);
  }
  return state->left || state->owing;
}

static void finish(stage *self) {
  if (((neighbours *)self)->incomplete)
    console_note("some neighbouring records may be missing, as they lie too far apart in the log; "
                 "give a larger --sort-memory");
}

stage *neighbours_stage(const options *settings) {
  neighbours *state = allocate(sizeof *state);
  state->base = (stage){.put = put, .finish = finish};
  state->settings = settings;
  state->left = settings->head;
  state->memory =
      GL_MIN(settings->sort_memory, (size_t)(sysconf(_SC_PHYS_PAGES) / 2 * getpagesize()));
  state->circle = must_have(malloc(state->memory + LARGEST_GROUP));
  state->oldest = state->next = state->unlisted = (held *)state->circle;
  return &state->base;
}
