/* Overlapping wildcards name a log twice, which would double its records and every count. */
#ifndef DUMP_REPEATS_H
#define DUMP_REPEATS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

bool is_same_file(const struct stat *one, const struct stat *other);

/* Keeps each file's first name, in order, and returns how many are left. */
size_t drop_repeated_files(char **paths, size_t count);

#endif
