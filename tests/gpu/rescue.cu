// A program dies at a random moment while every SM is logging. Each warp counts its finished
// records in memory that this test shares, and every one of those must be in the log or in
// FILE.rescued.
//
//   test_gpu_rescue KIND [TRIALS]
#undef NDEBUG
#include "gpu/session.cuh"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <csignal>
#include <gpulog/reader.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

enum ending {
  illegal,
  misaligned,
  trap,
  failed_assert,
  exit_on_error,
  aborted,
  killed,
  hang,
  interrupted,
  endings
};
static const char *const names[endings] = {"illegal", "misaligned", "trap", "assert",   "exit",
                                           "abort",   "kill",       "hang", "interrupt"};
enum { block_size = 256, steps = 400, most_warps = 8192, shared_descriptor = 100 };

// Or 0, where no signal ends the program.
static int signal_of(ending how) {
  return how == aborted ? SIGABRT : how == killed ? SIGKILL : how == interrupted ? SIGINT : 0;
}

// One warp gets stuck. The drain then times out, or is still waiting when Ctrl-C comes.
static __device__ bool hangs(ending how) {
  return how == hang || how == interrupted;
}

struct shared_memory {
  int warps, chosen_warp;
  double drain_seconds;
  volatile int finished[most_warps];
  volatile bool said_stuck;
};

struct plan {
  ending how;
  int warp, step;
};

static __global__ void work(plan end, shared_memory *shared, char *memory) {
  const int warp = global_thread() / 32;
  for (int step = 0; step < (hangs(end.how) ? end.step + 9 : steps); step++) {
    gpulog("%d %d %u", global_thread(), step, seal(global_thread(), step));
    __syncwarp();
    if (threadIdx.x % 32 == 0)
      shared->finished[warp] = step + 1;
    // An ending takes a while to stop the GPU, and the warps must still be logging by then.
    __nanosleep(seal(warp, step) % (end.how == aborted || end.how == killed ? 1000000 : 100000));
    if (warp != end.warp || step != end.step)
      continue;
    if (end.how == illegal || end.how == misaligned || end.how == exit_on_error)
      *reinterpret_cast<volatile int *>(end.how == misaligned ? memory + 1 : nullptr) = 1;
    if (end.how == trap)
      __trap();
    assert(end.how != failed_assert || threadIdx.x % 32);
    if (hangs(end.how)) {
      gpulog_warn("stuck");
      __syncwarp();
      shared->said_stuck = true;
      await_flag(nullptr, 40); // on a shared GPU, the helper may need many seconds to read the ring
    }
  }
}

static double seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static shared_memory *map_shared() {
  void *start = mmap(nullptr, sizeof(shared_memory), PROT_READ | PROT_WRITE, MAP_SHARED,
                     shared_descriptor, 0);
  CHECK(start != MAP_FAILED);
  return static_cast<shared_memory *>(start);
}

static void check_hang_report(const char *report, int warp) {
  std::string stuck = "1 warp (block " + std::to_string(warp / 8) + ", warp " +
                      std::to_string(warp % 8) + ") at rescue.cu:";
  CHECK_CONTAINS(report, stuck.c_str());
}

// No fixed delay will do, since other processes may keep the GPU from this one.
static void await_hang(const shared_memory *shared, plan end) {
  while (!shared->said_stuck ||
         *std::min_element(shared->finished, shared->finished + shared->warps) <= end.step)
    usleep(1000);
}

static void press_ctrl_c(const shared_memory *shared, plan end) {
  await_hang(shared, end);
  usleep(300000);
  kill(0, SIGINT);
}

