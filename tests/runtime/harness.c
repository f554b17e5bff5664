#include "runtime/harness.h"

#include <gpulog/reader.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

char said[1 << 16];

static const char *keep(char *text) {
  static char **kept;
  static size_t count;
  char **longer = realloc(kept, (count + 1) * sizeof *kept);
  CHECK(text && longer);
  kept = longer;
  return kept[count++] = text;
}

static void hear(gpulog_status status, const char *text, void *context) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  (void)status, (void)context;
  pthread_mutex_lock(&lock);
  size_t used = strlen(said);
  snprintf(said + used, sizeof said - used, "%s\n", text);
  pthread_mutex_unlock(&lock);
}

void forget_said(void) {
  said[0] = '\0';
}

gpulog_options plain_options(void) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.pattern = "{message}";
  options.handler = hear;
  return options;
}

void start(const char *file) {
  gpulog_options options = plain_options();
  options.file = file;
  if (gpulog_init(&options))
    FAIL("%s", gpulog_last_error());
}

const char *text_of(const char *format, ...) {
  char *text = NULL;
  va_list list;
  va_start(list, format);
  CHECK(vasprintf(&text, format, list) >= 0);
  va_end(list);
  return keep(text);
}

typedef struct growing_text {
  FILE *stream;
  char *text;
  size_t size;
} growing_text;

static void begin_text(growing_text *out) {
  out->stream = open_memstream(&out->text, &out->size);
  CHECK(out->stream);
}

static const char *end_text(growing_text *out) {
  CHECK_EQUAL(fclose(out->stream), 0);
  return keep(out->text);
}

const char *contents(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file)
    FAIL("cannot read %s: %s", path, strerror(errno));
  growing_text out;
  begin_text(&out);
  char block[4096];
  for (size_t size; (size = fread(block, 1, sizeof block, file));)
    fwrite(block, 1, size, out.stream);
  fclose(file);
  return end_text(&out);
}

size_t occurrences(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)); text++)
    count++;
  return count;
}

bool exists(const char *path) {
  return access(path, F_OK) == 0;
}

void log_numbers(int first, int end) {
  for (int i = first; i < end; i++)
    LOG("%d", i);
}

const char *numbers(int first, int end) {
  growing_text out;
  begin_text(&out);
  for (int i = first; i < end; i++)
    fprintf(out.stream, "%d\n", i);
  return end_text(&out);
}

log_contents read_log(const char *path) {
  log_contents log = {0};
  growing_text messages;
  growing_text reports;
  begin_text(&messages);
  begin_text(&reports);
  gpulog_reader *reader = NULL;
  const gpulog_record *record = NULL;
  gpulog_reader_open(path, &reader);
  for (gpulog_status status; (status = gpulog_reader_next(reader, &record)) != GPULOG_END;) {
    if (status == GPULOG_ERROR_DAMAGED) {
      log.damaged = true;
    } else if (status) {
      FAIL("%s", gpulog_reader_error(reader));
    } else if (record->kind == GPULOG_KIND_MESSAGE) {
      fprintf(messages.stream, "%s\n", record->message);
      log.count++;
      log.rank = record->rank;
    } else {
      fprintf(reports.stream, "%s\n", record->message);
    }
  }
  gpulog_reader_close(reader);
  log.messages = end_text(&messages);
  log.reports = end_text(&reports);
  return log;
}

static void redirect(int descriptor, const char *path) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  CHECK(file >= 0 && dup2(file, descriptor) == descriptor);
  close(file);
}

pid_t launch(void (*program)(void)) {
  /* Orphans become this process's children, so that `finish` can wait for them. */
  CHECK_EQUAL(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  fflush(NULL);
  pid_t id = fork();
  CHECK(id >= 0);
  if (id)
    return id;
  CHECK_EQUAL(setpgid(0, 0), 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  redirect(STDOUT_FILENO, "out");
  redirect(STDERR_FILENO, "err");
  program();
  exit(0);
}

int finish(pid_t id) {
  int status = 0;
  CHECK_EQUAL(waitpid(id, &status, 0), id);
  for (int other; wait(&other) > 0;)
    if (other)
      FAIL("a process that the program started ended with %#x:\n%s", other, contents("err"));
  return status;
}

void run(void (*program)(void)) {
  int status = finish(launch(program));
  if (status)
    FAIL("the program ended with %#x:\n%s", status, contents("err"));
}

static void clear_settings(void) {
  static const char *const prefixes[] = {"GPULOG_", "OMPI_",       "PMI",      "SLURM_",
                                         "RANK=",   "WORLD_SIZE=", "NO_COLOR="};
  for (size_t i = 0; i < COUNT(prefixes); i++) {
    for (char **entry = environ; *entry;) {
      if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) != 0) {
        entry++;
        continue;
      }
      unsetenv(text_of("%.*s", (int)strcspn(*entry, "="), *entry));
      entry = environ;
    }
  }
  setenv("GPULOG_DEVICES", "none", 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int run_apart(const test_case *test) {
  const char *temporary = getenv("TMPDIR");
  char folder[4096];
  snprintf(folder, sizeof folder, "%s/gpulog-test-XXXXXX", temporary ? temporary : "/tmp");
  CHECK(mkdtemp(folder));
  pid_t id = fork();
  CHECK(id >= 0);
  if (!id) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    CHECK_EQUAL(chdir(folder), 0);
    redirect(STDOUT_FILENO, "stdout");
    test->run();
    exit(0);
  }
  int status = 0;
  CHECK_EQUAL(waitpid(id, &status, 0), id);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return status;
}

int run_isolated(const test_case *tests, size_t count, int argc, char **argv) {
  clear_settings();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  return run_tests(tests, count, argc, argv, run_apart);
}
