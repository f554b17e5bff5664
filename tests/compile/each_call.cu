// A kernel for each kind of call, with the call in divergent code and values live across it. With
// -DLOOP it is in a loop too, whose lanes go round different numbers of times.
#include <gpulog/cuprintf.cuh>

#ifdef LOOP
#define AROUND for (int turn = i; turn < n && x[turn] > 0; turn += 32)
#else
#define AROUND
#endif

// With -DFOUR there are four sites in place of one.
#ifdef FOUR
#define SITES(...) __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__
#else
#define SITES(...) __VA_ARGS__
#endif

#define KERNEL(name, ...)                                                                          \
  extern "C" __global__ void name(float *x, const char *text, int n) {                             \
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);                                      \
    const float value = x[i];                                                                      \
    AROUND if (value < 0) {                                                                        \
      SITES({ __VA_ARGS__; });                                                                     \
    }                                                                                              \
    x[i] = 2 * value + float(text[n]);                                                             \
  }

KERNEL(plain, gpulog("%d %f", i, value))
KERNEL(vars, gpulog_vars(i, value))
KERNEL(error, gpulog_error("%d %f", i, value))
KERNEL(first, gpulog_first(3, "%d %f", i, value))
KERNEL(span, gpulog_span("span"); x[n] = 1)
KERNEL(string, gpulog("%s %d", text, i))
KERNEL(array, gpulog_error("%f", gpulog_array(x, n)))
KERNEL(print, gpulog_printf("%d %f\n", i, value))
KERNEL(variable_print, gpulog_printf(text, i, text))
KERNEL(old_print, cuPrintf("%d\n", i))
KERNEL(stopping, gpulog_assert(x[n] < 5, "%d %f", i, value))
KERNEL(sleeping, asm volatile("nanosleep.u32 1;"))
