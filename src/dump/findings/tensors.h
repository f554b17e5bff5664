/* Finds the first summary of a tensor that has a NaN or an infinity, and the good ones before it.
 */
#ifndef DUMP_FINDINGS_TENSORS_H
#define DUMP_FINDINGS_TENSORS_H

#include "dump/findings/recent.h"
#include "dump/findings/tally.h"
#include "tensor/sites.h"

/* With no mark step, the number only counts the earlier summaries of that site and name. */
typedef struct tensor_step {
  bool is_known;
  int64_t number;
} tensor_step;

/* The first bad summary of some sort. */
typedef struct tensor_story {
  onset start;
  tensor_step step;
  trouble kind;
  store records;    /* it comes last */
  bool has_earlier; /* they start with its own previous summary, which is from further back */
} tensor_story;

/* A GradScaler overflows gradients as a routine, which must not hide what goes wrong later. */
enum { ANY_TENSOR, FORWARD_TENSOR, NAN_TENSOR, TENSOR_STORIES };

/* Zeroed, it is empty. */
typedef struct tensor_findings {
  gl_map names;
  tensor_step latest; /* of the summary that was added last */
  uint64_t count;     /* of the bad ones */
  tensor_story stories[TENSOR_STORIES];
} tensor_findings;

/* Takes a summary, before `kept` does. True if it is its name's first, and has only a -inf. */
bool tensors_add(tensor_findings *found, recent *kept, const gl_group *group);

/* A summary's elements. Only the counts are set. */
tally elements_of(const gl_group *group);

/* The value for a summary's site and name, and for `rank`. NULL if it is new, and there already are
 * `most`. */
void *find_by_tensor_name(gl_map *map, const gl_group *group, int32_t rank, size_t size,
                          size_t most);

#endif
