/* A site's rows in the page's table, and the filters that select it. */
#ifndef DUMP_HTML_DESCRIPTION_H
#define DUMP_HTML_DESCRIPTION_H

#include "dump/stages/summary.h"
#include "record/site.h"

/* Appends members, each after a comma. There is a summary for each argument that is shown. */
void describe_site(gl_buffer *out, const gl_site *site, const summary *arguments);

#endif
