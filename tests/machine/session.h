// The whole library on the stand-in machine, keeping what it delivers and reports.
#ifndef TESTS_MACHINE_SESSION_H
#define TESTS_MACHINE_SESSION_H

#include "machine/machine.h"
#include "simulated/transcript.h"
#include "support/check.h"

#include <mutex>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK_OK(call) CHECK_EQUAL(call, GPULOG_OK)

namespace simulated {

class session : public transcript {
public:
  gpulog_options options = GPULOG_OPTIONS_INIT;

  explicit session(const char *devices = nullptr) {
    options.devices = devices;
    options.text = "off";
    options.ring = 1 << 20;
    options.rescue = RESCUE_PROGRAM;
    options.handler = keep_report;
    options.handler_context = this;
    CHECK_OK(gpulog_add_sink(sink, static_cast<transcript *>(this)));
  }
  session(const session &) = delete;

  ~session() {
    CHECK_OK(gpulog_remove_sink(sink, static_cast<transcript *>(this)));
  }

  gpulog_status start() {
    return gpulog_init(&options);
  }

  // All that has been reported since the last call.
  std::vector<std::string> take_reports() {
    std::lock_guard<std::mutex> guard(lock);
    std::vector<std::string> taken;
    taken.swap(reports);
    return taken;
  }

  // Since the last call there must have been one report, with all these parts.
  std::string expect_report(const std::vector<std::string> &parts) {
    const std::vector<std::string> taken = take_reports();
    std::string all;
    for (const std::string &report : taken)
      all += report + "\n";
    if (taken.size() != !parts.empty())
      FAIL("there are %zu reports:\n%s", taken.size(), all.c_str());
    for (const std::string &part : parts)
      CHECK_CONTAINS(all.c_str(), part.c_str());
    return all;
  }

  void expect_silence() {
    expect_report({});
  }

  // Records from log_device must name the device that logged them.
  size_t delivered_from(int device) const {
    size_t count = 0;
    for (const record &one : records) {
      CHECK_EQUAL(one.device, one.first);
      count += one.device == device;
    }
    return count;
  }

private:
  static void keep_report(gpulog_status, const char *text, void *context) {
    auto *self = static_cast<session *>(context);
    std::lock_guard<std::mutex> guard(self->lock);
    self->reports.emplace_back(text);
  }

  std::mutex lock;
  std::vector<std::string> reports;
};

constexpr unsigned records_per_launch = 2 * 40;
constexpr unsigned logging_line = __LINE__ + 8;

// Makes the device current, and launches a kernel that logs its ordinal.
inline void log_device(int ordinal) {
  CHECK_EQUAL(cudaSetDevice(ordinal), cudaSuccess);
  static std::atomic<uint64_t> launches;
  const uint64_t number = ++launches;
  launch_kernel({{2}, {40}, 1, 2},
                [=] { gpulog("on device %d: %llx", ordinal, token(thread_number(), number)); });
}

// The driver is loaded once and a fault is for good, so each test has a process of its own.
template <void (*Test)()> void in_new_process() {
  const pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    Test();
    exit(0);
  }
  int status = 0;
  CHECK_EQUAL(waitpid(child, &status, 0), child);
  CHECK_EQUAL(status, 0);
}

#define PROCESS_TEST(function)                                                                     \
  { #function, simulated::in_new_process < function> }

inline void log_warp_steps(uint64_t first, uint64_t end) {
  launch_kernel({{1}, {32}, 1, 1, true}, [=] {
    for (uint64_t step = first; step < end; step++)
      gpulog("%d %llx", 0, token(thread_number(), step));
  });
}

} // namespace simulated

#endif
