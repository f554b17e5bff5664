#include "cuda/diagnosis.h"

#include "base/thread.h"
#include "cuda/driver.h"
#include "cuda/errors.h"
#include "cuda/explain.h"
#include "cuda/modules.h"
#include "report/report.h"
#include "report/suspects.h"

#include <gpulog/detail/layout.h>

/* Once `code` is set, the rest never changes. */
static pthread_mutex_t fault_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  int code;
  gl_buffer place, text;
} first_fault;

void gl_name_place(gl_buffer *out, gl_place place) {
  gl_buffer_printf(out, "%.200s", place.call);
  if (place.file)
    gl_buffer_printf(out, " at %s:%d", basename(place.file), place.line);
}

static void add_device(gl_buffer *out, int ordinal) {
  if (ordinal < 0)
    return;
  gl_buffer_printf(out, "\n  on: ");
  gl_name_device(out, ordinal);
}

/* What follows the headline. */
static void add_facts(gl_buffer *out, int code, int ordinal, const gl_place *noticed) {
  if (code) {
    gl_buffer_printf(out, "\n  error: ");
    gl_name_error(out, code);
  }
  if (noticed) {
    gl_buffer_printf(out, "\n  noticed by: ");
    gl_name_place(out, *noticed);
  }
  add_device(out, gl_error_of(code)->origin == GL_FROM_MACHINE ? -1 : ordinal);
}

/* It takes the context away if the file has no code for that. */
static void try_loading(const gpulog_private_module *module, uint64_t number, void *argument) {
  (void)number;
  CUcontext *context = argument;
  if (*context && module->layout_version == GL_LAYOUT_VERSION &&
      gl_lacks_code(gl_module_locate(module, *context, &(gl_variables){0})))
    *context = NULL;
}

/* A pending error belongs to a thread, which may have changed its device since. This moves
 * `ordinal` to a device in use that explains the error, and returns whether it stays a guess. */
static bool trace_to_device(int code, int *ordinal) {
  const int count = gl_device_count();
  int culprit = -1;
  bool others_in_use = false;
  for (int i = 0; count > 1 && i < count && culprit < 0; i++) {
    const int candidate = (*ordinal + i) % count;
    CUcontext context = gl_retain_if_active(candidate);
    if (!context)
      continue;
    others_in_use |= i > 0;
    if (gl_lacks_code(code))
      gl_modules_each(0, UINT64_MAX, try_loading, &context);
    gl_cu.DevicePrimaryCtxRelease(candidate);
    culprit = context ? -1 : candidate;
  }
  *ordinal = culprit < 0 ? *ordinal : culprit;
  return others_in_use && culprit < 0;
}

gpulog_status gl_diagnose_pending(int code, int ordinal, gl_place place) {
  static const char *const headlines[] = {
      [GL_FROM_LAUNCH_OR_CALL] =
          "either a launch was refused, so its kernel never ran, or an earlier unchecked call on "
          "this thread failed: both leave this error",
      [GL_FROM_LAUNCH] = "a launch was refused, so its kernel never ran",
      [GL_FROM_CALL] = "an earlier unchecked call on this thread failed; a launch cannot cause "
                       "this error",
      [GL_FROM_MACHINE] = "CUDA cannot start, so no kernel has run"};
  gl_origin origin = gl_error_of(code)->origin;
  gl_buffer text = {0};
  gl_buffer_printf(&text, "%s", headlines[origin]);
  bool guessed = origin != GL_FROM_MACHINE && trace_to_device(code, &ordinal);
  add_facts(&text, code, ordinal, &place);
  if (guessed)
    gl_buffer_printf(&text, ", or another that this thread has used");
  if (origin != GL_FROM_MACHINE)
    gl_describe_last_check(&text);
  gl_explain_error(&text, code, ordinal);
  if (origin == GL_FROM_CALL || origin == GL_FROM_LAUNCH_OR_CALL)
    gl_buffer_printf(&text, "\n  to find it: put GPULOG_CHECK around the calls since then");
  return gl_report_and_free(GPULOG_ERROR_CUDA, code, &text);
}

