#include "run/hooks/locate.h"

#include "base/descriptor.h"
#include "cuda/driver.h"
#include "report/report.h"
#include "report/suspects.h"
#include "run/hooks/asserts.h"
#include "run/hooks/blame.h"
#include "run/hooks/call.h"
#include "run/hooks/session.h"
#include "session/drain.h"
#include "session/round.h"
#include "session/stop.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The dump, in words ---- */

enum { MOST_GRIDS = 8, MOST_STOPS = 12 };

static const char *name_of(const char *symbol) {
  symbol = gl_function_itself(symbol);
  gl_kernel *known = *symbol ? gl_kernel_called(symbol) : NULL;
  return known ? gl_kernel_name(known) : symbol;
}

static void append_place(gl_buffer *out, const gl_dump_place *place) {
  for (const gl_line *at = place->chain; at < place->chain + place->depth; at++)
    gl_buffer_printf(out, "%s%s:%u%s%.100s", at > place->chain ? ", inlined at " : "",
                     basename(at->file), at->line, *at->function ? " in " : "",
                     name_of(at->function));
  if (!place->depth)
    gl_buffer_printf(out, "%.100s%s0x%llx", name_of(place->function), *place->function ? "+" : "",
                     (unsigned long long)place->offset);
}

static void append_warp(gl_buffer *out, gl_dump_warp warp, const gl_dump_grid *grid) {
  gl_buffer_printf(out, "block ");
  gl_append_index(out, warp.block, grid->size);
  gl_buffer_printf(out, ", warp %u", warp.number);
}

static bool blame(gl_buffer *out, const char *symbol, const gl_dump_grid *grid) {
  return gl_blame(
      out, -1,
      grid ? (gl_culprit){name_of(symbol), 0, grid->size, grid->block_size, grid->arguments}
           : (gl_culprit){.name = name_of(symbol)});
}

static void describe_fault(gl_buffer *out, const gl_dump_fault *fault) {
  gl_buffer_printf(out, "\n  fault: %s", fault->kind);
  if (*fault->place.function || fault->place.offset) {
    gl_buffer_printf(out, "\n  %s: ",
                     !fault->is_exact       ? "at or before"
                     : fault->may_be_merged ? "at or near"
                                            : "at");
    append_place(out, &fault->place);
    gl_buffer_printf(out, "%s",
                     !fault->place.depth ? "; build with -lineinfo to get the line"
                     : fault->may_be_merged
                         ? "; the compiler may have merged the accesses of two branches"
                         : "");
  }
  if (fault->has_warp) {
    gl_buffer_printf(out, "\n  in: ");
    append_warp(out, fault->warp, fault->grid);
  }
  blame(out, fault->kernel, fault->grid);
}

static void describe_grid(gl_buffer *out, const gl_dump_grid *grid) {
  blame(out, grid->kernel, grid);
  gl_buffer_printf(out, "\n  its warps are now, the odd ones first:");
  for (const gl_dump_stop *stop = grid->stops.at;
       stop < grid->stops.at + GL_MIN(grid->stops.count, MOST_STOPS); stop++) {
    gl_buffer_printf(out, "\n    %zu at ", stop->warps);
    append_place(out, &stop->place);
    gl_buffer_printf(out, " (%s", stop->warps > 1 ? "the first is " : "");
    append_warp(out, stop->example, grid);
    gl_buffer_printf(out, ")");
  }
  if (grid->stops.count > MOST_STOPS)
    gl_buffer_printf(out, "\n    more at %zu other places", grid->stops.count - MOST_STOPS);
}

