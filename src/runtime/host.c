#include "runtime/host.h"

#include "ring/host_ring.h"
#include "runtime/drain.h"
#include "runtime/report.h"
#include "runtime/round.h"
#include "text/format.h"

static uint32_t thread_number(void) {
  static atomic_uint threads;
  static _Thread_local uint32_t plus_one;
  if (!plus_one)
    plus_one = ++threads;
  return plus_one - 1;
}

void gl_host_report(gpulog_level level, const char *text, int cuda_error) {
  gl_session *session = gl_session_acquire();
  if (!session)
    return;
  pthread_mutex_lock(&session->host_lock);
  gl_host_ring_report(&session->host_ring, level, text, cuda_error, thread_number());
  pthread_mutex_unlock(&session->host_lock);
  gl_session_release();
}

int gpulog_private_wanted(gpulog_level level, const char *file, unsigned line) {
  gl_session *session = gl_session_acquire();
  if (!session)
    return level >= GPULOG_LEVEL_INFO;
  const gl_filters *filters = &session->settings.filters;
  pthread_mutex_lock(&session->host_lock);
  bool wanted =
      level >= filters->level &&
      (!filters->sites.count ||
       gl_sites_match(&filters->sites, &(gl_site){.is.line = line, .base_name = basename(file)}));
  pthread_mutex_unlock(&session->host_lock);
  gl_session_release();
  return wanted;
}

/* With nowhere to keep it, the first record is shown, and any assert, which is about to abort. */
static void show_unrecorded(const char *bytes, const uint32_t *words, uint32_t count) {
  static atomic_bool told;
  gl_description description;
  if ((bytes[GL_STYLE_AT] != GL_STYLE_ASSERT && atomic_exchange(&told, true)) ||
      !gl_description_read(bytes, &description))
    return;
  gl_site_table sites = {0};
  gl_buffer message = {0};
  gl_group group = {.site = gl_description_site(&sites, &description),
                    .words = words,
                    .word_count = count,
                    .lanes = 1,
                    .selected = 1};
  if (group.site && words) {
    gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
    gl_cursor cursor = gl_cursor_at(&group);
    gl_cursor_next(&cursor, arguments);
    size_t skip = gl_style_carries_format(description.style) != 0;
    gl_format(&message, skip ? arguments[0].value.s : group.site->is.format, arguments + skip,
              description.argument_count - skip);
  }
  gl_warn("%s:%u logged \"%s\", but gpulog %s, so this and others like it are lost: %s",
          basename(description.file), description.line, gl_buffer_text(&message),
          gl_exited ? "has ended with the program's exit" : "is not started",
          gl_exited ? "call gpulog_init before making objects whose destructors log"
                    : "log between gpulog_init and gpulog_shutdown");
  gl_buffer_free(&message);
  gl_site_table_free(&sites);
}

/* Host code can wait, so a full ring is delivered, whatever GPULOG_ON_FULL says. */
static bool write_record(gl_session *session, uint32_t cell, const uint32_t *words, uint32_t count,
                         int64_t time_ns) {
  gl_ring *ring = &session->host_ring;
  bool possible = words && cell != GL_NO_CELL && count <= GL_MAX_PACKET / 4 - GL_HEADER_WORDS;
  for (int tries = 0; possible && tries < 100; tries++) {
    if (gl_host_ring_write(ring, cell, words, count, thread_number(), time_ns))
      return true;
    possible = !gl_in_callback;
    pthread_mutex_unlock(&session->host_lock);
    if (possible)
      gl_run_poll(session, "a host record");
    pthread_mutex_lock(&session->host_lock);
  }
  gl_host_ring_count_lost(ring, cell, count);
  return false;
}

int gpulog_private_write(const void *description, const unsigned *words, unsigned count,
                         unsigned long long first, unsigned long long time) {
  gl_session *session = gl_session_acquire();
  if (!session) {
    show_unrecorded(description, words, count);
    return false;
  }
  pthread_mutex_lock(&session->host_lock);
  uint32_t cell = gl_host_ring_cell(&session->host_ring, description);
  bool written = (first == ~0ULL || gl_host_ring_among_first(&session->host_ring, cell, first)) &&
                 write_record(session, cell, words, count, (int64_t)time);
  pthread_mutex_unlock(&session->host_lock);
  gl_session_release();
  return written;
}

unsigned long long gpulog_private_now(void) {
  return (unsigned long long)gl_now_ns();
}

void gpulog_private_flush(void) {
  gl_session *session = gl_in_callback ? NULL : gl_session_acquire();
  if (!session)
    return;
  gl_buffer assertion = {0};
  gl_run_round(session, &(gl_round){.flags = GL_LAST_ROUND, .assertion = &assertion});
  if (assertion.size && session->settings.text != stderr)
    gl_warn("aborting for gpulog_assert at %s", gl_buffer_text(&assertion));
  gl_run_round(session, &(gl_round){.sight = GL_HOST_ONLY});
  gl_buffer_free(&assertion);
  gl_session_release();
}
