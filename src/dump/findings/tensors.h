/* Finds the first summary of a tensor that has a NaN or an infinity, and the good ones before it.
 */
#ifndef DUMP_FINDINGS_TENSORS_H
#define DUMP_FINDINGS_TENSORS_H

#include "dump/findings/onset.h"
#include "dump/findings/recent.h"
#include "tensor/sites.h"

/* A summary's step is the mark of that name. With no such mark, gpulog.watch's "input" starts each
 * step. With neither, the number only counts the earlier summaries of that site and name. */
typedef struct tensor_step {
  enum { STEP_UNKNOWN, STEP_COUNTED, STEP_MARKED } is;
  int64_t number;
} tensor_step;

/* Zeroed, it is empty. */
typedef struct tensor_findings {
  gl_map names, ranks;
  tensor_step latest; /* of the summary that was added last */
  uint64_t count;     /* of the bad ones */

  /* The first bad one: */
  onset start;
  tensor_step step;
  trouble kind;
  store records;    /* it comes last */
  bool has_earlier; /* they start with its own previous summary, which is from further back */
} tensor_findings;

/* Takes any group, before `kept` does. */
void tensors_add(tensor_findings *found, recent *kept, const gl_group *group);
void tensors_free(tensor_findings *found);

/* The value for a summary's site and name, and for `rank`. NULL if it is new, and there already are
 * `most`. */
void *find_by_tensor_name(gl_map *map, const gl_group *group, int32_t rank, size_t size,
                          size_t most);

#endif
