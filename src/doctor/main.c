/* gpulog-doctor: can this machine run kernels and log from them? */
#include "cuda/survey.h"
#include "doctor/probe.h"
#include "doctor/takeover.h"
#include "session/session.h"

#include <stdlib.h>
#include <unistd.h>

static void say(const char *text) {
  gl_buffer escaped = {0};
  gl_text_escape(&escaped, text, strlen(text));
  puts(gl_buffer_text(&escaped));
  gl_buffer_free(&escaped);
}

static void say_report(gpulog_status status, const char *text, void *context) {
  (void)status, (void)context;
  say(text);
}

static void say_and_free(gl_buffer *text) {
  say(gl_buffer_text(text));
  gl_buffer_free(text);
}

/* Then it drops those that would hide the probe's records, or write over the user's log. */
static bool check_settings(void) {
  gl_settings settings;
  gl_buffer problem = {0};
  bool good = gl_settings_read(&settings, &(gpulog_options)GPULOG_OPTIONS_INIT, &problem);
  if (!good)
    say(gl_buffer_text(&problem));
  gl_settings_free(&settings);
  gl_buffer_free(&problem);
  for (gl_setting which = 0; which < GL_SETTINGS; which++)
    if (!good || (which != GL_SET_RESCUE && which != GL_SET_RING))
      unsetenv(gl_setting_variable(which));
  return good;
}

static void count_correct(const gpulog_record *record, void *count) {
  *(int *)count += record->kind == GPULOG_KIND_MESSAGE &&
                   record->arguments[0].value.u == (uint64_t)record->thread[0] * record->thread[0];
}

static void show_rescue(int ordinal) {
  gl_session *session = gl_session_acquire();
  gl_totals totals;
  if (!session->settings.rescue)
    puts("  rescue: off, so a fault loses the records that are still in the ring");
  else if (!gl_gpu_state_of(gl_devices_gpu(session->devices, ordinal)).shared)
    puts("  rescue: not available, so the ring is in host memory");
  else if (gl_rescuer_as_reader(session->rescuer)
               .read(session->rescuer, ordinal, offsetof(gl_control, totals), &totals,
                     sizeof totals) ||
           !totals.head[GL_MAIN_TRACK].value)
    puts("  rescue: gpulog-rescue starts but cannot read the ring, so a fault loses what is in it; "
         "GPULOG_FLUSH=100ms keeps that short");
  else
    puts("  rescue: works; gpulog-rescue read the ring");
  gl_session_release();
}

static bool try_device(int ordinal) {
  gl_buffer text = {0};
  gl_buffer_printf(&text, "\n");
  gl_survey_device(&text, ordinal);
  gl_buffer_printf(&text, "\n");
  gl_try_takeover(&text, ordinal);
  say_and_free(&text);
  int error = gl_survey_choose(ordinal);
  if (error) {
    say(gpulog_explain(error));
    return false;
  }
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.text = "off";
  options.handler = say_report;
  if (gpulog_init(&options))
    return false;
  int correct = 0;
  bool good = !gpulog_add_sink(count_correct, &correct) && !gl_run_probe();
  printf("  logging: a kernel logged %d records, and %d came back correct\n",
         good ? GL_PROBE_THREADS : 0, correct);
  if (good)
    show_rescue(ordinal);
  good &= !gpulog_shutdown() && correct == GL_PROBE_THREADS;
  gpulog_remove_sink(count_correct, &correct);
  return good;
}

int main(int count, char **arguments) {
  if (count == 3 && strcmp(arguments[1], GL_PRINT_FLAG) == 0) {
    gl_survey_choose((int)strtol(arguments[2], NULL, 10));
    gl_print_probe();
    return gl_survey_wait() != 0;
  }
  if (count > 1) {
    bool asked = strcmp(arguments[1], "--help") == 0 || strcmp(arguments[1], "-h") == 0;
    fputs(
        "usage: gpulog-doctor\nSays whether this machine can run kernels and log from them, and if "
        "not, why.\nIt tries each visible GPU, and exits with 0 only if all work.\n",
        asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  gl_buffer versions = {0};
  gl_survey_versions(&versions);
  say_and_free(&versions);
  bool settings_good = check_settings();
  int devices = 0;
  int error = gl_survey_count(&devices);
  if (error)
    say(gpulog_explain(error));
  int working = 0;
  for (int i = 0; !error && i < devices; i++)
    working += try_device(i);
  if (!working)
    puts("\nThis machine cannot log from kernels.");
  else if (working < devices)
    printf("\nOnly %d of its %d GPUs can log from kernels.\n", working, devices);
  else
    printf("\nThis machine can log from kernels%s.\n",
           settings_good ? "" : ", once the setting above is corrected");
  return working && working == devices && settings_good ? 0 : 1;
}
