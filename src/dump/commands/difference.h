/* Compares a record of one run with its partner in another, and words the result. */
#ifndef DUMP_DIFFERENCE_H
#define DUMP_DIFFERENCE_H

#include "dump/options/options.h"
#include "dump/pairing/pairing.h"

typedef struct record_pair {
  const gl_group *groups[2]; /* NULL where a run lacks the record */
  uint32_t lane;
  uint64_t occurrence; /* of the site in this thread, from 1 */
  argument_list arguments[2];
  uint32_t argument, element; /* the first that differs */
} record_pair;

/* Reads the arguments of the groups that are there, and finds the first that differs. */
bool records_differ(const options *settings, record_pair *records);

/* Appends a few lines on records that differ. `launches` has each run's number for theirs. */
void describe_difference(gl_buffer *out, const record_pair *records, const uint32_t launches[2]);

/* Appends a row for each pair that has records. */
void describe_pairs(gl_buffer *out, const pairing *sites);

#endif
