/* The compiler may make one load or store of those of two branches. Its table then gives that the
 * line of a neighbour, and does not say so. But the PTX that the cubin keeps shows the shape. */
#ifndef GL_MERGED_H
#define GL_MERGED_H

#include "run/image/lines.h"

/* Some accesses that the programmer has written have that shape too. */
bool gl_may_be_merged(gl_bytes cubin, uint32_t section, uint64_t offset);

#endif
