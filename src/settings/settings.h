/* gpulog_options and the environment, checked and merged. table.c describes each. */
#ifndef GL_SETTINGS_H
#define GL_SETTINGS_H

#include "record/filter.h"
#include "record/glob.h"
#include "settings/job.h"
#include "text/text.h"

#include <gpulog/gpulog.h>

typedef enum gl_setting {
  GL_SET_FILE,
  GL_SET_TEXT,
  GL_SET_PATTERN,
  GL_SET_PREFIX,
  GL_SET_JOIN,
  GL_SET_RING,
  GL_SET_DEVICES,
  GL_SET_FLUSH,
  GL_SET_RESCUE,
  GL_SET_ON_FULL,
  GL_SET_TIMEOUT,
  GL_SET_FILE_LIMIT,
  GL_SET_RATE,
  GL_SET_CONTROL,
  GL_SET_LOCATE,
  GL_SET_LEVEL, /* from here on, gpulog_configure can change them */
  GL_SET_SITE,
  GL_SET_BLOCK,
  GL_SET_THREAD,
  GL_SET_KERNEL,
  GL_SET_RANK,
  GL_SETTINGS
} gl_setting;

typedef struct gl_filters {
  gpulog_level level;
  gl_site_list sites;
  gl_range_list blocks, threads;
  int64_t since_ns; /* early records from before this time are not wanted */
} gl_filters;

/* A count of 0 is no limit. */
typedef struct gl_rate {
  long count;
  int64_t period_ns;
} gl_rate;

typedef struct gl_settings {
  char *given[GL_SETTINGS];   /* as gpulog_init's text; NULL for a default */
  char *changed[GL_SETTINGS]; /* as gpulog_configure's, or NULL */
  const char *file;           /* or NULL */
  bool afresh;                /* the log starts empty, whatever earlier sessions put in it */
  bool is_inherited;          /* see gl_session_bequeath; its memory is not its own */
  FILE *text;
  gl_pattern *pattern;
  bool prefix, join, locate;
  uint64_t ring;
  enum { GL_CURRENT_DEVICE, GL_ALL_DEVICES, GL_LISTED_DEVICES } which_devices;
  uint64_t devices; /* a bit for each that is listed */
  int64_t flush_ns, timeout_ns;
  bool rescue;
  const char *rescue_path; /* or NULL to search */
  gpulog_on_full on_full;
  uint64_t file_limit; /* or 0 */
  gl_rate rate;
  const char *control; /* or NULL */
  gl_filters filters;
  gl_glob_list kernels;
  gl_job job;
} gl_settings;

static inline bool gl_wants_no_device(const gl_settings *settings) {
  return settings->which_devices == GL_LISTED_DEVICES && !settings->devices;
}

/* The settings that meet a record when it is delivered, and not when it is logged. It has no
 * pointers and no padding, so it can be compared, and sent to gpulog-rescue. */
typedef struct gl_at_delivery {
  long rank, joins;
  uint64_t file_limit;
  gl_rate rate;
  gl_glob_list kernels;
  gl_site_list sites; /* for printf under gpulog-run, whose kernel does not know its line */
} gl_at_delivery;

gl_at_delivery gl_at_delivery_of(const gl_settings *settings);

struct gl_chunk;

/* What Python gives in place of gpulog_options, and what it is told in return.
 * python/gpulog/_native.py mirrors it. */
typedef struct gl_init_request {
  const char *const *settings; /* a name such as "ring", then its text, and so on; NULL ends it */
  FILE *text_stream;           /* takes the text, if there is any, unless GPULOG_TEXT is set */
  gpulog_handler *handler;
  gpulog_sink *sink; /* is added once earlier records have been delivered, and then set to NULL */
  size_t last;       /* these two are as in gl_callback */
  void (*prints)(const struct gl_chunk *chunk);
  bool afresh; /* not heeded for a log that is being written, or for `other_file` */

  bool uses_gpus;
  bool is_live;           /* records are delivered without a drain */
  const char *other_file; /* GPULOG_FILE, if it wins with another file than the request's */
} gl_init_request;

const char *gl_setting_variable(gl_setting which);

/* On failure these append the setting's name and what is allowed. Free the settings either way. */
bool gl_settings_read(gl_settings *settings, const gpulog_options *options, gl_buffer *problem);
bool gl_settings_read_request(gl_settings *settings, gl_init_request *request, gl_buffer *problem);
bool gl_settings_change(gl_settings *settings, const char *name, const char *value,
                        gl_buffer *problem);
/* Takes one of those that can change from `from`. */
void gl_settings_copy(gl_settings *settings, const gl_settings *from, gl_setting which);
void gl_settings_free(gl_settings *settings);

/* Appends the names of those that `later` gives and `first` does not share. */
void gl_settings_compare(const gl_settings *first, const gl_settings *later, gl_buffer *out);

/* Appends the site, block, thread and kernel filters that are in force, as variables with their
 * values. */
void gl_settings_name_filters(const gl_settings *settings, gl_buffer *out);

/* Appends a line for each variable that was probably meant as a setting. */
void gl_settings_find_misspelt(gl_buffer *out);

#endif
