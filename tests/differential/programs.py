"""Seeded CUDA programs whose output has a defined order, each with the output that it must give."""

import random

PRELUDE = r"""
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

#define MUST(call) ((call) ? printf("line %d failed\n", __LINE__), exit(99) : void())

static cudaStream_t streams[3];
static cudaEvent_t event;
static int *total, *flag, sum;

__device__ unsigned long long now() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// It gives up after a while, which changes the total.
__global__ void gate(volatile int *open, int *total) {
  for (const auto start = now(); !*open && now() - start < 20'000'000'000;) {}
  *total += *open;
}

__global__ void quiet(int *total) {
  if (atomicAdd(total, 1) < 0)
    printf("never\n");
}

static void set_up() {
  for (cudaStream_t &stream : streams)
    MUST(cudaStreamCreate(&stream));
  MUST(cudaEventCreate(&event));
  MUST(cudaMalloc(&total, sizeof *total));
  MUST(cudaMemset(total, 0, sizeof *total));
  MUST(cudaMallocHost(&flag, sizeof *flag));
  // To load a kernel waits for those that are running, also without gpulog.
  cudaFuncAttributes loaded;
  MUST(cudaFuncGetAttributes(&loaded, gate));
  MUST(cudaFuncGetAttributes(&loaded, quiet));
}
"""

