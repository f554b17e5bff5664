// For the tests of kernels that log with no session. Link with --wrap=gl_cuda_has_started.
#ifndef TESTS_MACHINE_UNBOUND_H
#define TESTS_MACHINE_UNBOUND_H

#include "machine/aftermath.h"

#include <algorithm>
#include <regex>

namespace simulated {

// The stand-in is no libcuda.so.1.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name.
extern "C" [[gnu::used]] inline bool __wrap_gl_cuda_has_started() {
  return current_gpu() ||
         std::any_of(machine.gpus, machine.gpus + gpu_count,
                     [](const gpu &device) { return device.ever_had_context.load(); });
}

// With a launch that the library does not see.
inline void say(int number) {
  launch_kernel({{1}, {1}}, [=] { gpulog("%d", number); });
}

inline void say_wrapped(int number) {
  launch_wrapped({{1}, {1}}, [=] { gpulog("%d", number); });
}

inline std::string messages(const session &log) {
  std::string all;
  for (const record &one : log.records)
    all += one.message + ";";
  return all;
}

// All that it writes to stdout and stderr, up to its exit.
inline std::string output_of(void (*program)()) {
  FILE *output = tmpfile();
  const pid_t child = fork();
  if (!child) {
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    setenv("GPULOG_PATTERN", "{message}", 1);
    setenv("GPULOG_RESCUE", RESCUE_PROGRAM, 1);
    program();
    exit(0);
  }
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && !status);
  char text[1000] = "";
  CHECK(pread(fileno(output), text, sizeof text - 1, 0) >= 0);
  fclose(output);
  // AddressSanitizer warns of the stand-in's fibers.
  return std::regex_replace(text, std::regex("==.*makecontext.*\n"), "");
}

#define CHECK_OUTPUT(expected, ...)                                                                \
  do {                                                                                             \
    const std::string output = output_of([] { __VA_ARGS__; });                                     \
    CHECK_TEXT(output.c_str(), expected);                                                          \
  } while (0)

} // namespace simulated

#endif
