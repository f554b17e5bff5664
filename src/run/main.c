/* gpulog-run: turns its flags into settings, and becomes the program, with preload.c loaded. */
#include "base/now.h"
#include "base/words.h"
#include "deliver/previous.h"
#include "report/report.h"
#include "settings/settings.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { FAILED = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

static const char usage[] =
    "usage: gpulog-run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs a CUDA program, and its children, with device printf going through gpulog.\n"
    "\n"
    "  --block LIST, --thread LIST  only these print, such as 3 or 0-31\n"
    "  --join                       join the pieces that each thread prints into whole lines\n"
    "  --prefix                     also say who printed each line\n"
    "  --pattern TEXT               the layout of such a line\n"
    "  --file PATH                  write a log for gpulog-dump, in place of the text\n"
    "  --text stdout|stderr|off     where the text goes\n"
    "  --flush TIME|off             print at this pace while kernels run, or not at all\n"
    "  --timeout TIME               say where each warp last printed, if a wait takes longer\n"
    "  --locate                     name the kernel, line and launch of a fault or a timeout\n"
    "  --on-full wait|drop|overwrite, --ring SIZE\n"
    "                               what a full ring does, and its size: wait and 64MiB\n"
    "  --level LEVEL, --site LIST   filters for gpulog(); only --level off hides printf\n"
    "  --kernel GLOB                only these kernels print, such as 'softmax*'\n"
    "  --file-limit SIZE            the most that the log takes; the oldest records go first\n"
    "  --rate RATE                  the most lines from one printf, such as 100 or 10/min\n"
    "  --control PATH               a file of lines such as block=3, which is read as it changes\n"
    "  --devices LIST, --rank N, --rescue on|off|PATH\n"
    "  --help, --version\n"
    "\n"
    "Each option is also a variable, such as GPULOG_ON_FULL. The exit status is the program's, or\n"
    "125 for a bad option, 126 if the program cannot be run, and 127 if it is not found.\n";

static _Noreturn GL_PRINTF(2, 3) void fail(int status, const char *format, ...) {
  gl_buffer text = {0};
  gl_buffer escaped = {0};
  va_list arguments;
  va_start(arguments, format);
  gl_buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  gl_text_escape(&escaped, text.data, text.size);
  fprintf(stderr, "gpulog-run: %s\n", gl_buffer_text(&escaped));
  _exit(status);
}

static void set(const char *variable, const char *value) {
  if (setenv(variable, value, 1))
    fail(FAILED, "cannot set %s: %s", variable, strerror(errno));
}

/* --on-full is GPULOG_ON_FULL. */
static gl_setting setting_for(const char *flag, int length) {
  char name[GL_LONGEST_COMPARED];
  snprintf(name, sizeof name, "GPULOG_%.*s", length - 2, flag + 2);
  for (char *at = name; *at; at++)
    *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
  const char *near = NULL;
  for (gl_setting which = 0; flag[1] == '-' && which < GL_SETTINGS; which++) {
    const size_t distance =
        gl_edit_distance(gl_word_of(name), gl_word_of(gl_setting_variable(which)));
    if (!distance)
      return which;
    near = distance == 1 ? gl_setting_variable(which) : near;
  }
  if (!near)
    fail(FAILED, "there is no option %.*s: see gpulog-run --help", length, flag);
  snprintf(name, sizeof name, "%s", near + strlen("GPULOG_"));
  for (char *at = name; *at; at++)
    *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
  fail(FAILED, "there is no option %.*s: did you mean --%s?", length, flag, name);
}

/* Returns where the program's name is. */
static char **take_flags(char **at) {
  for (; *at && **at == '-' && strcmp(*at, "--") != 0; at++) {
    const char *flag = *at;
    if (gl_word_is_one_of(gl_word_of(flag), "--help,-h,--version")) {
      if (gl_word_is(gl_word_of(flag), "--version"))
        printf("gpulog-run %d.%d.%d\n", GPULOG_VERSION_MAJOR, GPULOG_VERSION_MINOR,
               GPULOG_VERSION_PATCH);
      else
        fputs(usage, stdout);
      exit(fflush(stdout) ? FAILED : 0);
    }
    const char *equals = strchr(flag, '=');
    const int length = (int)(equals ? (size_t)(equals - flag) : strlen(flag));
    const gl_setting which = setting_for(flag[1] ? flag : "- ", GL_MAX(length, 2));
    const bool is_switch = which == GL_SET_PREFIX || which == GL_SET_JOIN || which == GL_SET_LOCATE;
    const char *value = equals ? equals + 1 : is_switch ? "on" : *++at;
    if (!value || (!equals && strncmp(value, "--", 2) == 0))
      fail(FAILED, "%s needs a value", flag);
    set(gl_setting_variable(which), value);
  }
  return at + (*at && strcmp(*at, "--") == 0);
}