# The built-in printf has printed when each of these is over. S is a stream. It may not have
# when a poll succeeds, so a wait follows those.
WAITS = {
    "device": "MUST(cudaDeviceSynchronize());",
    "stream": "MUST(cudaStreamSynchronize(S));",
    "event": "MUST(cudaEventRecord(event, S)); MUST(cudaEventSynchronize(event));",
    "copy": "MUST(cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost));",
    "poll_event": "MUST(cudaEventRecord(event, S)); while (cudaEventQuery(event)) {}"
    " MUST(cudaEventSynchronize(event));",
    "poll_stream": "while (cudaStreamQuery(S)) {} MUST(cudaStreamSynchronize(S));",
}
PIECES = [("%d", "{}"), ("<%5d>", "<{:5}>"), ("%x,", "{:x},"), ("%-4d|", "{:<4}|")]
MOST_QUEUED = 1000  # nearly all that the driver takes


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"program{seed}"
        self.kernels, self.lines = [], []
        self.output, self.total = "", 0
        self.is_refused = False
        self.stream = "streams[0]"
        self.status = self.random.choice([0, 0, 3, 42])
        self.blocking = self.random.random() < 0.15
        self.limit_the_device()
        self.lines.append("set_up();")
        steps = [self.launch, self.launch, self.graph, self.other_stream, self.host_thread]
        steps += [self.wait_and_print] * 3 + [self.callback, self.refused_launch, self.gate]
        if self.random.random() < 0.3:
            self.gate()
        for _ in range(self.random.randint(8, 20)):
            self.random.choice(steps)()
        self.lines += [WAITS["copy"], 'printf("total %d\\n", sum);', f"return {self.status};"]
        self.output += f"total {self.total}\n"

    def source(self):
        body = "".join(f"  {line}\n" for line in self.lines)
        return "".join(self.kernels) + f"static int {self.name}() {{\n{body}}}\n"

    def limit_the_device(self):
        limits = {"StackSize": [0, 2048], "PrintfFifoSize": [1 << 24], "MallocHeapSize": [1 << 24]}
        for name in self.random.sample(sorted(limits), self.random.randint(0, 2)):
            value = self.random.choice(limits[name])
            self.lines.append(
                f"{{ size_t seen; MUST(cudaDeviceSetLimit(cudaLimit{name}, {value}));"
                f' MUST(cudaDeviceGetLimit(&seen, cudaLimit{name})); printf("%zu\\n", seen); }}'
            )
            self.output += f"{value}\n"

    def kernel(self):
        """Threads take turns at a barrier. Returns the launch, and what it prints."""
        name = f"{self.name}_{len(self.kernels)}"
        threads = self.random.choice([1, 7, 32, 70, 200])
        turns, stride, row = (self.random.randint(1, most) for most in (12, 50, 5))
        start = self.random.randrange(1000)
        conversion, field = self.random.choice(PIECES)
        piece = f'printf("{conversion}", start + i);'
        if self.random.random() < 0.3:
            piece = f'char format[] = "{conversion}"; printf(format, start + i);'
        self.kernels.append(
            f"__global__ void {name}(int start, int *total) {{\n"
            f"  for (int i = 0; i < {turns}; i++, __syncthreads())\n"
            f"    if (threadIdx.x == i * {stride} % blockDim.x) {{\n"
            f"      {piece}\n"
            f'      if (i % {row} == {row - 1}) printf(" by %u\\n", threadIdx.x);\n'
            f"    }}\n"
            f"  atomicAdd(total, 1);\n"
            f"}}\n"
        )
        text = "".join(
            field.format(start + i) + f" by {i * stride % threads}\n" * (i % row == row - 1)
            for i in range(turns)
        )
        return f"{name}<<<1, {threads}, 0, {self.stream}>>>({start}, total);", text, threads

    def launch(self):
        code, text, threads = self.kernel()
        self.lines.append(code)
        self.output += text
        self.total += threads
        if self.blocking:
            self.print_on_host()

    def graph(self):
        nodes = [self.kernel() for _ in range(self.random.randint(1, 3))]
        replays = self.random.randint(1, 3)
        self.lines += [
            "{ cudaGraph_t graph; cudaGraphExec_t made;",
            f"MUST(cudaStreamBeginCapture({self.stream}, cudaStreamCaptureModeGlobal));",
            *(code for code, _, _ in nodes),
            f"MUST(cudaStreamEndCapture({self.stream}, &graph));",
            "MUST(cudaGraphInstantiate(&made, graph, 0));",
            *[f"MUST(cudaGraphLaunch(made, {self.stream}));"] * replays,
            "MUST(cudaGraphExecDestroy(made)); MUST(cudaGraphDestroy(graph)); }",
        ]
        self.output += "".join(text for _, text, _ in nodes) * replays
        self.total += sum(threads for _, _, threads in nodes) * replays

    def other_stream(self):
        self.lines.append(f"MUST(cudaEventRecord(event, {self.stream}));")
        self.stream = f"streams[{self.random.randrange(3)}]"
        self.lines.append(f"MUST(cudaStreamWaitEvent({self.stream}, event));")
        self.launch()

    def host_thread(self):
        self.lines.append("std::thread([] {")
        self.launch()
        self.random.choice([self.launch, self.wait_and_print])()
        self.lines.append("}).join();")

    def host_text(self, label):
        text = f"({label} {len(self.lines)})" + self.random.choice(["", "\n"])
        self.output += text
        return 'fputs("{}", stdout);'.format(text.replace("\n", "\\n"))

    def print_on_host(self, label="host"):
        self.lines.append(self.host_text(label))

    def wait_and_print(self):
        way = self.random.choice(sorted(WAITS))
        self.lines.append(WAITS[way].replace("S)", f"{self.stream})"))
        self.print_on_host(way)

    def callback(self):
        body = self.host_text("callback")
        self.lines.append(
            self.random.choice(
                [
                    f"MUST(cudaLaunchHostFunc({self.stream}, [](void *) {{ {body} }}, nullptr));",
                    f"MUST(cudaStreamAddCallback({self.stream},"
                    f" [](cudaStream_t, cudaError_t, void *) {{ {body} }}, nullptr, 0));",
                ]
            )
        )
        self.lines.append(f"MUST(cudaStreamSynchronize({self.stream}));")

    def refused_launch(self):
        self.is_refused = True
        self.wait_and_print()
        self.lines.append('quiet<<<1, 5000>>>(total); printf("%d\\n", !!cudaGetLastError());')
        self.output += "1\n"

    def gate(self):
        if self.blocking:
            return
        queued = self.random.randint(1, MOST_QUEUED)
        self.lines += [
            f"{WAITS['device']} *flag = 0; gate<<<1, 1, 0, {self.stream}>>>(flag, total);",
            f"for (int i = 0; i < {queued}; i++) quiet<<<1, 1, 0, {self.stream}>>>(total);",
            "*(volatile int *)flag = 1;",
        ]
        self.total += 1 + queued


def source_of(programs):
    """One executable, whose argument chooses the program."""
    names = ", ".join(program.name for program in programs)
    main = f"""int main(int, char **arguments) {{
  int (*programs[])() = {{{names}}};
  return programs[atoi(arguments[1])]();
}}
"""
    return PRELUDE + "".join(program.source() for program in programs) + main
