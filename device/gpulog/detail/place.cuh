// A packet that has its position gets its header. One that has none is counted as lost.
#ifndef GPULOG_DETAIL_PLACE_CUH
#define GPULOG_DETAIL_PLACE_CUH

#include <gpulog/detail/instructions.cuh>

namespace gpulog_detail {

enum class outcome { lost, in_main, in_spare };

struct packet_facts {
  gl_u32 cell;
  gl_u32 lanes;
  gl_u32 words;
  gl_u32 checksum; // of the words behind the header
  gl_u64 time;     // 0 for now
};

struct placement {
  gl_u32 unit; // where the packet starts in the store; 0 if it is lost, or this lane does not lead
  gl_u32 checksum;
};

// `Spare` is the site's reserved track, or the main one if it has none. The header's words are w0
// to w11. Those that are slow to read come before the first branch, which keeps them ahead of the
// wait for the position. The others are stored in pairs as they are made, to spare the kernel's
// registers.
//
// With GL_OVERWRITE every record is counted as if it were lost, but only once it has been placed:
// each that the reader finds counted then lies below the head that it reads next.
template <gl_u32 Spare> // NOLINTNEXTLINE(readability-function-size): its branches need one text.
GPULOG_DEVICE placement place(bool leads, outcome fate, gl_u64 position, packet_facts packet) {
  static_assert(GL_SM_SHIFT == 20 && GL_WARP_SHIFT == 15 && GL_TAG_SHIFT == 20 && GL_UNIT == 16 &&
                GL_SIDE_CAPACITY == 1 << 20 && GL_OVERWRITE == 4);
  constexpr gl_u32 mark = Spare == GL_MAIN_TRACK ? GL_MARK : GL_MARK_LONG;
  const gl_binding &ring = hardware::binding();
  placement made;
  GPULOG_PTX(R"(
    .reg .b64 control, mailbox, store, capacity, reciprocal, position, time, at, wide;
    .reg .b32 flags, mix, w<12>, a, b, x, y, low, high, sum, offset;
    .reg .pred leads, lost, spare, p;
    mov.b64 control, %5; mov.b64 mailbox, %6; mov.b64 store, %7; mov.b64 capacity, %8;
    mov.b64 reciprocal, %9; mov.b32 flags, %10; mov.b64 position, %11;
    setp.ne.u32 leads, %12, 0; setp.ne.u32 lost, %13, 0; setp.ne.u32 spare, %14, 0;
    mov.b32 w2, %15; mov.b32 w3, %16; mov.b32 w1, %17; mov.b32 w0, %18; mov.b64 time, %19;
    mov.b32 mix, %20;

    setp.eq.u64 p, time, 0; @p mov.u64 time, %%globaltimer; mov.b64 {w4, w5}, time;
    mov.u32 a, %%tid.z; mov.u32 y, %%ntid.y; mov.u32 b, %%tid.y; mad.lo.u32 a, a, y, b;
    mov.u32 x, %%ntid.x; mov.u32 b, %%tid.x; mad.lo.u32 a, a, x, b;
    shr.u32 a, a, 5; mad.lo.u32 w2, a, 0x8000, w2;
    mov.u32 a, %%smid; mad.lo.u32 w1, a, 0x100000, w1;
    mov.u32 %0, 0; mov.u32 %1, 0; @!leads bra DONE; @lost bra LOSE;

    shr.u64 wide, capacity, 4; cvt.u32.u64 x, wide;
    shr.u64 wide, position, 4; cvt.u32.u64 y, wide;
    mul.hi.u64 wide, position, reciprocal; cvt.u32.u64 a, wide;
    mul.lo.u32 a, a, x; sub.u32 offset, y, a; sub.u32 a, offset, x; min.u32 offset, offset, a;
    add.u32 %0, offset, %23;
    @spare and.b32 y, y, 0xffff; @spare add.u32 %0, y, %22;
    mad.wide.u32 at, %0, 16, store;

    mad.lo.u32 sum, w1, mix, w3;
    st.global.v2.u32 [at + 16], {w4, w5};
    mad.lo.u32 sum, sum, mix, w4; mad.lo.u32 sum, sum, mix, w5;
    mov.u32 w6, %%ctaid.x;
    mov.u32 a, %%ctaid.y; mov.u32 b, %%ctaid.z; mad.lo.u32 w7, b, 0x10000, a;
    st.global.v2.u32 [at + 24], {w6, w7};
    mad.lo.u32 sum, sum, mix, w6; mad.lo.u32 sum, sum, mix, w7;
    mov.u32 w8, %%nctaid.x;
    mov.u32 a, %%nctaid.y; mov.u32 b, %%nctaid.z; mad.lo.u32 w9, b, 0x10000, a;
    st.global.v2.u32 [at + 32], {w8, w9};
    mad.lo.u32 sum, sum, mix, w8; mad.lo.u32 sum, sum, mix, w9;
    mov.u32 x, %%ntid.x; mov.u32 y, %%ntid.y; mov.u32 a, %%ntid.z;
    mad.lo.u32 w10, a, 1024, y; mad.lo.u32 w10, w10, 1024, x; add.u32 w10, w10, %21;
    mov.u32 w11, %%gridid;
    st.global.v2.u32 [at + 40], {w10, w11};
    mad.lo.u32 sum, sum, mix, w10; mad.lo.u32 sum, sum, mix, w11;

    mov.b64 {low, high}, position;
    mul.lo.u32 a, low, mix; and.b32 a, a, 0xfff00000; or.b32 w2, w2, a;
    mad.lo.u32 sum, sum, mix, w2; mad.lo.u32 sum, sum, mix, low; mad.lo.u32 sum, sum, mix, high;
    add.u32 w0, w0, sum; mov.b32 %1, w0;
    st.global.v2.u32 [at], {w0, w1}; st.global.v2.u32 [at + 8], {w2, w3};

    and.b32 a, flags, 4; setp.eq.u32 p, a, 0; @p bra DONE;
    and.b32 a, w1, 0xfffff; add.u32 a, a, 3; shr.u32 a, a, 2;
    setp.lt.and.u32 p, offset, a, !spare;
    @p st.global.u64 [mailbox + %2], position;
    bra COUNT;
  LOSE:
    and.b32 a, w1, 0xfffff; mad.lo.u32 a, a, 4, 15; and.b32 a, a, -16; cvt.u64.u32 wide, a;
    red.relaxed.gpu.global.add.u64 [control + %3], wide;
  COUNT:
    popc.b32 a, w3; cvt.u64.u32 wide, a; and.b32 a, w2, 0x7fff;
    mad.wide.u32 at, a, 8, control; red.relaxed.gpu.global.add.u64 [at + %4], wide;
  DONE:)",
             (GPULOG_OUT32(made.unit), GPULOG_OUT32(made.checksum)),
             (GPULOG_OFFSET(gl_mailbox, lap), GPULOG_OFFSET(gl_control, totals.lost_bytes),
              GPULOG_OFFSET(gl_control, tallies.lost), GPULOG_IN64(ring.control),
              GPULOG_IN64(ring.mailbox), GPULOG_IN64(ring.store), GPULOG_IN64(ring.capacity),
              GPULOG_IN64(ring.reciprocal), GPULOG_IN32(ring.flags), GPULOG_IN64(position),
              GPULOG_IN32(leads), GPULOG_IN32(fate == outcome::lost),
              GPULOG_IN32(Spare != GL_MAIN_TRACK && fate == outcome::in_spare),
              GPULOG_IN32(packet.cell), GPULOG_IN32(packet.lanes), GPULOG_IN32(packet.words),
              GPULOG_IN32(packet.checksum), GPULOG_IN64(packet.time), GPULOG_CONSTANT(GL_MIX),
              GPULOG_CONSTANT((mark << GL_MARK_SHIFT) - (1 | 1 << 10 | 1 << 20)),
              GPULOG_CONSTANT(gl_track_offset(Spare) / GL_UNIT),
              GPULOG_CONSTANT(gl_track_offset(GL_MAIN_TRACK) / GL_UNIT)));
  return made;
}

} // namespace gpulog_detail

#endif
