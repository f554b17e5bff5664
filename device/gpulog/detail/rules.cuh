// The filters by site, block and thread.
#ifndef GPULOG_DETAIL_RULES_CUH
#define GPULOG_DETAIL_RULES_CUH

#include <gpulog/detail/instructions.cuh>

namespace gpulog_detail {

// Each list that has rules must have one that matches. A match clears the list's bit in a copy of
// the flags, whose upper part counts the rules that are left.
GPULOG_DEVICE bool passes_rules(gl_u64 file_hash, gl_u32 line) {
  static_assert(sizeof(gl_rule) == 48 && GL_LISTS_SHIFT == 5 && GL_RULE_COUNT_SHIFT == 8);
  const gl_binding &ring = hardware::binding();
  gl_u32 flags;
  GPULOG_PTX(R"(
    .reg .b64 rule, linear, bound;
    .reg .b32 flags, list, x, y, z, size, row, first, span;
    .reg .pred of_site, of_block, p;
    mov.b32 flags, %1;
    setp.lt.u32 p, flags, 256; @p bra DONE;
  NEXT:)" GPULOG_COLD R"(
    sub.u32 flags, flags, 256; shr.u32 row, flags, 8; mad.wide.u32 rule, row, 48, %2;
    ld.global.u32 list, [rule + %3];
    setp.eq.u32 of_site, list, 32; setp.eq.u32 of_block, list, 64;

    mov.u32 x, %%tid.x; mov.u32 y, %%tid.y; mov.u32 z, %%tid.z;
    @of_block mov.u32 x, %%ctaid.x; @of_block mov.u32 y, %%ctaid.y; @of_block mov.u32 z, %%ctaid.z;
    @of_site mov.u32 x, %5;
    ld.global.v2.u32 {first, span}, [rule + %3 + 24];
    sub.u32 first, x, first; setp.le.u32 p, first, span;
    ld.global.v2.u32 {first, span}, [rule + %3 + 32];
    sub.u32 first, y, first; setp.le.and.u32 p, first, span, p;
    ld.global.v2.u32 {first, span}, [rule + %3 + 40];
    sub.u32 first, z, first; setp.le.and.u32 p, first, span, p;
    @!p bra MISS;

    mov.u32 size, %%ntid.y; @of_block mov.u32 size, %%nctaid.y; mad.lo.u32 row, z, size, y;
    mov.u32 size, %%ntid.x; @of_block mov.u32 size, %%nctaid.x;
    cvt.u64.u32 linear, x; mad.wide.u32 linear, row, size, linear; @of_site mov.u64 linear, %4;
    ld.global.u64 bound, [rule + %3 + 8]; setp.ge.u64 p, linear, bound;
    ld.global.u64 bound, [rule + %3 + 16]; setp.le.and.u64 p, linear, bound, p;
    not.b32 list, list; @p and.b32 flags, flags, list;
  MISS:
    setp.ge.u32 p, flags, 256; @p bra NEXT;
  DONE:
    mov.b32 %0, flags;)",
             (GPULOG_OUT32(flags)),
             (GPULOG_IN32(ring.flags), GPULOG_IN64(ring.control), GPULOG_OFFSET(gl_control, rules),
              GPULOG_IN64(file_hash), GPULOG_IN32(line)));
  return !(flags & GL_LISTS_MASK);
}

} // namespace gpulog_detail

#endif
