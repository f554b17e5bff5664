// Finds the cell that holds a site's description, and puts it there on the site's first use.
#ifndef GPULOG_DETAIL_CELLS_CUH
#define GPULOG_DETAIL_CELLS_CUH

#include <gpulog/detail/instructions.cuh>
#include <gpulog/detail/site.cuh>

namespace gpulog_detail {

struct found_cell {
  gl_u32 cell; // GL_NO_CELL if there is no room
  bool first_use;
};

// The usual call leaves at the first branch.
//
// A compare-and-swap would be a strong read, so a site claims a free cell by setting its `bits`
// there. They differ for each site and each of its cells, and are always 32 of the 64. So only the
// first to come can read its own back alone. Two that come at once may both fail, and then part by
// their own `step`.
//
// All writers of a site copy the same bytes. So none waits for another, and one that dies halfway
// leaves the work to the next. The reader checks a description against its key. A caller
// that has no more than its first `copied` bytes at hand stores the rest itself.
GPULOG_DEVICE found_cell find_cell(site_facts site, gl_u32 copied) {
  static_assert(sizeof(gl_cell) == 16 && GL_CELL_BYTES == 256);
  const gl_binding &ring = hardware::binding();
  gl_u32 found, first_use;
  GPULOG_PTX(R"(
    .reg .b64 control, store, description, key, bits, at, claims, owner;
    .reg .b32 cell, last, needed, step, pieces, left, a, b;
    .reg .pred fenced, p;
    mov.b64 control, %4; mov.b64 store, %5; mov.b64 description, %6; mov.b64 key, %7;
    mov.b32 cell, %8; mov.b32 last, %9; mov.b32 needed, %10; mov.b32 pieces, %11; mov.b32 step, %12;
    mov.b32 left, needed; setp.eq.u32 fenced, 0, 1;
  PROBE:)" GPULOG_COLD R"(
    mad.wide.u32 at, cell, 16, control; ld.global.v2.u64 {claims, owner}, [at + %2];
    setp.eq.u64 p, owner, key; @p bra DONE;
    cvt.u32.u64 a, key; xor.b32 a, a, left; not.b32 b, a; mov.b64 bits, {a, b};
    setp.ne.u64 p, claims, 0; @p bra CLAIMED;
    red.relaxed.gpu.global.or.b64 [at + %2], bits;
    fence.acq_rel.gpu; setp.eq.u32 fenced, 1, 1;
    bra PROBE;
  CLAIMED:
    add.u32 cell, cell, 1; sub.u32 left, left, 1;
    setp.ne.u64 p, claims, bits; @p add.u32 cell, cell, step; @p mov.b32 left, needed;
    setp.gt.u32 p, cell, last; @p mov.b32 cell, %3; @p bra DONE;
    setp.ne.u32 p, left, 0; @p bra PROBE;

    sub.u32 cell, cell, needed; mov.b32 left, pieces;
  COPY:)" GPULOG_COLD R"(
    sub.u32 left, left, 1;
    mad.wide.u32 at, left, 8, description; ld.u64 bits, [at];
    mad.lo.u32 pieces, cell, 32, left;
    mad.wide.u32 at, pieces, 8, store; st.global.u64 [at], bits;
    setp.ne.u32 p, left, 0; @p bra COPY;
    fence.acq_rel.gpu; setp.eq.u32 fenced, 1, 1;
    mad.wide.u32 at, cell, 16, control; st.global.u64 [at + %2 + 8], key;
  DONE:
    mov.b32 %0, cell; selp.u32 %1, 1, 0, fenced;)",
             (GPULOG_OUT32(found), GPULOG_OUT32(first_use)),
             (GPULOG_OFFSET(gl_control, cells), GPULOG_CONSTANT(GL_NO_CELL),
              GPULOG_IN64(ring.control), GPULOG_IN64(ring.store), GPULOG_IN64(site.description),
              GPULOG_IN64(site.key), GPULOG_IN32(site.home), GPULOG_IN32(site.home + GL_MAX_PROBES),
              GPULOG_IN32((site.size + GL_CELL_BYTES - 1) / GL_CELL_BYTES),
              GPULOG_IN32((copied + 7) / 8), GPULOG_IN32(site.key >> 29 & 7)));
  return {found, first_use != 0};
}

GPULOG_DEVICE found_cell find_cell(site_facts site) {
  return find_cell(site, site.size);
}

} // namespace gpulog_detail

#endif
