/* Where each warp last logged: the report on a hang. */
#ifndef GL_LAST_H
#define GL_LAST_H

#include "record/group.h"

typedef struct gl_last gl_last;

gl_last *gl_last_create(void);
void gl_last_destroy(gl_last *last);

/* Takes groups in the order that they were logged; their sites must outlast the report. Host
 * groups and groups with nothing selected are passed over, and a loss marks the report as
 * incomplete. Memory is bounded, and the report says if warps were left out for that. */
void gl_last_add(gl_last *last, const gl_group *group);
void gl_last_mark_incomplete(gl_last *last);

/* Appends whole lines: the latest `launch_limit` launches (0 for all) and each device's last,
 * newest first, and for each its sites, the odd ones out first. Returns how many launches that
 * leaves out. Names and formats are as the log has them, so escape the text for a terminal. */
size_t gl_last_report(gl_last *last, size_t launch_limit, gl_buffer *out);

#endif
