"""Makes a random kernel from a seed: its CUDA source, and what it must log and compute.

Each statement can write itself as CUDA, and run itself for the threads of a block that reach it.
"""

import random
import re
from dataclasses import dataclass, field

WORD = 2**32
BLOCKS = 2
TEXT = "".join(chr(ord("a") + i * 7 % 26) for i in range(150))

PRELUDE = f"""#include <gpulog/gpulog.cuh>

static __device__ const char text[] = "{TEXT}";

// Kernels take turns here, and add up what they bring. They also note a warp that is in parts.
struct shared_total {{
  unsigned lock, total, apart;
}};
"""


@dataclass
class Thread:
    id: int
    v: int
    records: list = field(default_factory=list)  # of (site, message)
    kept: dict = field(default_factory=dict)  # records of spans, by their collector


@dataclass
class Block:
    threads: list
    total: int = 0


def stir(v, salt):
    v = (v ^ v >> 15) * 2246822519 + salt
    return v % WORD


class Stir:
    def __init__(self, salt):
        self.salt = salt

    def source(self):
        return f"v = (v ^ v >> 15) * 2246822519u + {self.salt}u;"

    def run(self, _, threads):
        for thread in threads:
            thread.v = stir(thread.v, self.salt)
        return threads


# The format and arguments, and the message for a thread's t and v.
PAYLOADS = [
    ("", "", lambda t, v: ""),
    ("%u", ", v", lambda t, v: f"{v}"),
    ("%u %u %x", ", t, v, v >> 8", lambda t, v: f"{t} {v} {v >> 8:x}"),
    ("%llu %.1f", ", v * 77777ull, v % 99 * 0.5", lambda t, v: f"{v * 77777} {v % 99 * 0.5:.1f}"),
    ("%s|%u", ", text + 120 + v % 31, v", lambda t, v: f"{TEXT[120 + v % 31 :]}|{v}"),
    ("%.*s", ", int(v % 150), text", lambda t, v: TEXT[: v % 150]),
    ("%u", ", gpulog_array(table + t % 8, v % 9)", lambda t, v: str([*range(t % 8, 16)][: v % 9])),
    ("%u", ", make_uint2(t, v)", lambda t, v: f"({t}, {v})"),
    (
        " ".join(["%u"] * 18),
        "".join(f", v % {i}" for i in range(2, 20)),
        lambda t, v: " ".join(str(v % i) for i in range(2, 20)),
    ),
]
FIRST = 40
CALLS = ["gpulog"] * 5 + ["gpulog_warn", "gpulog_error", "gpulog_debug", "gpulog_printf"]
CALLS += ["gpulog_first", "gpulog_assert", "variable_printf"]


class Log:
    def __init__(self, site, call, payload):
        self.site, self.call = site, call
        self.format, self.arguments, self.message = payload

    def source(self):
        literal = f'"s{self.site} {self.format}\\n"'
        return {
            "gpulog_first": f"gpulog_first({FIRST}, {literal}{self.arguments});",
            "gpulog_assert": f"gpulog_assert(table[v % 16] < 16, {literal}{self.arguments});",
            "variable_printf": f'gpulog_printf(table[0] ? "" : {literal}{self.arguments});',
            "built_in": f"printf({literal}{self.arguments});",
        }.get(self.call, f"{self.call}({literal}{self.arguments});")

    def run(self, _, threads):
        if self.call not in ("gpulog_debug", "gpulog_assert"):
            for thread in threads:
                message = f"s{self.site} {self.message(thread.id, thread.v)}"
                thread.records.append((self.site, message))
        return threads


class IdlePrintf:
    """It never prints. But as a call it changes where ptxas puts a YIELD."""

    def source(self):
        return 'if (table[0]) printf("%u", v);'

    def run(self, _, threads):
        return threads


class Body(list):
    def source(self):
        return "{\n" + "".join(f"{statement.source()}\n" for statement in self) + "}"

    def run(self, block, threads):
        for statement in self:
            threads = statement.run(block, threads)
        return threads


class Collector:
    def __init__(self, most):
        self.most, self.body = most, None

    def source(self):
        return f"{{\ngpulog_collect_spans({self.most});\n{self.body.source()}\n}}"

    def keep(self, thread, record):
        thread.kept.setdefault(self, []).append(record)
        if len(thread.kept[self]) == self.most:
            thread.records += thread.kept.pop(self)

    def run(self, block, threads):
        going = self.body.run(block, threads)
        for thread in threads:
            thread.records += thread.kept.pop(self, [])
        return going


