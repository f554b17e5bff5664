// Runs one program again and again, and fails its first CUDA call, allocation or write, then its
// second, and so on. It must end, and each sink must have every record or its count, unless gpulog
// has said why not. The linker sends the library's calls of the C library here.
#include "machine/aftermath.h"

#include <fstream>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

using namespace simulated;

enum kind { none, never, cuda_calls, allocations, writes };

static std::atomic<kind> failing{none};
static std::atomic<long> countdown;

static bool fails(kind which, int error) {
  if (failing != which || countdown-- != 0)
    return false;
  errno = error;
  return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
#define WRAP(which, error, failure, name, parameters, ...)                                         \
  extern "C" decltype(name) __real_##name;                                                         \
  extern "C" auto __wrap_##name parameters->decltype(name(__VA_ARGS__)) {                          \
    return fails(which, error) ? failure : __real_##name(__VA_ARGS__);                             \
  }

WRAP(allocations, ENOMEM, nullptr, malloc, (size_t size), size)
WRAP(allocations, ENOMEM, nullptr, calloc, (size_t count, size_t size), count, size)
WRAP(allocations, ENOMEM, nullptr, realloc, (void *old, size_t size), old, size)
WRAP(allocations, ENOMEM, nullptr, reallocarray, (void *old, size_t count, size_t size), old, count,
     size)
WRAP(allocations, ENOMEM, nullptr, strndup, (const char *text, size_t size), text, size)
WRAP(allocations, EAGAIN, EAGAIN, pthread_create,
     (pthread_t * thread, const pthread_attr_t *how, void *(*body)(void *), void *argument), thread,
     how, body, argument)
// The stand-in's own device memory is left alone.
WRAP(strcmp(label, "gpulog") == 0 ? allocations : never, EMFILE, -1, memfd_create,
     (const char *label, unsigned flags), label, flags)
WRAP(writes, ENOBUFS, -1, sendmsg, (int to, const msghdr *what, int flags), to, what, flags)
WRAP(writes, ENOSPC, -1, writev, (int to, const iovec *parts, int count), to, parts, count)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

constexpr unsigned logged = 2 + 2 + 2 * 20 + 2 + 1;

static void log_steps(variables &file, uint64_t first, uint64_t end) {
  // No failure is spent on the simulation.
  const kind was = failing.exchange(none);
  run(file, {{1}, {2}, 1, 1}, [=] {
    for (uint64_t step = first; step < end; step++)
      gpulog("%llx %s", token(thread_number(), step),
             "a string that is long enough for twenty such records to overflow the smallest ring: "
             "four kilobytes do not go far when each record takes more than a hundred bytes");
  });
  failing = was;
}

enum verdict { past_the_end = 1, whole, explained };

static verdict run_program(kind which, long number, bool faults, const std::string &path) {
  CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
  CUmod_st *module = load_module();
  variables &file = machine.gpus[0].file;
  session log;
  log.options.ring = 4096;
  log.options.on_full = GPULOG_ON_FULL_DROP;
  log.options.file = path.c_str();
  log.options.timeout = 100;
  log.options.text_stream = fopen((path + ".txt").c_str(), "w");
  machine.next_call_fails = [] { return fails(cuda_calls, 0); };
  countdown = number;
  failing = which;
  const bool started = !log.start();
  if (started) {
    log_steps(file, 0, 1);
    gpulog_drain();
    gpulog_attach_module(module);
    log_steps(variables_of(module), 1, 2);
    gpulog_configure("level", "debug");
    log_steps(file, 2, 22);
    gpulog_poll();
    gpulog_host(GPULOG_LEVEL_INFO, "from the host");
    log_steps(file, 22, 23);
    machine.fault = faults ? cudaErrorIllegalAddress : cudaSuccess;
    gpulog_shutdown();
  }
  failing = none;
  fclose(log.options.text_stream);
  // Whatever has gone wrong, no kernel may find a ring that has been freed.
  if (!faults) {
    log_steps(file, 23, 24);
    log_steps(variables_of(module), 24, 25);
  }

  uint64_t in_log = 0;
  uint64_t lost = 0;
  if (started)
    notices_in(path, in_log, lost);
  std::ifstream text(path + ".txt");
  uint64_t in_text = 0;
  for (std::string line; std::getline(text, line);)
    in_text += line[0] == '[';
  const bool is_whole =
      lost && in_log + lost == logged && in_text == in_log && log.records.size() == in_log;
  std::string said;
  for (const std::string &report : log.take_reports())
    said += report + "\n";
  bool has_reason = false;
  for (const char *reason : {"cannot", "memory", "were lost", "are lost", " failed\n"})
    has_reason |= said.find(reason) != std::string::npos;
  if (!is_whole && !(has_reason && countdown < 0))
    FAIL("%zu records in the log, %zu in the text, %zu in the sink and %zu lost, with this:\n%s",
         size_t(in_log), size_t(in_text), log.records.size(), size_t(lost), said.c_str());
  return countdown >= 0 ? past_the_end : is_whole ? whole : explained;
}

template <kind Which> static void fail_each() {
  const std::string path = "failing." + std::to_string(getpid());
  for (bool faults : {false, true}) {
    unsigned counts[explained + 1] = {};
    for (long number = 0; !counts[past_the_end]; number++) {
      const std::string said = errors_of([&] {
        alarm(100);
        fprintf(stderr, "failure %ld, %s a fault\n", number, faults ? "with" : "without");
        fprintf(stderr, "verdict %d\n", run_program(Which, number, faults, path));
      });
      counts[said.at(said.find("verdict ") + 8) - '0']++;
      for (const char *ending : {"", ".txt", ".rescued"})
        unlink((path + ending).c_str());
    }
    fprintf(stderr, "%u runs were whole, and %u explained\n", counts[whole], counts[explained]);
    CHECK(counts[whole] && counts[explained]);
  }
}

TEST_MAIN({"each_cuda_call", fail_each<cuda_calls>}, {"each_allocation", fail_each<allocations>},
          {"each_write", fail_each<writes>})
