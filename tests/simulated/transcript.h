// A sink that keeps all that it is given.
#ifndef TESTS_SIMULATED_TRANSCRIPT_H
#define TESTS_SIMULATED_TRANSCRIPT_H

#include <gpulog/record.h>

#include <string>
#include <vector>

namespace simulated {

struct record {
  gpulog_kind kind;
  gpulog_level level;
  int device;
  unsigned launch, line;
  unsigned thread; // as thread_number gives it
  uint64_t first;  // argument, if that is an integer
  std::string message;
  std::string marks; // "step=1 layer=2 "
};

struct transcript {
  std::vector<record> records; // what was logged
  std::vector<record> notices; // losses, skips and reports

  static void sink(const gpulog_record *given, void *context) {
    auto linear = [](const uint32_t *at, const uint32_t *size) {
      return (at[2] * size[1] + at[1]) * size[0] + at[0];
    };
    const uint32_t *size = given->block_size;
    unsigned thread = linear(given->block, given->grid_size) * size[0] * size[1] * size[2] +
                      linear(given->thread, size);
    std::string marks;
    for (size_t i = 0; i < given->mark_count; i++)
      marks += given->marks[i].name + ("=" + std::to_string(given->marks[i].value)) + " ";
    auto *self = static_cast<transcript *>(context);
    (given->kind < GPULOG_KIND_LOSS ? self->records : self->notices)
        .push_back({given->kind, given->level, given->device, given->launch, given->line, thread,
                    given->argument_count ? given->arguments[0].value.u : 0,
                    std::string(given->message, given->message_length), marks});
  }

  // The records that notices of this kind have put down to a line.
  uint64_t counted(gpulog_kind kind, unsigned line) const {
    uint64_t total = 0;
    for (const record &notice : notices)
      total += notice.kind == kind && notice.line == line ? notice.first : 0;
    return total;
  }

  uint64_t delivered(unsigned line) const {
    uint64_t total = 0;
    for (const record &one : records)
      total += one.line == line;
    return total;
  }
};

} // namespace simulated

#endif