class Span:
    def __init__(self, site, body, collector):
        self.site, self.body, self.collector = site, body, collector

    def source(self):
        return f'{{\ngpulog_span("s{self.site} span");\n{self.body.source()}\n}}'

    def run(self, block, threads):
        going = self.body.run(block, threads)
        record = (self.site, f"s{self.site} span")
        for thread in threads:
            if self.collector:
                self.collector.keep(thread, record)
            else:
                thread.records.append(record)
        return going


class If:
    def __init__(self, condition, then, otherwise):
        self.condition, self.then, self.otherwise = condition, then, otherwise

    def source(self):
        return f"if ({self.condition}) {self.then.source()} else {self.otherwise.source()}"

    def run(self, block, threads):
        test = compile(self.condition, "condition", "eval")
        sides = {True: [], False: []}
        for thread in threads:
            sides[bool(eval(test, {"t": thread.id, "v": thread.v}))].append(thread)
        return self.then.run(block, sides[True]) + self.otherwise.run(block, sides[False])


class Loop:
    def __init__(self, count, body):
        self.count, self.body = count, body

    def source(self):
        """A warp's parts may be in different turns, though the compiler sees a single counter."""
        body = f"{{\nv += table[left % 16];\n{self.body.source()}\n}}"
        return f"#pragma unroll 1\nfor (unsigned left = {self.count}; left; left--) {body}"

    def run(self, block, threads):
        left = {thread.id: eval(self.count, {"t": thread.id, "v": thread.v}) for thread in threads}
        done = []
        for turn in range(max(left.values(), default=0)):
            done += [thread for thread in threads if left[thread.id] == turn]
            threads = [thread for thread in threads if left[thread.id] > turn]
            for thread in threads:
                thread.v = (thread.v + (left[thread.id] - turn) % 16) % WORD
            threads = self.body.run(block, threads)
        return done + threads


class Return:
    def source(self):
        return "return;"

    def run(self, _, threads):
        return []


class Locked:
    def __init__(self, body):
        self.body = body

    def source(self):
        return (
            "for (long long start = clock64(); atomicCAS(&sum->lock, 0, 1);)\n"
            "  if (clock64() - start > 40'000'000'000) __trap();\n__threadfence();\n"
            f"{self.body.source()}\n*(volatile unsigned *)&sum->total += v;\n"
            "__threadfence();\natomicExch(&sum->lock, 0);"
        )

    def run(self, block, threads):
        block.total += sum(thread.v for thread in self.body.run(block, threads))
        return threads


class Exchange:
    """All threads swap values: within a warp, or across the block between two barriers."""

    def __init__(self, across_block, distance):
        self.across_block, self.distance = across_block, distance

    def source(self):
        if not self.across_block:
            return f"v += __shfl_xor_sync(~0u, v, {self.distance});"
        return (
            "board[threadIdx.x] = v;\n__syncthreads();\n"
            f"v += board[(threadIdx.x + {self.distance}) % blockDim.x];\n__syncthreads();"
        )

    def run(self, block, threads):
        before = [thread.v for thread in block.threads]
        for i, thread in enumerate(block.threads):
            other = (i + self.distance) % len(before) if self.across_block else i ^ self.distance
            thread.v = (thread.v + before[other]) % WORD
        return threads


class Rejoined:
    """All threads come here, so each warp must be whole again."""

    def source(self):
        lanes = "min(32u, blockDim.x - (threadIdx.x & ~31u))"
        return f"if (__popc(__activemask()) < {lanes}) sum->apart = 1;"

    def run(self, _, threads):
        return threads


class Function:
    """A return leaves the function. The last one of a kernel is the kernel's own end."""

    def __init__(self, name, attribute, body):
        self.name, self.attribute, self.body = name, attribute, body

    def definition(self):
        parameters = "unsigned t, unsigned &v, const unsigned *table, shared_total *sum"
        return f"static __device__ {self.attribute} void {self.name}({parameters}) " + (
            self.body.source()
        )

    def source(self):
        return f"{self.name}(t, v, table, sum);"

    def run(self, block, threads):
        self.body.run(block, threads)
        return threads


