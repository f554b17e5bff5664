// One ring between simulated kernels and the real reader, and a record that can check itself.
#ifndef TESTS_SIMULATED_RING_H
#define TESTS_SIMULATED_RING_H

#include "simulated/launch.h"
#include "simulated/reader.h"
#include "simulated/transcript.h"
#include "support/check.h"

#include <atomic>
#include <map>
#include <thread>
#include <unistd.h>
#include <utility>

namespace simulated {

enum policy : uint32_t {
  wait_for_room = 0,
  wait_in_host_memory = gpulog_detail::GL_HOST_STORE,
  drop = gpulog_detail::GL_DROP,
  drop_in_host_memory = gpulog_detail::GL_DROP | gpulog_detail::GL_HOST_STORE,
  overwrite = gpulog_detail::GL_OVERWRITE,
  overwrite_in_host_memory = gpulog_detail::GL_OVERWRITE | gpulog_detail::GL_HOST_STORE
};

constexpr uint64_t tiny = 4096;
constexpr uint64_t tiny_and_odd = 4096 + 7 * 16;
constexpr uint64_t roomy = 8 << 20;

class ring : public transcript {
public:
  explicit ring(uint64_t room, policy on_full = wait_for_room, uint64_t overdraft = 0)
      : source(reader_open(room, overdraft, on_full, gated_sink, this)), file{
                                                                             reader_binding(source),
                                                                             {}} {}
  ring(const ring &) = delete;

  ~ring() {
    reader_close(source);
  }

  bool run_unread(const launch &shape, const kernel &body) {
    return run(file, shape, body);
  }

  // What the kernel stores in the main track does not arrive until finish_packets.
  void run_unfinished(const launch &shape, const kernel &body) {
    char *track = file.binding.store + gpulog_detail::gl_track_offset(gpulog_detail::GL_MAIN_TRACK);
    const std::string before(track, size_t(file.binding.units) * gpulog_detail::GL_UNIT);
    CHECK(run(file, shape, body));
    for (size_t i = 0; i < before.size(); i++)
      if (track[i] != before[i])
        held_back[track + i] = std::exchange(track[i], before[i]);
  }

  void finish_packets() {
    for (auto [address, byte] : std::exchange(held_back, {}))
      *address = byte;
  }

  void run_while_reading(const launch &shape, const kernel &body) {
    std::atomic<bool> done{false};
    std::thread reading([&] {
      for (; !done; usleep(20)) {
        reader_read(source, READER_POLL);
        rounds++;
      }
    });
    CHECK(run(file, shape, body));
    done = true;
    reading.join();
  }

  // For a kernel under run_while_reading, so that no load on the machine can starve the reader.
  void await_round() const {
    for (unsigned until = rounds + 2; rounds < until;)
      nap();
  }

  gpulog_stats read(reader_round round = READER_POLL) {
    reader_read(source, round);
    return reader_stats(source);
  }

  uint64_t laps() const {
    return reader_laps(source);
  }

  unsigned spools() const {
    return reader_spools(source);
  }

  // Meanwhile the sink does not return.
  std::atomic<bool> stands_still{false};

private:
  static void gated_sink(const gpulog_record *given, void *context) {
    auto *self = static_cast<ring *>(context);
    while (self->stands_still)
      usleep(1000);
    sink(given, static_cast<transcript *>(self));
  }

  reader *source;
  variables file;
  std::map<char *, char> held_back;
  std::atomic<unsigned> rounds{0};
};

// gpulog(STEP(3)), at any level.
#define STEP(step) "%u: %llu", step, simulated::token(simulated::thread_number(), step)

// Each record must be a whole STEP, and each thread's steps must rise. Returns each thread's.
inline std::map<unsigned, std::vector<uint64_t>> check_steps(const transcript &log) {
  std::map<unsigned, std::vector<uint64_t>> steps;
  for (const record &one : log.records) {
    std::string expected =
        std::to_string(one.first) + ": " + std::to_string(token(one.thread, one.first));
    CHECK_TEXT(one.message.c_str(), expected.c_str());
    std::vector<uint64_t> &own = steps[one.thread];
    if (!own.empty() && own.back() >= one.first)
      FAIL("thread %u has step %d after %d", one.thread, int(one.first), int(own.back()));
    own.push_back(one.first);
  }
  return steps;
}

} // namespace simulated

#endif
