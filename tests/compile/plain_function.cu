// The writer behind a function that takes a format and words. It runs with its caller's constant
// banks, so the addresses of the binding and of its one site are literals.
#define GPULOG_COPY memcpy
#define GPULOG_LOOP _Pragma("unroll 1")

// The variables of hardware.cuh go unused, and its two ways to them are replaced.
#pragma nv_diag_suppress declared_but_not_referenced
#undef __constant__
#define __constant__ __device__
#define binding unused_binding
#define missed unused_missed
#include <gpulog/detail/hardware.cuh>
#undef binding
#undef missed

#ifdef __CUDA_ARCH__
namespace gpulog_detail::hardware {

GPULOG_DEVICE const gl_binding &binding() {
  return *reinterpret_cast<const gl_binding *>(0x7f0000000000);
}

GPULOG_DEVICE gl_missed &missed() {
  return *reinterpret_cast<gl_missed *>(0x7f0000001000);
}

} // namespace gpulog_detail::hardware

#include <gpulog/detail/writer.cuh>

extern "C" __device__ int write_words(const char *format, const unsigned *words, int count) {
  using namespace gpulog_detail;
  const site_facts site{reinterpret_cast<void *>(0x7f0000002000), 2, 0, 64, GPULOG_LEVEL_INFO};
  const field_list<field<characters>, field<array<const unsigned *>>> fields{
      {format, measure(format, no_precision)}, {{{words, count}}, {}}};
  return write_packet<GL_MAIN_TRACK>(site, hardware::lanes_at(site.key), fields, 0);
}
#endif
