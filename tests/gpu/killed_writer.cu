// A program that launches and drains in a loop is killed at a random moment. Its log alone, with no
// help from FILE.rescued, must hold all that its finished drains had delivered.
#include "gpu/session.cuh"

#include <atomic>
#include <csignal>
#include <gpulog/reader.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { blocks = 200, block_size = 256, threads = blocks * block_size, trials = 10 };
static const std::string path = "killed_writer.gpulog";

[[noreturn]] static void log_and_drain(std::atomic<int> &drains) {
  require_gpu();
  alarm(60); // in case the parent is gone
  gpulog_options options = quiet_options();
  options.file = path.c_str();
  CHECK_OK(gpulog_init(&options));
  for (;; drains++) {
    log_steps<<<blocks, block_size>>>(drains, 1);
    CHECK_OK(gpulog_drain());
  }
}

// This process makes no CUDA call, so that its children can.
static void kill_a_writer(std::atomic<int> &drains, useconds_t delay) {
  int ends[2];
  CHECK(!pipe(ends));
  drains = 0;
  const pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    dup2(ends[1], STDERR_FILENO);
    log_and_drain(drains);
  }
  close(ends[1]);
  int status = 0;
  bool alive = true;
  while (!drains && (alive = !waitpid(child, &status, WNOHANG)))
    usleep(100);
  if (alive) {
    usleep(delay);
    CHECK(!kill(child, SIGKILL));
    CHECK_EQUAL(waitpid(child, &status, 0), child);
  }
  fputs(read_to_end(ends[0]).c_str(), stderr);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 77)
    exit(77);
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void check_the_log(int drains) {
  step_checker checker;
  checker.is_whole = true;
  checker.next.resize(threads);
  gpulog_reader *reader = nullptr;
  const gpulog_record *record = nullptr;
  CHECK_OK(gpulog_reader_open(path.c_str(), &reader));
  gpulog_status status;
  while (!(status = gpulog_reader_next(reader, &record))) {
    if (record->kind == GPULOG_KIND_REPORT)
      continue;
    CHECK_EQUAL(record->kind, GPULOG_KIND_MESSAGE);
    checker(*record);
  }
  CHECK_EQUAL(status, GPULOG_ERROR_DAMAGED); // it has no end mark
  gpulog_reader_close(reader);
  for (int next : checker.next)
    CHECK(next >= drains);
  printf("%d drains finished with %d records each; the log has %llu\n", drains, threads,
         checker.count);
  fflush(stdout);
}

int main() {
  void *shared = mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(shared != MAP_FAILED);
  auto &drains = *new (shared) std::atomic<int>;
  uint64_t seed = 1;
  for (int trial = 0; trial < trials; trial++) {
    kill_a_writer(drains, next_random(&seed) % 50000);
    check_the_log(drains);
    unlink(path.c_str());
    unlink((path + ".rescued").c_str());
  }
}
