/* The things that gpulog-dump can be asked to do. */
#ifndef DUMP_COMMANDS_H
#define DUMP_COMMANDS_H

#include "dump/input/merge.h"
#include "dump/options/options.h"
#include "dump/pairing/pairing.h"

/* Everything that is a chain of stages: all but --check and --diff. */
void run_replay(const options *settings, gl_pool *pool);
void run_check(const options *settings);
void run_diff(const options *settings, gl_pool *pool);

/* Sets up `input` and merges the files by time. */
merge *open_files(reading *input, const options *settings, gl_pool *pool, char *const *paths,
                  size_t count);

/* Ends the program unless some file was a log: an empty table or trace would pass for a result. */
void require_a_log(const reading *input);

/* Whether a followed file is still growing, after a short sleep if so. */
bool await_growth(const merge *files);

/* For --diff: a record of one run, and its partner in the other. */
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
