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
  unsigned out[MOST_THREADS], table[TABLE], lock, total, apart;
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
