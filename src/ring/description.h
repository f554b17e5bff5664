/* A site's description, as the ring holds it, to a site and back. */
#ifndef GL_DESCRIPTION_H
#define GL_DESCRIPTION_H

#include "base/buffer.h"
#include "record/site.h"

#include <gpulog/detail/layout.h>

/* Formats of printf can be made up without end; past this many sites, their records are text. */
enum { GL_MANY_SITES = 1 << 16 };

/* The members of a description. No other string is NULL. */
typedef struct gl_description {
  gl_style style;
  gpulog_level level;
  uint32_t line;
  uint32_t argument_count;
  const uint8_t *types;
  const char *file, *function, *format, *source, *condition;
  const char *signature; /* its end, with a template's arguments; or NULL */
} gl_description;

/* From the first GL_UNIT bytes. 0 if no description can have the size that they give. */
uint32_t gl_description_size(const char *bytes);

/* Points `description` into `bytes`. False if they have been damaged. */
bool gl_description_read(const char *bytes, gl_description *description);

/* `out` must be empty. */
void gl_description_write(gl_buffer *out, const gl_description *description);

/* NULL if the description is not valid or memory ran out. */
const gl_site *gl_description_site(gl_site_table *sites, const gl_description *description);

#endif
