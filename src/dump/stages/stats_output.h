/* The figures of --stats as text, CSV or JSON Lines. */
#ifndef DUMP_STATS_OUTPUT_H
#define DUMP_STATS_OUTPUT_H

#include "dump/stages/stage.h"
#include "dump/stages/summary.h"

typedef enum stats_split { BY_NOTHING, BY_LAUNCH, BY_KERNEL, BY_NAME } stats_split;

/* One site's records, or with --by those of them that share a value. */
typedef struct site_stats {
  const gl_site *site;
  bool has_value;
  int32_t rank, device; /* of a launch */
  long double value;
  const char *kernel;
  uint64_t records, lost, skipped;
  summary *arguments;
} site_stats;

/* A site's rows are together, and those with a value come last among them. */
void write_stats(const options *settings, stats_split by, const site_stats *rows, size_t count,
                 bool uncounted_loss);

#endif