/* `text` has the headline. */
static gpulog_status explain(gl_buffer *text, int code, int ordinal, const char *details) {
  add_facts(text, code, ordinal, NULL);
  gl_buffer_printf(text, "%s", details);
  gl_explain_error(text, code, ordinal);
  return gl_report_and_free(GPULOG_ERROR_CUDA, code, text);
}

gpulog_status gl_diagnose_call(int code, int ordinal, gl_place place) {
  gl_buffer text = {0};
  gl_name_place(&text, place);
  gl_buffer_printf(&text, " failed");
  return explain(&text, code, ordinal, "");
}

gpulog_status gl_diagnose_launch(int code, int ordinal, const gpulog_private_launch *launch,
                                 const char *details) {
  gl_buffer text = {0};
  gl_buffer_printf(&text, "the launch of ");
  gl_name_launch(&text, launch);
  gl_buffer_printf(&text, " was refused, so the kernel never ran");
  add_facts(&text, code, ordinal, NULL);
  gl_buffer_printf(&text, "%s", details);
  bool about_limits = code == CUDA_ERROR_INVALID_VALUE || code == 9 /* invalid configuration */ ||
                      code == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  if (!about_limits || !gl_explain_limits(&text, launch, ordinal))
    gl_explain_error(&text, code, ordinal);
  return gl_report_and_free(GPULOG_ERROR_CUDA, code, &text);
}

gpulog_status gl_diagnose_unloadable(int code, int ordinal, const char *name, const char *details) {
  gl_buffer text = {0};
  gl_buffer_printf(&text, "%.200s was refused as it was loaded, so it cannot run", name);
  return explain(&text, code, ordinal, details);
}

gpulog_status gl_diagnose_own(int code, int ordinal, const char *what) {
  if (gl_is_fatal(code))
    return gl_diagnose_fault(code, ordinal, (gl_place){"gpulog's own work", NULL, 0},
                             (gl_evidence){"", false}, false);
  gl_buffer text = {0};
  gl_buffer_printf(&text, "%s", what);
  return explain(&text, code, ordinal, "");
}

static gpulog_status diagnose_repeat(gl_place place, bool closing) {
  static atomic_bool told;
  gl_buffer text = {0};
  gl_name_place(&text, place);
  gl_buffer_printf(&text, " only repeats the fatal error that was noticed by %s",
                   first_fault.place.data);
  if (!closing && !atomic_exchange(&told, true))
    gl_warn("%s; more repeats are not shown", gl_buffer_text(&text));
  gl_buffer_printf(&text, ":\n%s", first_fault.text.data);
  gl_remember(GPULOG_ERROR_CUDA, first_fault.code, gl_buffer_text(&text));
  gl_buffer_free(&text);
  return GPULOG_ERROR_CUDA;
}

static bool context_has_failed(CUcontext context) {
  GL_VISIT(context);
  return gl_is_fatal((int)gl_cu.StreamQuery(CU_STREAM_PER_THREAD));
}

static bool has_failed(int ordinal) {
  CUcontext context = NULL;
  if (!gl_device_is_active(ordinal))
    return false;
  const CUresult error = gl_cu.DevicePrimaryCtxRetain(&context, ordinal);
  if (error)
    return gl_is_fatal((int)error);
  const bool failed = context_has_failed(context);
  gl_cu.DevicePrimaryCtxRelease(ordinal);
  return failed;
}

