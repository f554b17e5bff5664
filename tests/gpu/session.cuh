// A gpulog session that keeps what it delivers and reports, for a test to look at.
#ifndef TESTS_GPU_SESSION_CUH
#define TESTS_GPU_SESSION_CUH

#include "support/gpu.h"

#include <gpulog/gpulog.cuh>

#include <functional>
#include <mutex>
#include <string>
#include <unistd.h>
#include <vector>

#define CHECK_OK(call) CHECK_EQUAL(call, GPULOG_OK)

struct kept_record : gpulog_record {
  std::string text;
  std::vector<long long> numbers; // each argument's `i`
};

inline gpulog_options quiet_options(size_t ring = 0, gpulog_on_full on_full = GPULOG_ON_FULL_WAIT) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.text = "off";
  options.ring = ring;
  options.on_full = on_full;
  return options;
}

class session {
public:
  std::vector<kept_record> records; // messages, prints and spans
  std::vector<kept_record> notices; // losses and skips
  // If set, it takes the records in place of `records`.
  std::function<void(const gpulog_record &)> take;

  explicit session(gpulog_options options = quiet_options()) {
    require_gpu();
    options.handler = keep_report;
    options.handler_context = this;
    CHECK_OK(gpulog_add_sink(keep_record, this));
    CHECK_OK(gpulog_init(&options));
  }

  ~session() {
    if (running)
      stop();
    gpulog_remove_sink(keep_record, this);
  }

  gpulog_status stop() {
    running = false;
    return gpulog_shutdown();
  }

  // All that has been reported since the last call.
  std::string reports() {
    std::lock_guard<std::mutex> guard(lock);
    std::string taken;
    taken.swap(reported);
    return taken;
  }

  static gpulog_stats stats() {
    gpulog_stats now = GPULOG_STATS_INIT;
    CHECK_OK(gpulog_get_stats(&now));
    return now;
  }

private:
  bool running = true;
  std::mutex lock;
  std::string reported;

  static void keep_report(gpulog_status, const char *text, void *context) {
    auto *self = static_cast<session *>(context);
    std::lock_guard<std::mutex> guard(self->lock);
    self->reported += std::string(text) + "\n";
    fprintf(stderr, "%s\n", text);
  }

  static void keep_record(const gpulog_record *record, void *context) {
    auto *self = static_cast<session *>(context);
    bool is_notice = record->kind == GPULOG_KIND_LOSS || record->kind == GPULOG_KIND_SKIPPED;
    if (record->kind == GPULOG_KIND_REPORT)
      return;
    if (self->take && !is_notice)
      return self->take(*record);
    kept_record kept{*record, std::string(record->message, record->message_length), {}};
    for (size_t i = 0; i < record->argument_count; i++)
      kept.numbers.push_back(record->arguments[i].value.i);
    (is_notice ? self->notices : self->records).push_back(kept);
  }
};

__device__ inline int global_thread() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// A value that a torn or misplaced record would not have.
__host__ __device__ inline unsigned seal(unsigned thread, unsigned step) {
  return (thread * 2654435761U) ^ (step * 40503U + 0x5bd1e995U);
}

static __global__ void log_steps(int first_step, int steps) {
  for (int step = first_step; step < first_step + steps; step++)
    gpulog("%d %d %u", global_thread(), step, seal(global_thread(), step));
}

// Checks the records of log_steps as they come: each is right, and none is repeated or out of
// order.
struct step_checker {
  std::vector<int> next;
  unsigned long long count = 0;
  bool is_whole = false; // `next` already has every thread, and none may skip a step

  void operator()(const gpulog_record &record) {
    size_t thread = record.arguments[0].value.i;
    int step = int(record.arguments[1].value.i);
    CHECK_EQUAL(thread, record.block[0] * record.block_size[0] + record.thread[0]);
    CHECK_EQUAL(record.arguments[2].value.u, seal(unsigned(thread), step));
    CHECK(!is_whole || (thread < next.size() && step == next[thread]));
    if (thread >= next.size())
      next.resize(thread + 1);
    CHECK(step >= next[thread]);
    next[thread] = step + 1;
    count++;
  }
};

// Spins until the flag is set, or for `seconds` at most. Returns whether it was set.
__device__ inline bool await_flag(const volatile int *flag, double seconds) {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    __nanosleep(20000);
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (!(flag && *flag) && now - start < seconds * 1e9);
  return flag && *flag;
}

// All that a child wrote to the pipe. It ends when the child's gpulog-rescue does.
inline std::string read_to_end(int descriptor) {
  std::string said;
  char bytes[4096];
  for (ssize_t size; (size = read(descriptor, bytes, sizeof bytes)) > 0;)
    said.append(bytes, size);
  close(descriptor);
  return said;
}

// Runs this program anew. Gives what it wrote to stdout and stderr.
inline std::string output_of_self(const std::string &arguments, int &status) {
  const std::string command =
      "GPULOG_PATTERN={message} /proc/" + std::to_string(getpid()) + "/exe " + arguments + " 2>&1";
  FILE *child = popen(command.c_str(), "r");
  std::string output = read_to_end(dup(fileno(child)));
  status = pclose(child);
  return output;
}

// Zeroed words that both sides can use.
inline volatile int *mapped_words(size_t count = 16) {
  require_gpu();
  void *words = nullptr;
  CHECK_CUDA(cudaMallocHost(&words, count * sizeof(int)));
  memset(words, 0, count * sizeof(int));
  return static_cast<int *>(words);
}

#endif
