// What other modules' machine code calls in place of vprintf. A caller has set aside 24 registers.
#include "assert.cuh"
#include "formats.cuh"

#include <gpulog/detail/rules.cuh>
#include <gpulog/detail/writer.cuh>

using namespace gpulog_detail;

// As the built-in does, returns the number of arguments, or -1 if there is no format.
// src/run/image/numbering.h says where `kernel` comes from.
extern "C" __device__ __noinline__ int gpulog_vprintf(const char *format, const void *arguments,
                                                      gl_u32 kernel) {
  const gl_binding &ring = hardware::binding();
  if (!format || !(ring.flags & GL_BOUND))
    return -1;
  // It has no level, so only what hides errors hides it. Only the host knows its file and line.
  constexpr gl_u32 lists = GL_LISTS_MASK & ~(1 << (GL_LISTS_SHIFT + GL_SITE_LIST));
  if (!~ring.off[GPULOG_LEVEL_ERROR] || (ring.flags & lists && !passes_lists(lists, 0, 0)))
    return 0;
  const gl_u32 lanes = __activemask();
  format_site site{format, arguments, 0, 0, kernel};
  const found_cell cell = recognize(site);
  const gl_u32 alike =
      __match_any_sync(lanes, cell.carried ? ~hardware::lane() : cell.number & ~first_use);
  const auto *buffer = static_cast<const gl_u32 *>(arguments);
  if (alike == lanes && !(site.shape & not_few)) {
    write_packet<GL_MAIN_TRACK>(lanes, cell, site, few_numbers{buffer, site.shape % not_few});
  } else {
    // Formats take turns, so that no lane waits for room while another has a packet unwritten.
    GPULOG_LOOP
    for (gl_u32 rest = lanes; rest;) {
      const bool has_turn = alike >> hardware::lowest(rest) & 1;
      if (has_turn)
        write_packet<GL_MAIN_TRACK>(alike, cell, site, any_arguments(format, buffer));
      rest &= ~__ballot_sync(lanes, has_turn);
    }
  }
  __syncwarp(lanes);
  return int(site.count());
}

extern "C" {
__device__ void *gpulog_addresses[] = {reinterpret_cast<void *>(gpulog_vprintf),
                                       reinterpret_cast<void *>(gpulog_assertfail)};
}
