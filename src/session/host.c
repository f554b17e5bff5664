/* Records from host code. */
#include "base/now.h"
#include "base/thread.h"
#include "report/host_log.h"
#include "report/report.h"
#include "session/drain.h"
#include "session/start.h"
#include "text/format.h"

/* As gl_lock_host_session, but first it lets any other thread finish ending or starting a session.
 * Until then there may be no ring and no filters, although there will be. */
static const gl_session *lock_after_change(void) {
  if (!gl_is_nested() && gl_life_lock(&(gl_session *){NULL}, 0))
    gl_life_unlock();
  return gl_lock_host_session();
}

int gpulog_private_wanted(gpulog_level level, const char *file, unsigned line) {
  gl_session_demand();
  if (!gl_session_number() && !gl_bequest && lock_after_change())
    gl_life_unlock();
  return gl_host_log_wants(level, file, line);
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
  const bool exited = gl_session_phase() == GL_EXITED;
  gl_warn("%s:%u logged \"%s\", but gpulog %s, so this and others like it are lost: %s",
          basename(description.file), description.line, gl_buffer_text(&message),
          exited ? "has ended with the program's exit" : "is not started",
          exited ? "call gpulog_init before making objects whose destructors log"
                 : "log between gpulog_init and gpulog_shutdown");
  gl_buffer_free(&message);
  gl_site_table_free(&sites);
}

/* Host code can wait, so a full ring is delivered, whatever GPULOG_ON_FULL says. */
static gl_fate write_when_room(gl_host_record *record, bool is_before_start) {
  gl_fate fate = gl_host_log_write(record, true);
  for (int polls = 0; fate == GL_RING_FULL; fate = gl_host_log_write(record, polls < 100)) {
    /* A callback or a signal handler may be within a delivery. */
    if (!is_before_start && gl_is_nested())
      return gl_host_log_write(record, false);
    gl_session *session = gl_session_acquire();
    if (session) {
      gl_run_poll(session, "a host record");
      gl_session_release();
      polls++;
    } else {
      /* The session is ending, and that delivers or seals the ring. */
      gl_sleep_ns(GL_MILLISECOND);
    }
  }
  return fate;
}

int gpulog_private_write(const void *description, const unsigned *words, unsigned count,
                         unsigned long long first, unsigned long long time) {
  gl_host_record record = {description, words, count, .first = first, .time_ns = (int64_t)time};
  const gl_session *before_start = gl_lock_host_session();
  gl_fate fate = write_when_room(&record, before_start);
  if (fate == GL_NO_RING && !before_start) {
    before_start = lock_after_change();
    fate = write_when_room(&record, before_start);
  }
  if (fate == GL_NO_RING)
    fate = gl_host_log_write(&record, false);
  if (fate == GL_NO_RING)
    show_unrecorded(description, words, count);
  if (before_start) {
    /* As printf would to a terminal: nothing would deliver it after a signal. */
    gl_sinks_deliver_host(before_start->sinks, (gl_delivery){.quiet = true});
    gl_life_unlock();
  }
  return fate == GL_WRITTEN;
}

unsigned long long gpulog_private_now(void) {
  return (unsigned long long)gl_quick_now_ns(&gl_this_thread()->clock);
}
