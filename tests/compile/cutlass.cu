// CUTLASS's own types as arguments, and CuTe's printing under redirect_printf.cuh.
#include <cute/tensor.hpp>
#include <cutlass/numeric_types.h>

__global__ void show(const cutlass::half_t *data, cutlass::bfloat16_t brain,
                     cutlass::float_e4m3_t tiny, cutlass::tfloat32_t wide) {
  auto tensor = cute::make_tensor(data, cute::make_shape(cute::_4{}, 8));
  gpulog("%f %f %f %f %d", data[0], brain, tiny, wide, cute::size<0>(tensor));
  gpulog("%f", gpulog_array(tensor, cute::size(tensor)));
  auto packed = cute::make_tensor<cute::float_e2m1_t>(cute::Layout<cute::_8>{});
  cute::fill(packed, cute::float_e2m1_t(-3.F));
  gpulog("%g %g %g", packed(4), gpulog_array(packed, 8), cutlass::complex<float>(1, 2));
  cute::print(tensor.layout());
  cute::print_tensor(tensor);
}