class Kernel:
    def __init__(self, seed, taken_over=False):
        """With `taken_over` most of its calls are the built-in printf."""
        self.taken_over = taken_over
        self.name = f"kernel{seed}"
        self.random = random.Random(seed)
        self.calls = {}  # by site
        self.functions = []
        self.has = set()  # the kinds of its statements
        self.collects = seed % 4 == 0
        self.has_printf = seed % 3 == 2
        self.collector = None  # of the scope that is being made
        self.whole_warps = self.random.random() < 0.7
        self.threads = self.random.choice([32, 64, 96] if self.whole_warps else [5, 45, 70])
        self.body = self.together(2)
        self.body.extend([self.function("__forceinline__", 3), Rejoined()])

    def site(self, call):
        self.calls[len(self.calls)] = call
        return len(self.calls) - 1

    def log(self):
        call = self.random.choice(CALLS)
        payload = self.random.choice(PAYLOADS)
        if self.taken_over and call != "gpulog_warn" and not re.search("array|make_", payload[1]):
            call = "built_in"
        return Log(self.site(call), call, payload)

    def condition(self):
        n = self.random.randrange(2, 7)
        choices = ["t % 32 == 0", "t % 32 == 0", f"t % 32 < {n * 4}", f"t % {n} == 1", "t == 3"]
        return self.random.choice([*choices, f"v % {n} == 0", f"v % {n} != 0", "v & 64"])

    def loop(self, count, statements):
        return Loop(count, Body([IdlePrintf()] * self.has_printf + statements))

    def function(self, attribute, depth):
        outer, self.collector = self.collector, None
        body = self.divergent(depth, may_return=True)
        self.collector = outer
        self.functions.append(Function(f"{self.name}_{len(self.functions)}", attribute, body))
        return self.functions[-1]

    def divergent(self, depth, may_return=False):
        """Statements that any of the threads may reach."""
        body = Body()
        for _ in range(self.random.randint(1, 3)):
            kinds = ["log"] * 3 + ["stir"] + ["return"] * may_return
            if depth and len(self.calls) < 8:
                kinds += ["if"] * 4 + ["loop"] * 2 + ["span", "function", "lock"]
                kinds += ["collect"] * 4 * self.collects + ["span"] * 4 * bool(self.collector)
            body.append(self.statement(self.random.choice(kinds), depth - 1, may_return))
        return body

    def statement(self, kind, depth, may_return):
        self.has.add(kind)
        match kind:
            case "log":
                return self.log()
            case "stir":
                return Stir(self.random.randrange(WORD))
            case "return":
                return If(self.condition(), Body([Return()]), Body())
            case "if":
                then = self.divergent(depth, may_return)
                other = self.divergent(depth, may_return) if self.random.random() < 0.4 else Body()
                return If(self.condition(), then, other)
            case "loop":
                count = self.random.choice(["v % 4", "t % 3", "2"])
                return self.loop(count, [Stir(1), *self.divergent(depth, may_return)])
            case "span":
                return Span(
                    self.site("gpulog_span"), self.divergent(depth, may_return), self.collector
                )
            case "collect":
                return self.collect(depth, may_return)
            case "lock":
                return Locked(Body([self.log()]))
        attribute = "__noinline__" if self.random.random() < 0.5 else "__forceinline__"
        self.has.add(attribute)
        return self.function(attribute, depth)

    def collect(self, depth, may_return):
        self.has.add("loop")
        outer, made = self.collector, Collector(self.random.choice([1, 2, 5, 40]))
        self.collector = made
        span = Span(self.site("gpulog_span"), Body([Stir(2)]), made)
        count = self.random.choice(["1", "45", "45", "v % 7", "34 + t % 2"])
        made.body = Body([self.loop(count, [span]), *self.divergent(depth, may_return)])
        self.collector = outer
        return made

    def together(self, depth):
        """Statements that all threads reach."""
        body = Body()
        for _ in range(self.random.randint(1, 3)):
            choice = self.random.random()
            if choice < 0.3:
                across_block = not self.whole_warps or self.random.random() < 0.5
                body.append(Exchange(across_block, self.random.randrange(1, 32)))
            elif choice < 0.45 and depth:
                self.has.add("loop")
                body.append(self.loop("2", self.together(depth - 1)))
            else:
                body.extend([*self.divergent(2), Rejoined()])
        return body

    def must_rejoin(self, calls_writer):
        """A lock needs a YIELD. docs/ring.md says where an inlined writer may bring one."""
        return not self.has & ({"lock"} if calls_writer else {"lock", "loop", "__noinline__"})

    def source(self):
        functions = "".join(f"{function.definition()}\n" for function in self.functions)
        return f"""{functions}
extern "C" __global__ void {self.name}(unsigned *out, const unsigned *table, shared_total *sum) {{
[[maybe_unused]] __shared__ unsigned board[96];
const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
unsigned v = t * 2654435761u;
{self.body.source()}
out[t] = v;
}}
"""

    def reference(self):
        """The threads as they end, and the total."""
        threads, total = [], 0
        for first in range(0, BLOCKS * self.threads, self.threads):
            ids = range(first, first + self.threads)
            block = Block([Thread(t, t * 2654435761 % WORD) for t in ids])
            self.body.run(block, block.threads)
            threads += block.threads
            total += block.total
        return threads, total % WORD
