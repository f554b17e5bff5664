/* The things that gpulog-dump can be asked to do. */
#ifndef DUMP_COMMANDS_H
#define DUMP_COMMANDS_H

#include "dump/input/merge.h"
#include "dump/options/options.h"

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

#endif
