// The filters by site, block and thread.
#ifndef GPULOG_DETAIL_RULES_CUH
#define GPULOG_DETAIL_RULES_CUH

#include <gpulog/detail/layout.h>

namespace gpulog_detail {

GPULOG_STEP bool matches(const gl_rule &rule, gl_u64 linear, gl_triple at) {
  auto has = [&](int axis, gl_u32 value) {
    return value - hardware::load(&rule.axes[axis].first) <= hardware::load(&rule.axes[axis].span);
  };
  return has(0, at.x) && has(1, at.y) && has(2, at.z) &&
         linear >= hardware::load(&rule.first_linear) &&
         linear <= hardware::load(&rule.last_linear);
}

// Each of these lists that has rules must have one that matches.
GPULOG_DEVICE bool passes_lists(gl_u32 lists, gl_u64 file_hash, gl_u32 line) {
  gl_u32 unmatched = hardware::binding().flags & lists;
  GPULOG_LOOP
  for (gl_u32 left = hardware::binding().flags >> GL_RULE_COUNT_SHIFT; left; left--) {
    hardware::rarely();
    const gl_rule &rule = hardware::binding().control->rules[hardware::hidden(left) - 1];
    const gl_u32 list = hardware::load(&rule.list_bit);
    const bool of_site = list == 1 << (GL_LISTS_SHIFT + GL_SITE_LIST);
    const bool of_block = list == 1 << (GL_LISTS_SHIFT + GL_BLOCK_LIST);
    const gl_triple at = of_block ? hardware::block() : hardware::thread();
    const gl_triple size = of_block ? hardware::grid_size() : hardware::block_size();
    const gl_u64 linear = gl_u64(at.z * size.y + at.y) * size.x + at.x;
    if (matches(rule, of_site ? file_hash : linear, {of_site ? line : at.x, at.y, at.z}))
      unmatched &= ~list;
  }
  return !unmatched;
}

GPULOG_DEVICE bool passes_rules(gl_u64 file_hash, gl_u32 line) {
  return passes_lists(GL_LISTS_MASK, file_hash, line);
}

} // namespace gpulog_detail

#endif
