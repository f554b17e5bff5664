/* Which sites, blocks and threads the user asked for. The viewer and the GPU take the same
 * spellings and apply the same rules. */
#ifndef GL_FILTER_H
#define GL_FILTER_H

#include "record/group.h"

enum { GL_MAX_RULES = 64 }; /* items in one list */

/* "3" and "0-31" are linear, and use first[0] and last[0]. "1:0:0", "1:0" and "0-3:*:0" are
 * coordinates; an axis that is left out is 0. */
typedef struct gl_range {
  uint64_t coordinates; /* a flag, so wide that there is no padding for memcmp to meet */
  uint64_t first[3], last[3];
} gl_range;

/* An empty list takes everything. Each kind of list starts with its count. */
typedef struct gl_range_list {
  size_t count;
  gl_range items[GL_MAX_RULES];
} gl_range_list;

/* "attn.cu", "attn.cu:88" or "attn.cu:80-90". A directory before the name is dropped. */
typedef struct gl_site_rule {
  char base_name[256];
  uint32_t first_line, last_line;
} gl_site_rule;

typedef struct gl_site_list {
  size_t count;
  gl_site_rule items[GL_MAX_RULES];
} gl_site_list;

/* These add a comma-separated list's items to `list`; "" and "all" add none. On failure they append
 * the cause, with what is allowed, to `problem`, and add nothing. */
bool gl_parse_ranges(const char *text, gl_range_list *list, gl_buffer *problem);
/* Takes no coordinates. `allowed` tells the user what the items may be. */
bool gl_parse_numbers(const char *text, gl_range_list *list, const char *allowed,
                      gl_buffer *problem);
bool gl_parse_sites(const char *text, gl_site_list *list, gl_buffer *problem);
bool gl_parse_level(const char *text, gpulog_level *level, gl_buffer *problem);

bool gl_ranges_match(const gl_range_list *list, uint64_t linear, const uint32_t coordinates[3]);
bool gl_sites_match(const gl_site_list *list, const gl_site *site);

#endif
