#include "dump/common/log_output.h"

#include "base/descriptor.h"
#include "dump/common/console.h"

#include <errno.h>

static void check(const log_output *log, int error) {
  if (error)
    console_fail_to_write(log->name, error);
}

void log_output_start(log_output *log, int descriptor, const char *name) {
  *log = (log_output){.name = name, .encoder = must_have(gl_encoder_create())};
  check(log, gl_writer_start(&log->writer, descriptor));
}

void log_output_start_temporary(log_output *log) {
  const int descriptor = gl_temporary_file();
  console_check_file_limit(descriptor < 0 ? errno : 0);
  if (descriptor < 0)
    console_fail("cannot make a temporary file in %s: %s; set TMPDIR to another folder",
                 gl_temporary_folder(), strerror(errno));
  log_output_start(log, descriptor, "a temporary file (TMPDIR says where they go)");
}

static void flush(log_output *log) {
  if (log->pending.records) {
    check(log, gl_encoder_encode(log->encoder, store_batch(&log->pending)) ? 0 : ENOMEM);
    check(log, gl_writer_append(&log->writer, log->encoder));
  }
  store_clear(&log->pending);
  log->last_site = NULL;
  log->last_labels = NULL;
  log->site_text = 0;
}

void log_output_put(log_output *log, const gl_group *group) {
  /* One site's text is at most a little over half of the limit. */
  if (!store_has_room(&log->pending, group) || log->site_text > GL_BATCH_SITES_TEXT / 4)
    flush(log);
  if (group->site != log->last_site) {
    const gl_site_definition *site = &group->site->is;
    log->site_text += strlen(site->file) + strlen(site->function) + strlen(site->format) +
                      strlen(site->template_arguments);
    for (uint32_t i = 0; i < site->argument_count; i++)
      log->site_text += strlen(site->names[i]);
    log->last_site = group->site;
  }
  if (group->labels != log->last_labels)
    log->site_text += strlen(gl_kernel_of(group));
  log->last_labels = group->labels;
  store_add(&log->pending, group);
}

int log_output_finish(log_output *log) {
  flush(log);
  check(log, gl_writer_finish(&log->writer));
  gl_encoder_destroy(log->encoder);
  log->encoder = NULL;
  store_free(&log->pending);
  return log->writer.file.number;
}