/* A fault can fail every device that the process uses. Then none of them may be singled out. */
static void add_suspects(gl_buffer *out, int code, int ordinal, gl_place place) {
  uint64_t others = 0;
  for (int i = 0; i < GL_MIN(gl_device_count(), 64); i++)
    others |= (uint64_t)(i != ordinal && has_failed(i)) << i;
  /* The call that met the error may have been for another device's stream or event. */
  const bool is_sound = others && ordinal >= 0 && !has_failed(ordinal) &&
                        !(gl_current_context() && gl_current_device() == ordinal &&
                          context_has_failed(gl_current_context()));
  const uint64_t failed = others | (is_sound ? 0 : 1ULL << GL_MAX(ordinal, 0) % 64);
  const bool is_one = !(failed & (failed - 1));
  ordinal = is_sound ? __builtin_ctzll(others) : ordinal;
  add_facts(out, code, is_one ? ordinal : -1, &place);
  if (is_one) {
    gl_describe_suspects(out, ordinal, "this device");
    return;
  }
  gl_buffer_printf(out, "\n  on: one of the devices below, which all report the error");
  for (uint64_t rest = failed; rest; rest &= rest - 1) {
    gl_buffer name = {0};
    gl_name_device(&name, __builtin_ctzll(rest));
    gl_describe_suspects(out, __builtin_ctzll(rest), gl_buffer_text(&name));
    gl_buffer_free(&name);
  }
}

gpulog_status gl_diagnose_fault(int code, int ordinal, gl_place place, gl_evidence evidence,
                                bool closing) {
  const int met = code;
  code = gl_assert_has_failed ? CUDA_ERROR_ASSERT : code;
  gl_lock(&fault_lock);
  bool is_repeat = first_fault.code;
  if (!is_repeat) {
    gl_buffer *text = &first_fault.text;
    first_fault.code = code;
    gl_name_place(&first_fault.place, place);
    gl_buffer_printf(text, GL_FAULT_HEADLINE);
    if (evidence.names_kernel)
      add_facts(text, code, ordinal, &place);
    else
      add_suspects(text, code, ordinal, place);
    gl_buffer_printf(text, "%s", evidence.details);
    if (met != code) {
      gl_buffer_printf(text, "\n  after the assert, another thread met: ");
      gl_name_error(text, met);
    }
    if (!evidence.names_kernel)
      gl_explain_error(text, code, ordinal);
    gl_buffer_printf(text, "\n  from now on: CUDA calls in this process fail with the same error");
  }
  gl_unlock(&fault_lock);
  if (first_fault.place.failed || first_fault.text.failed)
    return gl_report(GPULOG_ERROR_CUDA, code, "a kernel failed, and the host is out of memory");
  return is_repeat ? diagnose_repeat(place, closing)
                   : gl_report(GPULOG_ERROR_CUDA, code, first_fault.text.data);
}

gpulog_status gl_diagnose_timeout(int ordinal, gl_place place, double seconds,
                                  const char *evidence) {
  gl_buffer text = {0};
  gl_buffer_printf(&text, GL_TIMEOUT_HEADLINE, seconds);
  add_facts(&text, 0, ordinal, &place);
  gl_describe_suspects(&text, ordinal, "this device");
  gl_buffer_printf(&text, "%s\n  to see where its warps are now: gpulog-run --locate --timeout %g",
                   evidence, seconds);
  return gl_report_and_free(GPULOG_ERROR_TIMEOUT, 0, &text);
}

const char *gpulog_explain(int cuda_error) {
  gl_buffer text = {0};
  gl_name_error(&text, cuda_error);
  if (cuda_error) {
    gl_origin origin = gl_error_of(cuda_error)->origin;
    int ordinal = origin == GL_FROM_MACHINE || !gl_device_count() ? -1 : gl_current_device();
    add_device(&text, ordinal);
    if (origin == GL_FROM_LAUNCH)
      gl_buffer_printf(&text, "\n  cause: a launch was refused, so its kernel never ran");
    if (origin == GL_FROM_CALL)
      gl_buffer_printf(&text, "\n  cause: a call failed; a launch cannot cause this error");
    if (origin == GL_FROM_FAULT)
      gl_buffer_printf(&text, "\n  cause: a kernel failed while it ran; every later call in this "
                              "process repeats the error");
    gl_explain_error(&text, cuda_error, ordinal);
  }
  return gl_keep_for_thread(&text);
}
