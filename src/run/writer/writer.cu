// What other modules' machine code calls in place of vprintf. A caller has set aside 24 registers.
#include "formats.cuh"

#include <gpulog/detail/rules.cuh>
#include <gpulog/detail/writer.cuh>

using namespace gpulog_detail;

static GPULOG_DEVICE void write(format_site site, gl_u32 lanes, const char *format,
                                const gl_u32 *buffer) {
  if (site.shape & not_few)
    write_packet<GL_MAIN_TRACK>(site, lanes, any_arguments(format, buffer), 0);
  else
    write_packet<GL_MAIN_TRACK>(site, lanes, few_numbers{buffer, site.shape % not_few}, 0);
}

// As the built-in does, returns the number of arguments, or -1 if there is no format.
extern "C" __device__ __noinline__ int gpulog_vprintf(const char *format, const void *arguments) {
  const gl_binding &ring = hardware::binding();
  if (!format || !(ring.flags & GL_BOUND))
    return -1;
  // It has no level, so only what hides errors hides it.
  if (!~ring.off[GPULOG_LEVEL_ERROR] || !passes_rules(0, 0))
    return 0;
  const gl_u32 lanes = __activemask();
  const format_site site = site_of(format, arguments);
  // Lanes with different formats write a packet each. A loop would get a YIELD of its own.
  write(site, __match_any_sync(lanes, site.cell), format, static_cast<const gl_u32 *>(arguments));
  __syncwarp(lanes);
  return int(site.shape >> count_shift);
}

extern "C" {
__device__ void *gpulog_vprintf_address = reinterpret_cast<void *>(gpulog_vprintf);
}
