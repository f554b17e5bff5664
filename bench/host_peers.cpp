// Host logging beside spdlog and Quill, where the build has found them. Each writes the same
// message, with its time, level, place and thread, to a file in the current folder. It needs no
// GPU. usage: bench_host_peers [PART_OF_A_LOGGER'S_NAME]
#include <gpulog/gpulog.cuh>
#include <gpulog/reader.h>

#ifdef HAS_SPDLOG
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>
#endif
#ifdef HAS_QUILL
#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/Logger.h>
#include <quill/sinks/FileSink.h>
#endif

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <pthread.h>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr const char *path = "bench_host_peers.log";
constexpr int bursts = 45, burst_records = 8000, flood_records = 200000, tries = 3;

struct values {
  int i, step;
  double x;
  const char *text;

  explicit values(int number) : i(number), step(number / 1000), x(number * 0.37) {
    static const char words[] =
        "the loader read shard 17 of the training set from the cache, shuffled its rows, padded "
        "each to the longest of its batch, and copied them to pinned memory for the next step; "
        "nothing was dropped, and the queue behind it is as long as it was";
    text = words + number % 32;
  }
};

#define SMALL_PRINTF "i=%d step=%d x=%f", v.i, v.step, v.x
#define SMALL_BRACES "i={} step={} x={:f}", v.i, v.step, v.x
#define LARGE_VALUES v.i, v.step, v.x, v.x / 3, v.x *v.x, v.i % 7, v.i * 4096LL, v.text
#define LARGE_PRINTF "i=%d step=%d x=%f y=%f z=%f rank=%d bytes=%lld: %s", LARGE_VALUES
#define LARGE_BRACES "i={} step={} x={:f} y={:f} z={:f} rank={} bytes={}: {}", LARGE_VALUES

void require(bool holds, const char *what) {
  if (holds)
    return;
  std::fprintf(stderr, "bench_host_peers: %s\n", what);
  std::exit(1);
}

double now_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return double(now.tv_sec) * 1e9 + double(now.tv_nsec);
}

// Every line has its own i, so the sum shows a line that is missing or is there twice.
struct tally {
  long long lines = 0, sum = 0;

  void add(const char *line) {
    const char *number = std::strstr(line, "i=");
    require(number, "a line lacks its message");
    lines++;
    sum += std::strtoll(number + 2, nullptr, 10);
  }
};

struct text_file {
  static tally read() {
    tally all;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);)
      all.add(line.c_str());
    return all;
  }
};

// ---- The loggers. Each is open while it exists, and its flush returns once all is written. ----

struct with_gpulog {
  explicit with_gpulog(FILE *text = nullptr) : stream(text) {
    gpulog_options options = GPULOG_OPTIONS_INIT;
    options.devices = "none";
    options.file = text ? nullptr : path;
    options.text_stream = text;
    options.pattern = "{time} {level} {file}:{line} {thread} {message}";
    require(!gpulog_init(&options), "gpulog_init failed");
  }

  ~with_gpulog() {
    require(!gpulog_shutdown() && !(stream && std::fclose(stream)), "gpulog_shutdown failed");
  }

  void small(values v) {
    gpulog(SMALL_PRINTF);
  }

  void large(values v) {
    gpulog(LARGE_PRINTF);
  }

  void flush() {
    require(!gpulog_drain(), "gpulog_drain failed");
  }

  static tally read() {
    tally all;
    gpulog_reader *reader = nullptr;
    require(!gpulog_reader_open(path, &reader), "the log cannot be opened");
    for (const gpulog_record *record; !gpulog_reader_next(reader, &record) && record;)
      all.add(record->message);
    gpulog_reader_close(reader);
    return all;
  }

  FILE *stream;
};

struct with_gpulog_host : with_gpulog {
  void small(values v) {
    gpulog_host(GPULOG_LEVEL_INFO, SMALL_PRINTF);
  }

  void large(values v) {
    gpulog_host(GPULOG_LEVEL_INFO, LARGE_PRINTF);
  }
};

struct with_gpulog_text : with_gpulog, text_file {
  with_gpulog_text() : with_gpulog(std::fopen(path, "w")) {}
  using text_file::read;
};

#ifdef HAS_SPDLOG
struct with_spdlog : text_file {
  with_spdlog() {
    logger.set_pattern("%Y-%m-%dT%H:%M:%S.%FZ %l %s:%# %t %v", spdlog::pattern_time_type::utc);
  }

  void small(values v) {
    SPDLOG_LOGGER_INFO(&logger, SMALL_BRACES);
  }

  void large(values v) {
    SPDLOG_LOGGER_INFO(&logger, LARGE_BRACES);
  }

  void flush() {
    logger.flush();
  }

  spdlog::logger logger{"bench", std::make_shared<spdlog::sinks::basic_file_sink_mt>(path)};
};
#endif

