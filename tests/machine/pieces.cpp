// printf's pieces come in the order in which they were printed, or joined for those who ask.
#include "machine/aftermath.h"

#include <algorithm>
#include <map>
#include <utility>

using namespace simulated;

// Each launch is one warp. A seeded share of its lanes print a piece, and some then end their line.
static void print_pieces(uint64_t seed) {
  launch_kernel({{1}, {32}, seed, 1, true}, [=] {
    uint64_t random = seed * 32 + thread_number() + 1;
    for (int piece = 0; piece < 20; piece++) {
      const uint64_t choice = next_random(&random) % 4;
      const char *made_up = choice ? "%u:%d " : "%u;%d ";
      if (choice < 2)
        gpulog_printf(made_up, thread_number(), piece);
      else
        gpulog_printf("%u:%d ", thread_number(), piece);
      if (choice == 3 || piece == 19)
        gpulog_printf("\n");
    }
  });
}

static std::vector<record> records_in(const std::string &path) {
  transcript kept;
  gpulog_reader *reader = nullptr;
  CHECK_OK(gpulog_reader_open(path.c_str(), &reader));
  for (const gpulog_record *one = nullptr; gpulog_reader_next(reader, &one) == GPULOG_OK;)
    transcript::sink(one, &kept);
  gpulog_reader_close(reader);
  unlink(path.c_str());
  return kept.records;
}

template <bool Joins> static void the_log_keeps_each_piece() {
  const std::string path = "pieces" + std::to_string(getpid()) + ".gpulog";
  setenv("GPULOG_JOIN", Joins ? "on" : "", 1);
  session log;
  log.options.file = path.c_str();
  log.options.ring = 4096;
  CHECK_OK(log.start());
  for (uint64_t seed = 1; seed <= 5; seed++)
    print_pieces(seed);
  CHECK_OK(gpulog_shutdown());

  const std::vector<record> pieces = records_in(path);
  std::vector<std::string> expected;
  std::map<unsigned, std::string> open;
  for (const record &piece : pieces) {
    std::string &text = open[piece.thread] += piece.message;
    if (!Joins || piece.message == "\n")
      expected.push_back(std::exchange(text, ""));
  }
  const auto is_text = [](const record &piece) { return piece.message != "\n"; };
  CHECK_EQUAL(std::count_if(pieces.begin(), pieces.end(), is_text), 5 * 32 * 20);
  CHECK_EQUAL(log.records.size(), expected.size());
  for (size_t i = 0; i < expected.size(); i++)
    CHECK_TEXT(log.records[i].message.c_str(), expected[i].c_str());
}

static std::string row_of_launches() {
  session log;
  CHECK_OK(log.start());
  for (int i = 1; i <= 2; i++)
    launch_kernel({{1}, {1}}, [=] { gpulog_printf("%d ", i); });
  launch_kernel({{1}, {1}}, [] { gpulog_printf("end\n"); });
  CHECK_OK(gpulog_shutdown());
  std::string text;
  for (const record &one : log.records)
    text += one.message + (one.first < 3 ? "<" + std::to_string(one.first) + ">" : "");
  return text;
}

static void pieces_keep_their_order_and_their_values() {
  CHECK_TEXT(row_of_launches().c_str(), "1 <1>2 <2>end\n<0>");
  setenv("GPULOG_PREFIX", "on", 1);
  CHECK_TEXT(row_of_launches().c_str(), "end\n<0>1 2 ");
  setenv("GPULOG_JOIN", "off", 1);
  CHECK_TEXT(row_of_launches().c_str(), "1 <1>2 <2>end\n<0>");
}

TEST_MAIN(PROCESS_TEST(the_log_keeps_each_piece<false>),
          PROCESS_TEST(the_log_keeps_each_piece<true>),
          PROCESS_TEST(pieces_keep_their_order_and_their_values))