static int be_the_victim(ending how, uint64_t seed) {
  shared_memory *shared = map_shared();
  int blocks = 0;
  char *memory = nullptr;
  shared_memory *on_device = nullptr;
  CHECK_CUDA(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
  CHECK_CUDA(cudaMalloc(&memory, 64));
  CHECK_CUDA(cudaHostRegister(shared, sizeof *shared, cudaHostRegisterMapped));
  CHECK_CUDA(cudaHostGetDevicePointer(&on_device, shared, 0));
  shared->warps = blocks * block_size / 32;
  gpulog_options options = quiet_options(size_t(shared->warps) * steps * 512);
  options.timeout = how == hang ? 0.3 : 0;
  CHECK_OK(gpulog_init(&options));
  const plan end{how, int(next_random(&seed) % shared->warps), int(10 + next_random(&seed) % 40)};
  shared->chosen_warp = end.warp;
  work<<<blocks, block_size>>>(end, on_device, memory);
  if (how == aborted || how == killed) {
    for (bool polls = seed % 2; shared->finished[end.warp] < end.step; polls = false)
      if (polls && !usleep(5000))
        CHECK_OK(gpulog_poll());
    kill(how == killed ? 0 : getpid(), signal_of(how));
  }
  if (how == interrupted)
    std::thread(press_ctrl_c, shared, end).detach();
  if (how == exit_on_error && cudaDeviceSynchronize())
    exit(0);
  if (how == hang)
    await_hang(shared, end);
  double start = seconds() + options.timeout;
  CHECK_EQUAL(gpulog_drain(), how == hang ? GPULOG_ERROR_TIMEOUT : GPULOG_ERROR_CUDA);
  shared->drain_seconds = seconds() - start;
  if (how != hang)
    return 0;
  check_hang_report(gpulog_last_error(), end.warp);
  _exit(0);
}

// Returns how many seconds gpulog-rescue outlived the victim by.
static double run_victim(ending how, int trial, std::string *said) {
  int ends[2];
  CHECK(!pipe(ends));
  pid_t child = fork();
  if (!child) {
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL); // a shell's background jobs ignore it
    dup2(ends[1], STDERR_FILENO);
    execl("/proc/self/exe", "rescue", names[how], "victim", std::to_string(trial).c_str(), nullptr);
    _exit(1);
  }
  close(ends[1]);
  int status = 0;
  CHECK_EQUAL(waitpid(child, &status, 0), child);
  double died = seconds();
  *said = read_to_end(ends[0]);
  if (signal_of(how) ? !WIFSIGNALED(status) || WTERMSIG(status) != signal_of(how) : status != 0)
    FAIL("the victim ended with status %d:\n%s", status, said->c_str());
  return seconds() - died;
}

static void read_log(const std::string &path, step_checker &checker) {
  gpulog_reader *reader = nullptr;
  const gpulog_record *record = nullptr;
  gpulog_status status = gpulog_reader_open(path.c_str(), &reader);
  while (status == GPULOG_OK || status == GPULOG_ERROR_DAMAGED) {
    status = gpulog_reader_next(reader, &record);
    if (status == GPULOG_OK && record->level == GPULOG_LEVEL_INFO)
      checker(*record);
  }
  gpulog_reader_close(reader);
  unlink(path.c_str());
}

// Returns whether the trial counts. On a busy machine the kernel can finish before a signal ends
// it.
static bool run_trial(ending how, int trial, shared_memory *shared) {
  const std::string path = std::string("rescue.") + names[how] + ".gpulog";
  setenv("GPULOG_FILE", path.c_str(), 1);
  memset(static_cast<void *>(shared), 0, sizeof *shared);
  std::string said;
  double after_death = run_victim(how, trial, &said);
  CHECK_CONTAINS(said.c_str(),
                 how < aborted ? "failed while it ran" : "Where each warp last logged");
  if (how == interrupted)
    check_hang_report(said.c_str(), shared->chosen_warp);
  step_checker checker;
  checker.is_whole = true; // so a thread's last record stands for all
  checker.next.resize(shared->warps * 32);
  read_log(path, checker);
  read_log(path + ".rescued", checker);
  long long finished = 0;
  for (int thread = 0; thread < shared->warps * 32; thread++) {
    if (checker.next[thread] < shared->finished[thread / 32])
      FAIL("thread %d finished %d records, and %d came back:\n%s", thread,
           shared->finished[thread / 32], checker.next[thread], said.c_str());
    finished += shared->finished[thread / 32];
  }
  printf(
      "%s: %lld finished, %llu came back; the drain took %.2f s, the helper %.2f s after the end\n",
      names[how], finished, checker.count, shared->drain_seconds, after_death);
  CHECK(finished >= 100000);
  return finished < shared->warps * 32LL * steps;
}

int main(int count, char **arguments) {
  int how = 0;
  while (count > 1 && how < endings && strcmp(arguments[1], names[how]) != 0)
    how++;
  CHECK(count > 1 && how < endings);
  if (count == 4)
    return be_the_victim(ending(how), 1000 * how + atoi(arguments[3]));
  require_gpu();
  CHECK_EQUAL(dup2(memfd_create("counts", 0), shared_descriptor), shared_descriptor);
  CHECK(!ftruncate(shared_descriptor, sizeof(shared_memory)));
  shared_memory *shared = map_shared();
  const int wanted = count > 2 ? atoi(arguments[2]) : 10;
  for (int trial = 0, counted = 0; counted < wanted; trial++) {
    if (trial == 2 * wanted)
      FAIL("in %d trials of %d the kernel had finished first", trial - counted, trial);
    counted += run_trial(ending(how), trial, shared);
  }
}
