// Types that take more than a promotion, on the host or, with an argument, in a kernel.
#include <gpulog/gpulog.cuh>

#include <complex>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#define SHARED __host__ __device__

namespace theirs {

enum stage { loading = 3 };
enum class mode { fast };
enum kind { odd = 1 };

struct meters {
  SHARED meters(float length) : value(length) {}
  float value;
};

template <class T> struct range { T low, high; };
struct tagged_range : range<int> {};

struct height final : meters {
  using meters::meters;
};

struct named {
  char name[16];
};

struct counter {
  SHARED operator int() const {
    return 4;
  }
};

struct point {
  int x, y;
};

struct label {
  SHARED label(point) {}
};

struct proxy {
  SHARED operator label() const {
    return point{};
  }
};

struct boxed {
  SHARED double get() const {
    return 2.5;
  }
};

SHARED const char *gpulog_value(const meters &) {
  return "meters";
}

SHARED const char *gpulog_value(label) {
  return "label";
}

template <class T>
SHARED auto gpulog_value(T) -> std::enable_if_t<std::is_same_v<T, kind>, const char *> {
  return "kind";
}

} // namespace theirs

template <class T> SHARED float2 gpulog_value(const theirs::range<T> &range) {
  return {float(range.low), float(range.high)};
}

SHARED const char *gpulog_value(theirs::mode) {
  return "mode";
}

SHARED const char *gpulog_value(const theirs::named &thing) {
  return thing.name;
}

enum global_stage { storing = 5 };

SHARED const char *gpulog_value(const cuda::std::complex<double> &) {
  return "own complex";
}

SHARED void log_types(std::complex<float> standard) {
  using namespace theirs;
  gpulog("converting: %d %d %d %d", loading, storing, counter{}, point{1, 2});
  gpulog("own: %s %s %s %s %s", meters(1), mode::fast, odd, proxy{}, cuda::std::complex<double>());
  gpulog("derived and borrowed: %s %s", height(1), named{"inside"});
  gpulog("templates: %g %g", range<double>{1, 2}, tagged_range{{3, 4}});
  gpulog("complex: %g %g", standard, cuda::std::complex<float>(3, -4));
  const __half2 halves = __floats2half2_rn(1.5F, -2);
  const __nv_bfloat162 brains = __floats2bfloat162_rn(0.5F, 3);
  gpulog("raw: %g %g %g %g", __half_raw(halves.x), __half2_raw(halves), __nv_bfloat16_raw(brains.x),
         __nv_bfloat162_raw(brains));
  gpulog("packed: %g %g %g", __nv_fp8x2_e4m3(float2{1.5F, -2}), __nv_fp8x4_e5m2(float4{1, 2, 3, 4}),
         boxed{});
  const __int128 wide[] = {-(__int128(1) << 100), 7};
  const auto most = ~static_cast<unsigned __int128>(0);
  gpulog("wide: %d %u %#x %o|%5d|%hhd", gpulog_array(wide, 2), most, most - 1, most, wide[1], most);
  gpulog_vars(wide[0], most);
}

static __global__ void in_a_kernel(std::complex<float> standard, const int *none, int2 pair) {
  if (!none && pair.y == 2)
    log_types(standard);
}

int main(int count, char **) {
  gpulog_init(NULL);
  if (count > 1)
    gpulog_launch(in_a_kernel, 1, 1, 0, 0, {1, 2}, NULL, {1, 2});
  else
    log_types({1, 2});
  return gpulog_shutdown();
}
