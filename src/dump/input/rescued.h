/* A program that dies leaves its last records in FILE.rescued, which is easy to overlook. */
#ifndef DUMP_RESCUED_H
#define DUMP_RESCUED_H

#include "file/scanner.h"

/* Adds to the scanner's problem, if that is a cut and `path` has a rescued file that is not among
 * the `named` ones. */
void mention_rescued(gl_scanner *scanner, const char *path, char *const *named, size_t count);

#endif
