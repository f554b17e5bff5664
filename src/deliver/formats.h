/* Takes records whose format came as an argument, and gives ordinary ones: their values at a site
 * with that format, or failing that their text. So no sink and no reader has to know of them. */
#ifndef GL_FORMATS_H
#define GL_FORMATS_H

#include "base/vector.h"
#include "record/maker.h"

/* The caller zeroes it, and sets up the maker, which gets the records. */
typedef struct gl_formats {
  gl_maker maker;
  GL_VECTOR(gpulog_argument) values;
  gl_buffer text;
} gl_formats;

/* The format is `format`, or if that is NULL, each record's first argument. */
void gl_formats_resolve(gl_formats *formats, const gl_group *group, const char *format);

void gl_formats_free(gl_formats *formats);

#endif