/* Where a kernel has failed, or else where each running kernel's warps are. */
static void describe_dump(gl_buffer *out, const gl_dump *dump, const char *problem) {
  size_t running = 0;
  if (!problem && dump->fault.kind)
    describe_fault(out, &dump->fault);
  GL_EACH (grid, &dump->grids)
    if (!problem && !dump->fault.kind && grid->stops.count && running++ < MOST_GRIDS)
      describe_grid(out, grid);
  if (running > MOST_GRIDS)
    gl_buffer_printf(out, "\n  %zu more kernels are running", running - MOST_GRIDS);
  if (problem || (!dump->fault.kind && !running)) {
    gl_buffer_printf(out, "\n  not located: the driver's core dump is of no use, since %s",
                     problem ? problem : "no kernel was running");
    gl_describe_suspects(out, -1, "the GPU");
  }
}

/* ---- Getting one ---- */

/* As cuda.h has them from 12.5 on. */
enum { ON_EXCEPTION = 1, ON_REQUEST = 4, DUMP_FILE, REQUEST_PIPE, CONTENTS };
/* No memory. With constant memory, driver 580 gives up on a kernel that has an assert. */
enum { LIGHT_CONTENTS = 0x2f };

/* As after abort, and as timeout(1) has it. */
enum { FAULT_STATUS = 134, TIMEOUT_STATUS = 124 };
#define DUMP_PATIENCE_NS (60 * GL_SECOND)

atomic_bool gl_locates;
static int dump_file = -1;
static char pipe_path[PATH_MAX];
static pid_t owner;
static atomic_bool is_ending, has_dump;
static const char *_Atomic late_call; /* NULL unless gpulog has asked for the dump */
static int64_t late_after_ns;

void gl_wait_if_ending(void) {
  while (is_ending)
    gl_sleep_ns(GL_MILLISECOND);
}

/* A forked child must leave its parent's. */
static void remove_pipe(void) {
  if (getpid() == owner)
    unlink(pipe_path);
}

/* Returns the exit status. A kernel may fail just as a dump is asked for. */
static int report(const gl_session *session, gl_bytes file) {
  gl_dump dump;
  const char *problem = gl_dump_read(file, &dump);
  gl_buffer details = {0};
  if (session)
    gl_run_round(session, &(gl_round){GL_READ_FROZEN, .delivery.flags = GL_LAST_ROUND});
  const bool is_assert = session && gl_describe_asserts(session, &dump, &details);
  if (!is_assert || dump.fault.error)
    describe_dump(&details, &dump, problem);
  const bool is_hang = late_call && !is_assert && !dump.fault.kind;
  gl_buffer text = {0};
  if (is_hang)
    gl_buffer_printf(&text, GL_TIMEOUT_HEADLINE "\n  noticed by: %s", (double)late_after_ns / 1e9,
                     late_call);
  gl_buffer_printf(&text, "%s%s\n  the program ends here, since --locate has stopped the GPU",
                   is_hang ? "" : GL_FAULT_HEADLINE, gl_buffer_text(&details));
  gl_report(is_hang ? GPULOG_ERROR_TIMEOUT : GPULOG_ERROR_CUDA,
            is_assert ? CUDA_ERROR_ASSERT : dump.fault.error, gl_buffer_text(&text));
  return is_hang ? TIMEOUT_STATUS : FAULT_STATUS;
}

/* The driver may hold its locks, so this makes no CUDA call. */
static void before_abort(void) {
  struct stat facts;
  if (fstat(dump_file, &facts) || !facts.st_size || gl_is_nested() || getpid() != owner)
    return;
  is_ending = true;
  if (atomic_exchange(&has_dump, true))
    gl_wait_if_ending();
  remove_pipe();
  /* Should one of gpulog's locks never come free, the program must still end. */
  signal(SIGALRM, SIG_DFL);
  alarm(DUMP_PATIENCE_NS / GL_SECOND);
  if (!ftrylockfile(stdout)) {
    fflush(stdout);
    funlockfile(stdout);
  }
  const char *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, dump_file, 0);
  gl_session *session = gl_session_acquire();
  const int status =
      report(session, (gl_bytes){bytes, bytes == MAP_FAILED ? 0 : (size_t)facts.st_size});
  if (session)
    gl_end_frozen(session);
  _exit(status);
}

