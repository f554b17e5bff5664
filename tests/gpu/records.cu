// What kernels log comes out whole, in order, and from the right thread.
#include "gpu/session.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <map>
#include <set>

static __global__ void diverge() {
  int thread = global_thread();
  if (thread % 3 == 0)
    gpulog("a %d", thread);
  else if (thread % 3 == 1)
    gpulog_warn("b %d %s", thread, &"0123456789"[thread % 10]);
  for (int i = 0; i < thread % 5; i++)
    gpulog("c %d %d", thread, i);
}

static void divergent_and_partial_warps() {
  session log;
  diverge<<<7, 45>>>();
  CHECK_OK(gpulog_drain());
  std::map<int, std::string> found;
  for (const kept_record &record : log.records)
    found[record.block[0] * 45 + record.thread[0]] += record.text + ";";
  for (int thread = 0; thread < 7 * 45; thread++) {
    std::string id = std::to_string(thread);
    std::string expected = thread % 3 == 0   ? "a " + id + ";"
                           : thread % 3 == 1 ? "b " + id + " " + &"0123456789"[thread % 10] + ";"
                                             : "";
    for (int i = 0; i < thread % 5; i++)
      expected += "c " + id + " " + std::to_string(i) + ";";
    CHECK_TEXT(found[thread].c_str(), expected.c_str());
  }
}

static __global__ void say_where() {
  gpulog("%d %d %d %d %d %d", blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
         threadIdx.z);
}

static void grids_of_three_dimensions() {
  session log;
  say_where<<<dim3(3, 4, 2), dim3(5, 3, 7)>>>();
  say_where<<<dim3(1, 65535, 1), 1>>>();
  say_where<<<1, dim3(1, 16, 64)>>>();
  CHECK_OK(gpulog_drain());
  std::set<std::pair<unsigned, std::string>> distinct;
  for (const kept_record &record : log.records) {
    for (int axis = 0; axis < 3; axis++) {
      CHECK_EQUAL(record.block[axis], record.numbers[axis]);
      CHECK_EQUAL(record.thread[axis], record.numbers[3 + axis]);
    }
    distinct.insert({record.launch, record.text});
  }
  CHECK_EQUAL(log.records.size(), 24 * 105 + 65535 + 1024);
  CHECK_EQUAL(distinct.size(), log.records.size());
  CHECK_TEXT(log.records[0].function, "say_where");
}

static __global__ void take_turns(int launch) {
  for (int turn = 0; turn < 64; turn++) {
    if (threadIdx.x == turn * 37 % blockDim.x)
      gpulog("%d %d", launch, turn);
    __syncthreads();
  }
}

static void barriers_and_launches_keep_their_order() {
  session log;
  for (int launch = 0; launch < 5; launch++)
    take_turns<<<50, 256>>>(launch);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 5 * 50 * 64);
  std::vector<int> turns(50);
  for (size_t i = 0; i < log.records.size(); i++) {
    const kept_record &record = log.records[i];
    CHECK_EQUAL(record.numbers[0], i / (50 * 64));
    CHECK_EQUAL(record.launch, record.numbers[0] + 1);
    CHECK_EQUAL(record.numbers[1], turns[record.block[0]]++ % 64);
  }
}

static __global__ void say(int number) {
  gpulog("%d", number);
}

static void host_records_fall_between_launches() {
  session log;
  for (int i = 0; i < 200; i += 2) {
    gpulog("%d", i);
    say<<<1, 1>>>(i + 1);
    if (i < 100)
      CHECK_OK(gpulog_drain());
    else
      CHECK_CUDA(cudaDeviceSynchronize());
  }
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 200);
  for (int i = 0; i < 200; i++) {
    CHECK_EQUAL(log.records[i].numbers[0], i);
    CHECK_EQUAL(log.records[i].device == GPULOG_HOST, i % 2 == 0);
  }
}

struct pair_of {
  int a, b;
};

__host__ __device__ inline int2 gpulog_value(const pair_of &value) {
  return make_int2(value.a, value.b);
}

#define EIGHT(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define EIGHT_D "%d%d%d%d%d%d%d%d"

static __global__ void log_types(const char *nothing) {
  gpulog("%zu %hhd %td %.*f %lld|%d", size_t(1) << 40, 300, ptrdiff_t(-5), 2, 3.14159, -(1LL << 62),
         size_t(1) << 33);
  gpulog("%f %g %f %d %c %s", __half(1.5f), __nv_bfloat16(-2.f), __nv_fp8_e4m3(0.5f), true, 'x',
         nothing);
  float values[3] = {1, 2.5, 3};
  gpulog("%g %.1f %d", make_float4(1, 2, 3, 4), gpulog_array(values, 3), pair_of{7, 8});
  gpulog_vars(threadIdx.x, values[1]);
  gpulog(EIGHT_D EIGHT_D EIGHT_D EIGHT_D EIGHT_D EIGHT_D EIGHT_D EIGHT_D, EIGHT(0), EIGHT(0),
         EIGHT(0), EIGHT(0), EIGHT(0), EIGHT(0), EIGHT(0), EIGHT(1));
}

