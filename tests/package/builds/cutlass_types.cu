// CUTLASS's own types as arguments, on the host or, with an argument, in a kernel.
#include <cute/tensor.hpp>
#include <cutlass/numeric_types.h>
#include <gpulog/gpulog.cuh>

template <class Element> __host__ __device__ void log_packed(const char *name) {
  auto packed = cute::make_tensor<Element>(cute::Layout<cute::_8>{});
  for (int i = 0; i < 8; i++)
    packed(i) = Element(i - 4);
  auto named = packed(2);
  gpulog_vars(name, packed(1), named, gpulog_array(packed, 4));
}

__host__ __device__ void log_types() {
  const cutlass::half_t data[] = {cutlass::half_t(1.5F), cutlass::half_t(-2)};
  auto tensor = cute::make_tensor(&data[0], cute::_2{});
  gpulog("%g %g %g %g", data[0], cutlass::bfloat16_t(3), cutlass::float_e4m3_t(0.5F),
         cutlass::tfloat32_t(7));
  gpulog("%d %g %g", cute::size(tensor), gpulog_array(tensor, cute::size(tensor)),
         cutlass::complex<float>(1, 2));
  log_packed<cute::float_e2m1_t>("e2m1");
  log_packed<cute::float_e3m2_t>("e3m2");
  log_packed<cute::int4b_t>("int4");

  auto packed = cute::make_tensor<cute::float_e2m1_t>(cute::Layout<cute::_8>{});
  cute::fill(packed, cute::float_e2m1_t(-3.F));
  gpulog("%g", packed(1));
  gpulog_printf("%s %g\n", "printf", packed(2));
  gpulog_assert(float(packed(3).get()) == -3, "%g", packed(3));
}

static __global__ void in_a_kernel() {
  log_types();
}

int main(int count, char **) {
  gpulog_init(NULL);
  if (count > 1)
    in_a_kernel<<<1, 1>>>();
  else
    log_types();
  return gpulog_shutdown();
}
