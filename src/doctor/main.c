/* gpulog-doctor: can this machine run kernels and log from them? */
#include "cuda/explain.h"
#include "doctor/probe.h"
#include "session/session.h"

#include <cuda_runtime_api.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first argument of the child that tries gpulog-run. Its second is the device. */
#define GL_PRINT_FLAG "--print-from"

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

static void show_versions(void) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  printf("gpulog %d.%d.%d, CUDA runtime %d.%d\n", GPULOG_VERSION_MAJOR, GPULOG_VERSION_MINOR,
         GPULOG_VERSION_PATCH, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  if (driver)
    printf("driver: supports CUDA %d.%d\n", driver / 1000, driver % 1000 / 10);
  else
    puts("driver: none");
}

static void describe_device(gl_buffer *out, int ordinal) {
  struct cudaDeviceProp device;
  gl_name_device(out, ordinal);
  if (cudaGetDeviceProperties(&device, ordinal) == cudaSuccess)
    gl_buffer_printf(
        out,
        "\n  size: %d SMs, %zu MiB"
        "\n  a block's limits: %d threads (%d x %d x %d), %d registers, %zu bytes of shared memory "
        "(%zu on request)"
        "\n  a grid's limits: %d x %d x %d blocks",
        device.multiProcessorCount, device.totalGlobalMem >> 20, device.maxThreadsPerBlock,
        device.maxThreadsDim[0], device.maxThreadsDim[1], device.maxThreadsDim[2],
        device.regsPerBlock, device.sharedMemPerBlock, device.sharedMemPerBlockOptin,
        device.maxGridSize[0], device.maxGridSize[1], device.maxGridSize[2]);
  if (gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT))
    gl_buffer_printf(out, "\n  watchdog: on; it stops kernels that run for some seconds");
  gl_explain_flags(out, ordinal);
}

/* In a child, which may crash harmlessly. In exclusive mode it must come before this process has a
 * context. */
static void try_takeover(gl_buffer *out, int ordinal) {
  char self[PATH_MAX];
  char command[200];
  /* The shell gets the path as a variable, so that no name needs quoting. */
  snprintf(command, sizeof command,
           "exec \"${DOCTOR%%/*}/gpulog-run\" --prefix --pattern 'taken {message}' \"$DOCTOR\" %s "
           "%d 2>&1",
           GL_PRINT_FLAG, ordinal);
  FILE *child = realpath("/proc/self/exe", self) && !setenv("DOCTOR", self, 1)
                    ? popen(command, "re") /* NOLINT(cert-env33-c): the command is fixed. */
                    : NULL;
  if (!child) {
    gl_buffer_printf(out, "\n  gpulog-run: cannot be tried: %s", strerror(errno));
    return;
  }
  char said[1024] = "";
  const size_t size = fread(said, 1, sizeof said - 1, child);
  const int status = pclose(child);
  if (!status && strcmp(said, "taken 42 words\n") == 0)
    gl_buffer_printf(out, "\n  gpulog-run: works; it took over a kernel's printf");
  else if (WIFSIGNALED(status))
    gl_buffer_printf(out, "\n  gpulog-run: does not work; a program under it died: %s",
                     strsignal(WTERMSIG(status)));
  else
    gl_buffer_printf(out, "\n  gpulog-run: does not work; a program under it said: %.*s",
                     (int)(size - (size && said[size - 1] == '\n')), said);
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
  describe_device(&text, ordinal);
  try_takeover(&text, ordinal);
  say(gl_buffer_text(&text));
  gl_buffer_free(&text);
  const int error = (int)cudaSetDevice(ordinal);
  cudaGetLastError();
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
    cudaSetDevice((int)strtol(arguments[2], NULL, 10));
    gl_print_probe();
    return cudaDeviceSynchronize() != cudaSuccess;
  }
  if (count > 1) {
    bool asked = strcmp(arguments[1], "--help") == 0 || strcmp(arguments[1], "-h") == 0;
    fputs(
        "usage: gpulog-doctor\nSays whether this machine can run kernels and log from them, and if "
        "not, why.\nIt tries each visible GPU, and exits with 0 only if all work.\n",
        asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  show_versions();
  bool settings_good = check_settings();
  int devices = 0;
  int error = (int)cudaGetDeviceCount(&devices);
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
