/* Reads device memory that another process has exported. */
#ifndef GL_IMPORT_H
#define GL_IMPORT_H

#include "cuda/allocation.h"
#include "cuda/device.h"

#include <stdint.h>

/* Set the first three, and zero the rest. */
typedef struct gl_import {
  int ordinal;
  int descriptor; /* or -1 */
  size_t size;
  gl_device device;
  gl_allocation allocation;
} gl_import;

/* The first read makes a context on the device, which lasts until it is let go. */
int gl_import_read(gl_import *import, uint64_t offset, void *out, size_t size);
void gl_import_let_go(gl_import *import);

#endif
