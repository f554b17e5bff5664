// Each kind of call and argument, for the tests that build it in every way.
#ifndef TESTS_EVERY_CALL_CUH
#define TESTS_EVERY_CALL_CUH

#include <gpulog/gpulog.cuh>

struct point {
  float x, y;
};

enum class colour : unsigned char { red, green };

template <int A, int B> constexpr int sum_of = A + B;

GPULOG_SHARED void log_every_call(int index, const float *values) {
  gpulog_span("every call");
  {
    gpulog_collect_spans(2);
    [&] { gpulog_span("collected"); }();
  }
  const point points[] = {{1, 2}, {3, 4.5F}};
  const char *name = index < 0 ? nullptr : "name";
  gpulog("plain 100%%\n");
  gpulog("%d %5.2f %s %.2s %c", index, values[0], name, name, 'x');
  gpulog("%d %zu %hhd %hx %x %lld", 1ULL << 40, sizeof index, 200, -1, -1, -1);
#if defined(GPULOG_USE_PRINTF) && defined(__CUDA_ARCH__)
  gpulog("%*.1f|%d|%d|%p", 6, values[1], colour::green, true, nullptr);
  gpulog("%.1f and %g and %g.", points[1], gpulog_array(values, 3), gpulog_array(points, 2));
#else
  gpulog("%*.*f|%d|%d|%p", 6, 1, values[1], colour::green, true, nullptr);
  gpulog("%.*f and %g and %g.", 1, points[1], gpulog_array(values, 3), gpulog_array(points, 2));
#endif
  gpulog_vars(index % 4, values[1], sum_of<1, 2>, points[0], name);
  gpulog_trace("trace %d", index);
  gpulog_debug("debug %d", index);
  gpulog_warn("warn %d", index);
  gpulog_error("error %d", index);
  for (int round = 0; round < 5; round++)
    gpulog_first(2, "round %d", round);
  gpulog_printf(index ? "%s=%d" : "%s %d", name, index);
  gpulog_printf("\n");
  gpulog_assert(index % 100 == index, "index %d", index);
}

#endif
