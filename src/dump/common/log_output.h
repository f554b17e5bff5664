/* Writes groups to a log file: a temporary one, or that of --recover. */
#ifndef DUMP_LOG_OUTPUT_H
#define DUMP_LOG_OUTPUT_H

#include "dump/common/store.h"
#include "file/writer.h"

typedef struct log_output {
  const char *name; /* for messages */
  gl_writer writer;
  gl_encoder *encoder;
  store pending;
  const gl_site *last_site;
  const gl_labels *last_labels;
  size_t site_text; /* no less than the pending sites and kernels' names hold */
} log_output;

void log_output_start(log_output *log, int descriptor, const char *name);

/* The file has no name, so it goes with its descriptor however the program ends. */
void log_output_start_temporary(log_output *log);
void log_output_put(log_output *log, const gl_group *group);

/* Returns the descriptor, which is still open. */
int log_output_finish(log_output *log);

#endif
