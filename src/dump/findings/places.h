/* A record and the parts of its place, as findings and the page's lists spell them. */
#ifndef DUMP_PLACES_H
#define DUMP_PLACES_H

#include "dump/common/value.h"

/* With no final newline, and cut after about `most` bytes. */
void append_message(gl_buffer *out, const gl_group *group, uint32_t lane, size_t most);

/* All the parts below, and the launch and the kernel. */
void append_record_place(gl_buffer *out, const gl_group *group, uint32_t lane);

void append_device(gl_buffer *out, const gl_group *group, bool with_rank);
void append_block(gl_buffer *out, const gl_group *group);
void append_thread(gl_buffer *out, const gl_group *group, uint32_t lane);
void append_site(gl_buffer *out, const gl_site *site);

/* Nothing if there are none. */
void append_marks(gl_buffer *out, const char *before, const gl_group *group);

#endif