#ifdef HAS_QUILL
// Its thread polls, so it runs only while Quill is measured.
struct with_quill : text_file {
  with_quill() {
    quill::BackendOptions options;
    options.error_notifier = [](const std::string &) {}; // it tells of each queue that grows
    quill::Backend::start(options);
    logger = quill::Frontend::create_or_get_logger(
        "bench", quill::Frontend::create_or_get_sink<quill::FileSink>(path),
        quill::PatternFormatterOptions{
            "%(time) %(log_level) %(short_source_location) %(thread_id) %(message)",
            "%Y-%m-%dT%H:%M:%S.%QnsZ", quill::Timezone::GmtTime});
  }

  ~with_quill() {
    quill::Frontend::remove_logger(logger);
    while (quill::Frontend::get_number_of_loggers())
      std::this_thread::yield();
  }

  void small(values v) {
    LOG_INFO(logger, SMALL_BRACES);
  }

  void large(values v) {
    LOG_INFO(logger, LARGE_BRACES);
  }

  void flush() {
    logger->flush_log();
  }

  quill::Logger *logger;
};
#endif

// ---- Measuring ----

struct load {
  bool is_large;
  int threads;
};

struct cost {
  double call_ns, written_ns, cpu_ns;
  double first_ns; // a call in the first round, which finds its memory untouched
};

double median(std::vector<double> all) {
  std::sort(all.begin(), all.end());
  return all[all.size() / 2];
}

// The threads log `records` between them, and then all is flushed; `rounds` times. Gives the median
// of a thread's mean time in a call, and for each record the median time until the flush returned,
// and the median CPU time of all threads.
template <class Logger> cost measure(load how, int rounds, int records) {
  const int each = records / how.threads;
  std::vector<double> calls(size_t(rounds * how.threads));
  std::vector<double> starts(size_t(how.threads));
  std::vector<double> written;
  std::vector<double> cpu;
  std::remove(path);
  {
    Logger logger;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, unsigned(how.threads));
    auto work = [&](int thread) {
      for (int turn = thread; turn < rounds * how.threads; turn += how.threads) {
        pthread_barrier_wait(&barrier);
        const double cpu_start = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        pthread_barrier_wait(&barrier);
        const double start = starts[size_t(thread)] = now_ns();
        for (int i = turn * each; i < (turn + 1) * each; i++)
          how.is_large ? logger.large(values(i)) : logger.small(values(i));
        calls[size_t(turn)] = (now_ns() - start) / each;
        pthread_barrier_wait(&barrier);
        if (thread)
          continue;
        logger.flush();
        written.push_back((now_ns() - *std::min_element(starts.begin(), starts.end())) / records);
        cpu.push_back((now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / records);
      }
    };
    std::vector<std::thread> threads(starts.size());
    for (int i = 0; i < how.threads; i++)
      threads[size_t(i)] = std::thread(work, i);
    for (std::thread &thread : threads)
      thread.join();
  }
  const tally found = Logger::read();
  const long long lines = 1LL * rounds * records;
  require(found.lines == lines && found.sum == lines * (lines - 1) / 2, "lines are missing");
  std::remove(path);
  return {median(calls), median(written), median(cpu),
          median({calls.begin(), calls.begin() + how.threads})};
}

const load loads[] = {{false, 1}, {false, 8}, {true, 1}, {true, 8}};
const char *only = "";
cost peer[std::size(loads)];

void show(double ns, double peer_ns) {
  std::printf(peer_ns > 0 ? " %.0f (%.2f) |" : " %.0f |", ns, ns / peer_ns);
}

template <class Logger> void report(const char *name, bool is_peer = false) {
  for (size_t i = 0; i < std::size(loads) && std::strstr(name, only); i++) {
    const load how = loads[i];
    const int share = how.is_large ? 4 : 1;
    const cost burst = measure<Logger>(how, bursts, burst_records / share);
    const cost flood = measure<Logger>(how, tries, flood_records / share);
    if (is_peer)
      peer[i] = {burst.call_ns, flood.written_ns, flood.cpu_ns, burst.first_ns};
    std::printf("| %s | %s | %d |", name, how.is_large ? "large" : "small", how.threads);
    show(burst.call_ns, peer[i].call_ns);
    show(burst.first_ns, peer[i].first_ns);
    show(flood.call_ns, 0);
    show(flood.written_ns, peer[i].written_ns);
    show(flood.cpu_ns, peer[i].cpu_ns);
    std::printf("\n");
    std::fflush(stdout);
  }
}

} // namespace

int main(int count, char **arguments) try {
  only = count > 1 ? arguments[1] : "";
  std::printf(
      "Nanoseconds a record, and in brackets over spdlog's. A burst is %d small records and a "
      "flood %d, or a quarter as many large ones.\n\n"
      "| Logger | Message | Threads | A call in a burst | In the first | In a flood | Until the "
      "flood is "
      "in the file | CPU time for that |\n|---|---|--:|--:|--:|--:|--:|--:|\n",
      burst_records, flood_records);
#ifdef HAS_SPDLOG
  report<with_spdlog>("spdlog", true);
#endif
  report<with_gpulog>("gpulog()");
  report<with_gpulog_host>("gpulog_host");
  report<with_gpulog_text>("gpulog(), as text");
#ifdef HAS_QUILL
  report<with_quill>("Quill");
#endif
} catch (const std::exception &error) {
  require(false, error.what());
}
