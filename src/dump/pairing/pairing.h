/* Decides which site of one run is which site of another, although an edit may have moved it. */
#ifndef DUMP_PAIRING_H
#define DUMP_PAIRING_H

#include "record/site.h"

typedef struct site_pair {
  const gl_site *sites[2]; /* one may be NULL; two have the same format */
  uint64_t matched, different, only[2];
} site_pair;

typedef struct pairing {
  site_pair *pairs; /* by file and line */
  size_t count;
  site_pair **by_index[2]; /* NULL for the sites of notices */
} pairing;

pairing pair_sites(const gl_site_table *first, const gl_site_table *second);
void pairing_free(pairing *sites);

static inline const gl_site *either_site(const site_pair *pair) {
  return pair->sites[0] ? pair->sites[0] : pair->sites[1];
}

#endif
