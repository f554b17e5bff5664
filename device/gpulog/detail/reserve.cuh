// The first step of a reservation: whether the ring has room. docs/ring.md gives the reasons.
#ifndef GPULOG_DETAIL_RESERVE_CUH
#define GPULOG_DETAIL_RESERVE_CUH

#include <gpulog/detail/instructions.cuh>

namespace gpulog_detail {

// Returns the ticket, or 0 unless this lane `asks`.
template <gl_u32 Track> GPULOG_DEVICE gl_u64 ask(bool asks, gl_u32 size) {
  static_assert(GPULOG_OFFSET_OF(gl_control, asked) == 0);
  // Without a member's name, since code that is not bound has no control block.
  auto *asked = reinterpret_cast<gl_counter *>(hardware::binding().control);
  return hardware::fetch_add_if(asks, reinterpret_cast<gl_u64 *>(asked + Track), size);
}

// Whether a packet may be placed: it has a cell, and its ticket, if it asked for one, is within the
// limit. If not, the ticket is taken back. The usual call leaves at the first branch, whose one
// comparison picks out both a ticket past the limit and the first of an empty ring. One store then
// sets `waiting` or rings the bell.
//
// The limit of a store in host memory is polled there. With GL_WAIT that goes on for as long as it
// keeps moving, with a pause of a quarter of a millisecond, since thousands of warps may be
// polling. `waited` is in units of 16 ns.
//
// What holds the limit back may be a packet that other lanes of this very warp have half written,
// and they cannot run while this lane polls. So after 20 ms it moves on by GL_STALL_OVERDRAFT.
template <gl_u32 Track>
GPULOG_DEVICE bool admit(bool asked, gl_u64 ticket, gl_u32 size, gl_u32 cell) {
  static_assert(GL_HOST_STORE == 2 && GL_STALL_SECONDS == 5 && GL_OVERDRAWS == 16 &&
                GL_STALL_OVERDRAFT == 16 * 0x40000);
  const gl_binding &ring = hardware::binding();
  gl_u32 admitted;
  GPULOG_PTX(R"(
    .reg .b64 control, mailbox, capacity, ticket, size, limit, end, room, stalled;
    .reg .b32 flags, waits, bit, start, spent, waited, seen;
    .reg .pred asked, admitted, p;
    mov.b64 control, %6; mov.b64 mailbox, %7; mov.b64 capacity, %8; mov.b32 flags, %9;
    mov.b32 waits, %10; setp.ne.u32 asked, %11, 0; mov.b64 ticket, %12; mov.b64 size, %13;
    setp.ne.u32 admitted, %14, %15;

    ld.global.u64 limit, [control + %1];
    sub.u64 room, limit, size; sub.u64 room, room, ticket; sub.u64 end, capacity, size;
    setp.lt.and.u64 p, room, end, admitted; @p bra DONE; @!asked bra DONE;

    ld.relaxed.sys.global.u64 limit, [control + %1];
    add.u64 end, ticket, size; setp.gt.s64 p, end, limit;
    and.b32 bit, flags, waits; setp.ne.and.u32 p, bit, 0, p; selp.u32 bit, %16, %2, p;
    add.u64 end, ticket, capacity; setp.eq.or.u64 p, end, limit, p;
    mad.wide.u32 end, bit, 1, mailbox; @p st.global.u32 [end], flags;
    add.u64 end, ticket, size; setp.gt.and.s64 p, end, limit, admitted;
    and.b32 bit, flags, 2; setp.ne.and.u32 p, bit, 0, p; @!p bra DECIDE;
    mov.u32 seen, 0; mov.u32 waited, 0;
  POLL:)" GPULOG_COLD R"(
    fence.acq_rel.sys;
    ld.global.u64 limit, [mailbox + %3]; red.relaxed.gpu.global.max.u64 [control + %1], limit;
    and.b32 bit, flags, waits; setp.eq.u32 p, bit, 0; setp.le.or.s64 p, end, limit, p;
    @p bra DECIDE;
    ld.global.u64 stalled, [control + %4]; setp.eq.u64 p, stalled, limit; @p bra DECIDE;
    cvt.u32.u64 bit, limit; setp.ne.u32 p, bit, seen; @p mov.u32 waited, 0; mov.b32 seen, bit;
    setp.gt.u32 p, waited, 312500000; @p st.global.u64 [control + %4], limit;
    setp.le.u32 p, waited, 1250000; @p bra START;
    and.b32 bit, flags, 16; mad.wide.u32 limit, bit, 0x40000, limit;
    red.relaxed.gpu.global.max.u64 [control + %1], limit;
    setp.le.s64 p, end, limit; @p bra DECIDE;
  START:
    mov.u32 start, %%globaltimer_lo;
  PAUSE:)" GPULOG_COLD R"(
    mov.u32 spent, %%globaltimer_lo; sub.u32 spent, spent, start;
    setp.lt.u32 p, spent, 250000; @p bra PAUSE;
    shr.u32 spent, spent, 4; add.u32 waited, waited, spent;
    bra POLL;
  DECIDE:
    setp.le.and.s64 admitted, end, limit, admitted; @admitted bra DONE;
    neg.s64 size, size; red.relaxed.gpu.global.add.u64 [control + %5], size;
  DONE:
    selp.u32 %0, 1, 0, admitted;)",
             (GPULOG_OUT32(admitted)),
             (GPULOG_OFFSET(gl_control, limit[Track]), GPULOG_OFFSET(gl_mailbox, bell),
              GPULOG_OFFSET(gl_mailbox, limit[Track]), GPULOG_OFFSET(gl_control, stalled_at),
              GPULOG_OFFSET(gl_control, asked[Track]), GPULOG_IN64(ring.control),
              GPULOG_IN64(ring.mailbox),
              GPULOG_IN64(Track == GL_MAIN_TRACK ? ring.capacity : gl_u64(GL_SIDE_CAPACITY)),
              GPULOG_IN32(ring.flags), GPULOG_CONSTANT(Track == GL_MAIN_TRACK ? GL_WAIT : 0),
              GPULOG_IN32(asked), GPULOG_IN64(ticket), GPULOG_IN64(size), GPULOG_IN32(cell),
              GPULOG_CONSTANT(GL_NO_CELL), GPULOG_OFFSET(gl_mailbox, waiting)));
  return admitted;
}

} // namespace gpulog_detail

#endif
