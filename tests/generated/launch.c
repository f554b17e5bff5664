/* Runs generated kernels under each policy for a full ring, and prints what came of it.
 *
 *   launch IMAGE BLOCKS seen|unseen KERNEL:THREADS...
 *
 * Each policy has a session of its own, so every site has its first use in each. With
 * `unseen`, the kernels first run in a copy that gpulog does not know of, and so use printf. */
#include <cuda.h>

#include "support/gpu.h"

#include <gpulog/gpulog.h>

enum { MOST_THREADS = 256, TABLE = 16 };

typedef struct memory {
  unsigned out[MOST_THREADS], table[TABLE], lock, total, apart, is_done;
} memory;

static void print_record(const gpulog_record *record, void *context) {
  (void)context;
  if (record->kind == GPULOG_KIND_LOSS || record->kind == GPULOG_KIND_SKIPPED)
    printf("%s %u %llu\n", record->kind == GPULOG_KIND_LOSS ? "lost" : "skipped", record->line,
           (unsigned long long)record->arguments[0].value.u);
  else if (record->kind != GPULOG_KIND_REPORT)
    printf("record %u %.*s\n", record->block[0] * record->block_size[0] + record->thread[0],
           (int)strcspn(record->message, "\n"), record->message);
}

/* A kernel that is compiled wrongly may never end. This one runs beside it, and traps after 20 s.
 */
static const char watchdog_source[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".entry watch(.param .u64 is_done) {\n"
    "  .reg .u64 flag, end, now; .reg .u32 value; .reg .pred p;\n"
    "  ld.param.u64 flag, [is_done]; mov.u64 end, %globaltimer; add.u64 end, end, 20000000000;\n"
    "again:\n"
    "  ld.volatile.u32 value, [flag]; setp.ne.u32 p, value, 0; @p ret;\n"
    "  mov.u64 now, %globaltimer; setp.lt.u64 p, now, end; @p bra again;\n"
    "  trap;\n"
    "}";
static CUfunction watchdog;
static CUstream beside;

static void run(CUmodule module, const char *name, unsigned blocks, unsigned threads) {
  memory state = {0};
  for (unsigned i = 0; i < TABLE; i++)
    state.table[i] = i;
  static CUdeviceptr out;
  CHECK(out || !cuMemAlloc(&out, sizeof state));
  CUdeviceptr table = out + offsetof(memory, table);
  CUdeviceptr sum = out + offsetof(memory, lock);
  CUfunction kernel;
  CHECK_EQUAL(cuMemcpyHtoD(out, &state, sizeof state), 0);
  CHECK_EQUAL(cuModuleGetFunction(&kernel, module, name), 0);
  CHECK_EQUAL(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, NULL,
                             (void *[]){&out, &table, &sum}, NULL),
              0);
  CUdeviceptr is_done = out + offsetof(memory, is_done);
  CHECK_EQUAL(cuMemsetD32Async(is_done, 1, 1, NULL), 0);
  CHECK_EQUAL(cuLaunchKernel(watchdog, 1, 1, 1, 1, 1, 1, 0, beside, (void *[]){&is_done}, NULL), 0);
  CHECK_EQUAL(gpulog_drain(), GPULOG_OK);
  CHECK_EQUAL(cuMemcpyDtoH(&state, out, sizeof state), 0);
  printf("apart %u lanes\nresults %u", state.apart, state.total);
  for (unsigned i = 0; i < blocks * threads; i++)
    printf(" %u", state.out[i]);
  printf("\n");
}

static void run_all(CUmodule module, const char *policy, char **argv) {
  for (char **kernel = argv + 4; *kernel; kernel++) {
    char name[64];
    unsigned threads;
    CHECK_EQUAL(sscanf(*kernel, "%63[^:]:%u", name, &threads), 2);
    printf("kernel %s %s\n", name, policy);
    run(module, name, (unsigned)strtoul(argv[2], NULL, 10), threads);
  }
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    gpulog_on_full on_full;
    size_t ring;
  } policies[] = {{"roomy", GPULOG_ON_FULL_WAIT, 0},
                  {"drop", GPULOG_ON_FULL_DROP, 4096},
                  {"overwrite", GPULOG_ON_FULL_OVERWRITE, 4096},
                  {"wait", GPULOG_ON_FULL_WAIT, 4096}};
  require_gpu();
  CHECK(argc > 3);
  CHECK_CUDA(cudaFree(NULL));
  CHECK_CUDA(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  CUmodule module, unseen;
  CHECK(!cuModuleLoadData(&module, watchdog_source) &&
        !cuModuleGetFunction(&watchdog, module, "watch") &&
        !cuStreamCreate(&beside, CU_STREAM_NON_BLOCKING));
  const CUresult loaded = cuModuleLoad(&module, argv[1]);
  if (loaded == CUDA_ERROR_NO_BINARY_FOR_GPU)
    return 77;
  __typeof__(cuModuleLoad) *volatile load_unseen = cuModuleLoad;
  CHECK(!loaded && !load_unseen(&unseen, argv[1]));
  CHECK_EQUAL(gpulog_add_sink(print_record, NULL), GPULOG_OK);
  for (size_t i = 0; i < sizeof policies / sizeof *policies; i++) {
    gpulog_options options = GPULOG_OPTIONS_INIT;
    options.text = options.rescue = "off";
    options.on_full = policies[i].on_full;
    options.ring = policies[i].ring;
    CHECK_EQUAL(gpulog_init(&options), GPULOG_OK);
    if (!i && !strcmp(argv[3], "unseen"))
      run_all(unseen, "unseen", argv);
    run_all(module, policies[i].name, argv);
    CHECK_EQUAL(gpulog_shutdown(), GPULOG_OK);
  }
}
