// A full ring under the default policy, beside sinks that are slow or stand still.
#include "machine/aftermath.h"

#include <set>
#include <thread>

using namespace simulated;

static void a_burst_that_fits_comes_at_the_drain_on_its_thread() {
  static std::set<std::thread::id> threads;
  session log;
  log.options.ring = 16 << 10;
  gpulog_sink *note = [](const gpulog_record *, void *) {
    threads.insert(std::this_thread::get_id());
  };
  CHECK_OK(gpulog_add_sink(note, nullptr));
  CHECK_OK(log.start());
  for (uint64_t step = 0; step < 140; step += 35) {
    log_warp_steps(step, step + 35);
    usleep(20000);
    CHECK_EQUAL(log.records.size(), step * 32);
    CHECK_OK(gpulog_drain());
  }
  CHECK_OK(gpulog_shutdown());
  CHECK(threads == std::set{std::this_thread::get_id()});
}

static void cudaPrintfDisplay_gets_what_overflowed_its_buffer() {
  setenv("GPULOG_RESCUE", "off", 1);
  CHECK_EQUAL(gpulog_private_cuprintf_init(4096), 0);
  log_warp_steps(0, 40);
  FILE *shown = tmpfile();
  CHECK_EQUAL(gpulog_private_cuprintf_display(shown, false, nullptr, 0, nullptr), 0);
  rewind(shown);
  int lines = 0;
  for (int byte; (byte = fgetc(shown)) != EOF;)
    lines += byte == '\n';
  CHECK_EQUAL(lines, 40 * 32);
}

static void a_kernel_that_is_timed_does_not_wait_for_a_slow_sink() {
  static std::atomic<bool> dawdles{true};
  session log;
  log.options.ring = 4096;
  log.options.timeout = 100;
  gpulog_sink *dawdle = [](const gpulog_record *, void *) { usleep(dawdles ? 20000 : 0); };
  CHECK_OK(gpulog_add_sink(dawdle, nullptr));
  CHECK_OK(log.start());
  // The sink would take minutes.
  alarm(60);
  log_warp_steps(0, 300);
  dawdles = false;
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 300 * 32);
}

// The spool then holds more than the ring does.
template <int Way> static void a_fault_loses_nothing_of_the_spool() {
  static std::atomic<bool> stands_still{true};
  session log;
  log.options.ring = 65536;
  log.options.rescue = Way == 1 ? "/nowhere/gpulog-rescue" : Way == 2 ? "off" : RESCUE_PROGRAM;
  machine.gpus[0].under_mps = Way == 3;
  gpulog_sink *stall = [](const gpulog_record *, void *) {
    while (stands_still)
      usleep(1000);
  };
  CHECK_OK(gpulog_add_sink(stall, nullptr));
  CHECK_OK(log.start());
  const std::string text(4000, 'x');
  launch_kernel({{1}, {4}, 1, 1, true}, [&] {
    for (uint64_t step = 0; step < 600; step++)
      gpulog("%s %llx", text.c_str() + step % 7, token(thread_number(), step));
  });
  machine.fault = cudaErrorIllegalAddress;
  std::thread later([] { usleep(100000), stands_still = false; });
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  later.join();
  // With no rescue, the last ringful is out of reach.
  CHECK(log.records.size() >= 2400 - (Way == 2 ? 20 : 0));
}

static void a_host_record_does_not_overtake_what_the_gpu_has_finished() {
  session log;
  log.options.ring = 16 << 10;
  CHECK_OK(log.start());
  log_warp_steps(0, 30);
  usleep(100000);
  gpulog_host(GPULOG_LEVEL_INFO, "between");
  log_warp_steps(30, 100);
  CHECK_OK(gpulog_shutdown());
  for (size_t i = 0; i < 30 * 32; i++)
    CHECK_EQUAL(log.records.at(i).device, 0);
  CHECK_EQUAL(log.records.size(), 100 * 32 + 1);
}

static void the_program_can_print_to_a_full_pipe_that_it_reads_later() {
  int ends[2];
  CHECK(!pipe(ends));
  session log;
  log.options.ring = 4096;
  FILE *stream = log.options.text_stream = fdopen(ends[1], "w");
  // The buffer is made now, since ThreadSanitizer cannot see the stream's lock.
  CHECK(!setvbuf(stream, nullptr, _IOFBF, BUFSIZ));
  CHECK_OK(log.start());
  alarm(60);
  log_warp_steps(0, 200);
  fputs("the program's own\n", stream);
  int lines = 0;
  std::thread reading([&, from = fdopen(ends[0], "r")] {
    for (int byte; (byte = fgetc(from)) != EOF;)
      lines += byte == '\n';
    fclose(from);
  });
  CHECK_OK(gpulog_shutdown());
  fclose(stream);
  reading.join();
  CHECK_EQUAL(lines, 200 * 32 + 1);
}

TEST_MAIN(PROCESS_TEST(a_burst_that_fits_comes_at_the_drain_on_its_thread),
          PROCESS_TEST(cudaPrintfDisplay_gets_what_overflowed_its_buffer),
          PROCESS_TEST(a_kernel_that_is_timed_does_not_wait_for_a_slow_sink),
          PROCESS_TEST(a_fault_loses_nothing_of_the_spool<0>),
          PROCESS_TEST(a_fault_loses_nothing_of_the_spool<1>),
          PROCESS_TEST(a_fault_loses_nothing_of_the_spool<2>),
          PROCESS_TEST(a_fault_loses_nothing_of_the_spool<3>),
          PROCESS_TEST(a_host_record_does_not_overtake_what_the_gpu_has_finished),
          PROCESS_TEST(the_program_can_print_to_a_full_pipe_that_it_reads_later))
