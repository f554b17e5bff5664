// What a logging call does in a kernel.
#ifndef GPULOG_DETAIL_DEVICE_CUH
#define GPULOG_DETAIL_DEVICE_CUH

#include <gpulog/detail/writer.cuh>

namespace gpulog_detail::device {

GPULOG_DEVICE bool inside(const gl_rule &rule, gl_u64 linear, gl_u32 x, gl_u32 y, gl_u32 z) {
  return linear >= rule.first_linear && linear <= rule.last_linear && x >= rule.first[0] &&
         x <= rule.last[0] && y >= rule.first[1] && y <= rule.last[1] && z >= rule.first[2] &&
         z <= rule.last[2];
}

template <class T> GPULOG_DEVICE T pick(const gl_rule &rule, T of_site, T of_block, T of_thread) {
  return rule.list == GL_SITE_LIST ? of_site : rule.list == GL_BLOCK_LIST ? of_block : of_thread;
}

// Each list that has rules must have one that matches.
GPULOG_DEVICE bool passes_rules(gl_u64 file_hash, gl_u32 line) {
  const gl_binding &ring = hardware::binding();
  gl_u32 unmatched = (ring.flags & GL_LISTS_MASK) >> GL_LISTS_SHIFT;
  GPULOG_LOOP
  for (gl_u32 i = 0; i < ring.flags >> GL_RULE_COUNT_SHIFT; i++) {
    const gl_rule &rule = ring.control->rules[i];
    auto block = hardware::block();
    auto thread = hardware::thread();
    if (inside(rule, pick<gl_u64>(rule, 0, linear_block(), linear_thread()),
               pick(rule, gl_u32(file_hash), block.x, thread.x),
               pick(rule, gl_u32(file_hash >> 32), block.y, thread.y),
               pick(rule, line, block.z, thread.z)))
      unmatched &= ~(1U << rule.list);
  }
  return !unmatched;
}

// A site that is switched off costs one test of constant memory.
template <class Site> GPULOG_DEVICE bool wanted() {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 line = Site::get().line;
  constexpr gl_u64 file_hash = gl_file_hash(Site::get().file);
  constexpr gl_u32 switches = gl_switch(file_hash, 0) | gl_switch(file_hash, line);
  const gl_binding &ring = hardware::binding();
  if (!(~ring.off[level] & switches))
    return false;
  return __builtin_expect(!(ring.flags & GL_LISTS_MASK), 1) || passes_rules(file_hash, line);
}

template <class Site, bool Limited, class Fields>
GPULOG_DEVICE bool write(Fields fields, gl_u64 first, gl_u64 time) {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 spare = Site::get().style == GL_STYLE_ASSERT ? GL_ASSERT_TRACK
                           : level == GPULOG_LEVEL_ERROR        ? GL_ERROR_TRACK
                                                                : GL_MAIN_TRACK;
  const site_facts site = facts_of<Site>(fields);
  if (__builtin_expect(!(hardware::binding().flags & GL_BOUND), 0)) {
    hardware::note_missed(level, site.description);
    return false;
  }
  if constexpr (Limited)
    if (!among_first(site, first))
      return false;
  return write_packet<spare>(site, fields, time);
}

GPULOG_DEVICE gl_u64 now() {
  return hardware::nanoseconds();
}

// A trap stops every warp at once. A thread that wrote its record gives the others a moment to
// finish theirs; one that did not leaves the trap to those that are still writing.
GPULOG_DEVICE void stop(bool wrote) {
  hardware::fence();
  const gl_u64 until = now() + (wrote ? 2000000 : 200000000);
  GPULOG_LOOP
  while (now() < until)
    hardware::nap();
  hardware::stop_kernel();
}

} // namespace gpulog_detail::device

#endif