static void every_kind_of_argument() {
  session log;
  log_types<<<1, 1>>>(nullptr);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 5);
  CHECK_TEXT(log.records[0].text.c_str(),
             "1099511627776 44 -5 3.14 -4611686018427387904|8589934592");
  CHECK_TEXT(log.records[1].text.c_str(), "1.500000 -2 0.500000 1 x (null)");
  CHECK_TEXT(log.records[2].text.c_str(), "(1, 2, 3, 4) [1.0, 2.5, 3.0] (7, 8)");
  CHECK_TEXT(log.records[3].text.c_str(), "threadIdx.x=0 values[1]=2.5");
  CHECK_TEXT(log.records[4].text.c_str() + 48, "0123456712345678");
}

static __global__ void print_in_pieces() {
  for (int i = 0; i < 3; i++) {
    gpulog_printf(i ? ",%d" : "%d", global_thread());
    __syncthreads();
  }
  gpulog_printf("\n");
}

static void printf_pieces_are_joined() {
  setenv("GPULOG_JOIN", "on", 1);
  session log;
  unsetenv("GPULOG_JOIN");
  print_in_pieces<<<4, 96>>>();
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 4 * 96);
  for (const kept_record &record : log.records) {
    std::string id = std::to_string(record.block[0] * 96 + record.thread[0]);
    CHECK_TEXT(record.text.c_str(), (id + "," + id + "," + id + "\n").c_str());
  }
}

static __global__ void count_evaluations(int *evaluated) {
  gpulog("%d", atomicAdd(evaluated, 1));
  gpulog_debug("%d", atomicAdd(evaluated, 1));
}
constexpr int line_of_debug = __LINE__ - 2;

static void filters_act_on_the_gpu() {
  gpulog_options options = quiet_options();
  options.block = "1";
  options.thread = "0-2, 40";
  session log(options);
  int *evaluated = nullptr;
  CHECK_CUDA(cudaMalloc(&evaluated, sizeof(int)));
  auto kept = [&] {
    int count = 0;
    log.records.clear();
    CHECK_CUDA(cudaMemset(evaluated, 0, sizeof count));
    count_evaluations<<<3, 64>>>(evaluated);
    CHECK_OK(gpulog_drain());
    CHECK_CUDA(cudaMemcpy(&count, evaluated, sizeof count, cudaMemcpyDeviceToHost));
    CHECK_EQUAL(count, log.records.size());
    return count;
  };
  CHECK_EQUAL(kept(), 4);
  CHECK_EQUAL(log.records[0].block[0], 1);
  CHECK_OK(gpulog_configure("level", "debug"));
  CHECK_EQUAL(kept(), 8);
  CHECK_OK(gpulog_configure("block", "all"));
  CHECK_OK(gpulog_configure("site", ("records.cu:" + std::to_string(line_of_debug)).c_str()));
  CHECK_EQUAL(kept(), 12);
  CHECK_EQUAL(log.records[0].level, GPULOG_LEVEL_DEBUG);
  CHECK_OK(gpulog_configure("site", "other.cu"));
  CHECK_EQUAL(kept(), 0);
  CHECK_CUDA(cudaFree(evaluated));
}

// Odd lanes take longer, so a warp's lanes keep different spans.
static __global__ void nest_collectors() {
  gpulog_collect_spans(3);
  for (int turn = 1; turn <= 4; turn++) {
    gpulog_span("outer");
    {
      gpulog_collect_spans(8);
      for (int i = 0; i < 2; i++) {
        gpulog_span("inner");
        await_flag(nullptr, turn * 1e-4);
      }
    }
    if (blockIdx.x && threadIdx.x % 2) {
      gpulog_span("odd");
      await_flag(nullptr, 1e-4);
    }
  }
}

static void collected_spans_have_their_own_lengths() {
  session log;
  nest_collectors<<<2, 40>>>();
  CHECK_OK(gpulog_drain());
  std::map<std::string, std::vector<long long>> lengths[2 * 40];
  for (const kept_record &record : log.records)
    lengths[record.block[0] * 40 + record.thread[0]][record.text].push_back(record.numbers.at(0));
  for (int thread = 0; thread < 2 * 40; thread++) {
    const auto &inner = lengths[thread]["inner"], &outer = lengths[thread]["outer"];
    CHECK(inner.size() == 8 && outer.size() == 4);
    CHECK_EQUAL(lengths[thread]["odd"].size(), thread >= 40 && thread % 2 ? 4 : 0);
    for (int i = 0; i < 8; i++)
      CHECK(inner[i] >= (i / 2 + 1) * 99'999 && inner[i] + inner[i ^ 1] <= outer[i / 2]);
  }
  log.records.clear();
  CHECK_OK(gpulog_configure("thread", "33"));
  nest_collectors<<<2, 40>>>();
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 12 + 16);
}

TEST_MAIN(TEST(divergent_and_partial_warps), TEST(grids_of_three_dimensions),
          TEST(barriers_and_launches_keep_their_order), TEST(host_records_fall_between_launches),
          TEST(every_kind_of_argument), TEST(printf_pieces_are_joined),
          TEST(filters_act_on_the_gpu), TEST(collected_spans_have_their_own_lengths))