/* The program may change its folder before it first prints. */
static void fix_path(gl_setting which, const char *path) {
  char folder[PATH_MAX];
  gl_buffer whole = {0};
  if (!path || *path == '/' || !getcwd(folder, sizeof folder))
    return;
  for (const char *at = folder; *at; at++)
    gl_buffer_printf(&whole, "%s%c", *at == '%' && which == GL_SET_FILE ? "%" : "", *at);
  gl_buffer_printf(&whole, "/%s", path);
  set(gl_setting_variable(which), gl_buffer_text(&whole));
  gl_buffer_free(&whole);
}

/* As execvp will find it. */
static bool can_run(const char *program) {
  const char *folders = getenv("PATH");
  if (strchr(program, '/') || !folders)
    return !access(program, X_OK) || !strchr(program, '/');
  char path[PATH_MAX];
  for (const char *at = folders, *end = ":"; *end; at = end + 1) {
    end = strchrnul(at, ':');
    snprintf(path, sizeof path, "%.*s%s%s", (int)(end - at), at, end > at ? "/" : "", program);
    if (!access(path, X_OK))
      return true;
  }
  return false;
}

/* The program may never get as far as opening its log. But a mistyped name must cost none. */
static void prepare(const char *program) {
  gl_settings settings;
  gl_buffer problem = {0};
  if (!gl_settings_read(&settings, &(gpulog_options)GPULOG_OPTIONS_INIT, &problem))
    fail(FAILED, "%s", gl_buffer_text(&problem));
  const int error = settings.file && can_run(program)
                        ? gl_set_aside_run(settings.file, settings.job, settings.file_limit)
                        : 0;
  if (error)
    gl_warn("cannot give an earlier run's %s the prefix previous-, so it stays: %s", settings.file,
            strerror(error));
  fix_path(GL_SET_FILE, settings.file);
  fix_path(GL_SET_CONTROL, settings.control);
  gl_settings_free(&settings);
  gl_buffer_free(&problem);
}

/* Unless the list has `part` already. */
static void add_to_list(const char *variable, const char *item, const char *part) {
  const char *before = getenv(variable);
  gl_buffer list = {0};
  gl_buffer_printf(&list, "%s%s%s", before ? before : "", before && *before ? ":" : "", item);
  if (!before || !strstr(before, part))
    set(variable, gl_buffer_text(&list));
  gl_buffer_free(&list);
}

static void preload(void) {
  char self[PATH_MAX];
  char path[PATH_MAX + 100];
  char found[PATH_MAX];
  const char *folder = realpath("/proc/self/exe", self) ? dirname(self) : ".";
  snprintf(path, sizeof path, "%s/../lib/" GL_PRELOAD, folder);
  if (access(path, R_OK))
    snprintf(path, sizeof path, "%s/" GL_INSTALLED_LIBRARIES "/" GL_PRELOAD, folder);
  if (!realpath(path, found))
    fail(FAILED, "cannot find %s: %s", path, strerror(errno));
  if (strpbrk(found, " :"))
    fail(FAILED, "LD_PRELOAD cannot name %s: install gpulog where no name has a space or a colon",
         found);
  /* Another copy of gpulog-run may have started this one, and two would hook each other. */
  add_to_list("LD_PRELOAD", found, GL_PRELOAD);
  /* AddressSanitizer would refuse to start behind any other library. */
  add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", "verify_asan_link_order=0");
}

int main(int count, char **arguments) {
  char **program = count ? take_flags(arguments + 1) : arguments;
  if (!*program)
    fail(FAILED, "name a program to run: see gpulog-run --help");
  preload();
  char began[32];
  snprintf(began, sizeof began, "%lld", (long long)gl_now_ns());
  set(GL_RUN_BEGAN, began);
  /* A note may go before each launch of a graph, and must not take a place of the program's. */
  setenv("CUDA_SCALE_LAUNCH_QUEUES", "2x", 0);
  prepare(*program);
  execvp(*program, program);
  const char *dot = strrchr(*program, '.');
  fail(errno == ENOENT ? NOT_FOUND : CANNOT_RUN, "cannot run %s: %s%s", *program, strerror(errno),
       dot && strcmp(dot, ".py") == 0 ? "; put python before a script's name" : "");
}
