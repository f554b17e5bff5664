/* What a site's values are called. Every question, every output and Python take names from here.
 *
 * A value's name is the one that its line shows: the "loss" of "loss=%f", or Triton's pid, pid[1],
 * pid[2], idx, idx[1] and so on. Failing that it is the argument's source text, and failing that
 * arg1, arg2... A name that another value has gets its position too: x_2. */
#ifndef DUMP_NAMES_H
#define DUMP_NAMES_H

#include "base/words.h"
#include "record/group.h"

enum {
  PLACE_THREAD,
  PLACE_RANK,
  PLACE_DEVICE,
  PLACE_BLOCK,
  PLACE_WARP,
  PLACE_SM,
  PLACE_LAUNCH,
  PLACES
};

extern const char *const place_names[PLACES];

/* -1 unless the group's place has a part of that name. */
int find_part_of_place(const gl_group *group, gl_word name);
int64_t part_of_place(const gl_group *group, int part, uint32_t lane);

/* Zeroed, it is ready for use. Its owner frees `text`. */
typedef struct value_names {
  gl_buffer text;
  uint32_t count;
  size_t starts[GPULOG_MAX_ARGUMENTS + 1];
} value_names;

/* Replaces what `names` held. False if memory ran out. */
bool name_values(value_names *names, const gl_site_definition *site);

static inline const char *value_name(const value_names *names, uint32_t index) {
  return names->text.data + names->starts[index];
}

/* These ignore spaces, and give -1 for none. The second takes source text, or a $position. */
int find_named(const value_names *names, gl_word typed);
int find_argument(const gl_site_definition *site, gl_word typed);

#endif