/* Returns NULL, or why there will be no dumps. The driver could be told not to abort after a dump,
 * but then later calls would succeed as if nothing had failed. */
static const char *ask_for_dumps(bool on_request) {
  gl_cuCoredumpSetAttributeGlobal *set = GL_CU(CoredumpSetAttributeGlobal);
  void (*_Atomic *hook)(void) = dlsym(RTLD_DEFAULT, GL_TEXT_OF(GL_BEFORE_ABORT));
  if (!hook)
    return "gpulog-run cannot catch the abort that follows a core dump";
  if (gl_is_under_mps(0))
    return "under MPS a core dump would make other programs fail";
  if ((dump_file = memfd_create("gpulog-dump", MFD_CLOEXEC)) < 0)
    return strerror(errno);
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), dump_file);
  snprintf(pipe_path, sizeof pipe_path, "%s/gpulog-locate.%d", gl_temporary_folder(), getpid());
  if (set(CONTENTS, &(int){LIGHT_CONTENTS}, &(size_t){sizeof(int)}) ||
      set(DUMP_FILE, path, &(size_t){strlen(path) + 1}) ||
      (on_request && (set(REQUEST_PIPE, pipe_path, &(size_t){strlen(pipe_path) + 1}) ||
                      set(ON_REQUEST, &(bool){true}, &(size_t){sizeof(bool)}))) ||
      set(ON_EXCEPTION, &(bool){true}, &(size_t){sizeof(bool)}))
    return "the driver refuses the settings for core dumps, as it does before CUDA 12.5, or if a "
           "variable such as CUDA_COREDUMP_FILE is set";
  owner = getpid();
  atexit(remove_pipe);
  *hook = before_abort;
  return NULL;
}

/* The driver takes these settings only before it has made a context. */
int gl_on_init(const gl_call *call, gl_unused *first) {
  static atomic_bool has_tried;
  (void)first;
  const int error = gl_call_driver(call);
  if (error || !getenv(gl_setting_variable(GL_SET_LOCATE)) || atomic_exchange(&has_tried, true))
    return error;
  gl_settings settings;
  gl_buffer problem = {0};
  if (gl_settings_read(&settings, &(gpulog_options)GPULOG_OPTIONS_INIT, &problem) &&
      settings.locate && !gl_driver_load()) {
    const char *why_not = ask_for_dumps(settings.timeout_ns);
    gl_locates = !why_not;
    if (why_not)
      gl_warn("GPULOG_LOCATE has no effect, so reports are the ordinary ones: %s", why_not);
    gl_hooked_session();
  }
  gl_settings_free(&settings);
  gl_buffer_free(&problem);
  return 0;
}

/* Returns only if there is no dump. */
static void locate_hang(const char *call, int64_t limit_ns) {
  if (!gl_locates || atomic_exchange(&is_ending, true))
    return;
  late_after_ns = limit_ns;
  late_call = call;
  const int request = open(pipe_path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (request >= 0 && write(request, "\n", 1) == 1 && !close(request))
    gl_sleep_ns(DUMP_PATIENCE_NS);
  if (has_dump)
    gl_wait_if_ending();
  late_call = NULL;
  is_ending = false;
  gl_warn("the driver has written no core dump, so --locate cannot say where the warps are");
}

/* For a fault that the program lives to see. */
static bool investigate(const gl_session *session, gl_buffer *details) {
  const bool names_kernel = gl_describe_asserts(session, NULL, details);
  if (!names_kernel && session->settings.locate)
    gl_buffer_printf(details, "\n  not located: %s",
                     gl_locates
                         ? "the driver has written no core dump, as beside a debugger or a profiler"
                         : "core dumps were not switched on as CUDA started");
  return names_kernel;
}

__attribute__((constructor)) static void take_part_in_reports(void) {
  gl_investigate = investigate;
  gl_before_timeout = locate_hang;
}
