"""Seeded CUDA programs in which one thread of one launch faults, fails an assert or hangs.

Every kernel has the same kinds of statement, and a table of indices decides which one goes wrong.
So neither a kernel's code nor its name gives the culprit away. A last kernel sets a word of the
file that the program is given, which shows whether the GPU has computed anything afterwards.
"""

import random

STATEMENTS = {
    "load": "sum += data[ID * 64];",
    "store": "data[ID * 64 + i] = sum;",
    "shared": "((volatile float *)tile)[ID >> 16] = sum;",
    "misaligned": "sum += *(volatile float *)((char *)data + (ID >> 36));",
    "assert": "assert(ID == 0);",
    "hang": "for (long long t = clock64(); ID && clock64() - t < 40000000000;) sum += 1;",
}
KINDS = list(STATEMENTS)
MOST_THREADS = 32 * 256

START = f"""\
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#define PARAMETERS float *data, const volatile long *ids, float *tile, int i, float &sum
#define ARGUMENTS data, ids, tile, i, sum
constexpr int table = {len(KINDS)} * {MOST_THREADS};
__global__ void set_index(long *at, long value) {{ *at = value; }}
__global__ void go_on(int *word) {{ *word = 1; }}
static float *data;
static long *ids;
static cudaStream_t stream;
"""

MAIN = """\
int main(int, char **arguments) {
  int *word = (int *)mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(arguments[1]), 0);
  if (cudaHostRegister(word, 4096, 0) || cudaMalloc(&data, 1 << 20)) return 9;
  cudaMalloc(&ids, 2 * table * sizeof(long)), cudaMemset(ids, 0, 2 * table * sizeof(long));
  cudaDeviceSynchronize(), cudaStreamCreate(&stream);
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, go_on);
  LOADS
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  BODY
  go_on<<<1, 1, 0, stream>>>(word);
  if (cudaStreamSynchronize(stream)) return 1;
  puts("it went on");
}
"""


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"planted_{seed}"
        self.kind = self.random.choice(KINDS)
        self.lines = START.splitlines()
        self.statements = {}
        kernels = [self.add_kernel(f"stage{i}") for i in range(self.random.randint(2, 4))]
        steps = self.random.randint(1, 3)
        culprit = self.random.randrange(steps)
        for step in range(steps):
            self.add_step(step, kernels, step == culprit)
        body = " ".join(f"step{step}(turn);" for step in range(steps))
        body = (
            f"for (int turn = {self.random.choice([0, 0, 3, 20])}; turn >= 0; turn--) {{ {body} }}"
        )
        if self.random.random() < 0.35:
            body = (
                f"cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); {body}"
                " cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&instance, graph),"
                " cudaGraphLaunch(instance, stream);"
            )
        loads = " ".join(f"cudaFuncGetAttributes(&loaded, {kernel});" for kernel in kernels)
        self.source = "\n".join([*self.lines, MAIN.replace("LOADS", loads).replace("BODY", body)])

    def add(self, line):
        self.lines.append(line)
        return len(self.lines)

    def add_kernel(self, name):
        """Each statement stands in the kernel, or one or two calls deep."""
        body = []
        for kind in self.random.sample(KINDS, len(KINDS)):
            statement = STATEMENTS[kind].replace(
                "ID", f"ids[{KINDS.index(kind) * MOST_THREADS} + i]"
            )
            for depth in range(self.random.choice([0, 0, 1, 2])):
                inlining = self.random.choice(["", "__forceinline__ ", "__noinline__ "])
                self.add(f"__device__ {inlining}void {name}_{kind}{depth}(PARAMETERS) {{")
                self.statements.setdefault((name, kind), self.add(f"  {statement}"))
                self.add("}")
                statement = f"{name}_{kind}{depth}(ARGUMENTS);"
            body.append((kind, statement))
        self.add(f"__global__ void {name}(float *data, const volatile long *ids, float sum) {{")
        self.add("  __shared__ float tile[256];")
        self.add("  const int i = blockIdx.x * blockDim.x + threadIdx.x;")
        if self.random.random() < 0.3:
            self.add('  if (!i) printf("sum=%f\\n", sum);')
        for kind, statement in body:
            self.statements.setdefault((name, kind), self.add(f"  {statement}"))
        self.add("  __syncthreads();")
        self.add("  data[i] = sum + tile[0];")
        self.add("}")
        return name

    def add_step(self, step, kernels, has_culprit):
        """The bad index is in a table of the culprit's own, or comes into the common one."""
        self.add(f"__attribute__((noinline)) void step{step}(int turn) {{")
        count = self.random.randint(2, 5)
        culprit = self.random.randrange(count) if has_culprit else -1
        for launch in range(count):
            kernel = self.random.choice(kernels)
            blocks, threads = self.random.choice([1, 4, 32]), self.random.choice([64, 256])
            table = "ids"
            if launch == culprit:
                table = self.random.choice(["ids", "ids + table"])
                self.kernel, self.line = kernel, self.statements[kernel, self.kind]
                self.block, self.thread = (
                    self.random.randrange(blocks),
                    self.random.randrange(threads),
                )
                at = KINDS.index(self.kind) * MOST_THREADS + self.block * threads + self.thread
                self.add(f"  if (!turn) set_index<<<1, 1, 0, stream>>>({table} + {at}, 1L << 36);")
            data = f"data + {self.random.randrange(3) * MOST_THREADS}"
            line = self.add(f"  {kernel}<<<{blocks}, {threads}, 0, stream>>>({data}, {table}, 1);")
            if launch == culprit:
                self.launch_line = line
        self.add("  cudaPeekAtLastError();")
        self.add("}")
