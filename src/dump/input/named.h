/* Checks the list of files that the command line names. */
#ifndef DUMP_NAMED_H
#define DUMP_NAMED_H

#include "file/parts.h"

/* Overlapping wildcards name a log twice, which would double its records and every count. This
 * keeps each file's first name, in order, and returns how many are left. */
size_t drop_repeated_files(char **paths, size_t count);

/* Whether any of the paths leads to this file. */
bool is_named(const char *path, char *const *named, size_t count);

/* A program that dies leaves its last records in FILE.rescued, which is easy to overlook. This adds
 * to the scanner's problem, if that is a cut and such a file is not among the named ones. */
void mention_rescued(gl_scanner *scanner, const char *path, char *const *named, size_t count);

#endif
