// Writes one packet for the lanes that reach a call together. docs/ring.md has the protocol.
#ifndef GPULOG_DETAIL_WRITER_CUH
#define GPULOG_DETAIL_WRITER_CUH

#include <gpulog/detail/cells.cuh>
#include <gpulog/detail/place.cuh>
#include <gpulog/detail/reserve.cuh>

namespace gpulog_detail {

// Takes a record's words. It adds up their checksum, stores them, or both.
template <bool Sums, bool Stores> struct packet_packer {
  gl_u64 packet;
  gl_u32 next_column;
  gl_u32 stride;
  gl_u32 next_tail;
  gl_u32 checksum;

  GPULOG_DEVICE void put(gl_u32 index, gl_u32 word) {
    if constexpr (Stores)
      GPULOG_PTX(".reg .b64 at; mad.wide.u32 at, %1, 4, %0; st.global.u32 [at], %2;", (),
                 (GPULOG_IN64(packet), GPULOG_IN32(index), GPULOG_IN32(word)));
    if constexpr (Sums)
      GPULOG_PTX(R"(
        .reg .b64 product;
        .reg .b32 a, b;
        mul.lo.u32 a, %2, %4; xor.b32 a, a, %3; mul.wide.u32 product, a, %5;
        mov.b64 {a, b}, product; xor.b32 a, a, b; add.u32 %0, %1, a;)",
                 (GPULOG_OUT32(checksum)),
                 (GPULOG_IN32(checksum), GPULOG_IN32(index), GPULOG_IN32(word),
                  GPULOG_CONSTANT(GL_MIX_INDEX), GPULOG_CONSTANT(GL_MIX)));
  }

  GPULOG_DEVICE void column(gl_u32 word) {
    put(next_column, word);
    next_column += stride;
  }

  GPULOG_DEVICE void tail(gl_u32 word) {
    put(next_tail++, word);
  }
};

// Which words of which packet are this lane's, and its ticket.
struct share {
  gl_u32 lanes;
  gl_u32 words; // in the whole packet
  gl_u32 tail;  // where this lane's starts
  bool fits;    // in the main track, once that is empty
  bool asked;
  gl_u64 ticket;
};

// Lanes that have a packet each cannot write, and so make room, until all have been admitted. So
// with GL_WAIT they take one ticket, which may overdraw a ring that is too small for them.
GPULOG_DEVICE gl_u64 ask_together(gl_u32 lanes, gl_u32 size, gl_u32 total, gl_u64 room,
                                  gl_u64 most) {
  const gl_u64 own = ask<GL_MAIN_TRACK>(!(lanes & hardware::lanes_below()), total);
  const gl_u64 ticket = gl_u64(hardware::from_first(lanes, lanes, gl_u32(own >> 32))) << 32 |
                        hardware::from_first(lanes, lanes, gl_u32(own));
  return ticket + total - size - (total > room ? most - room : 0);
}

// For records that may be large. Lanes whose packet would be very large write one each.
GPULOG_DEVICE share share_out(gl_u32 lanes, gl_u32 header, gl_u32 columns, gl_u32 tail_words,
                              bool may_ask) {
  const gl_binding &ring = hardware::binding();
  const gl_u64 room = ring.capacity - (ring.flags & GL_OVERDRAWS ? GL_OVERDRAFT : 0);
  const gl_u64 most = room + (ring.flags & GL_OVERDRAWS ? GL_LANES_OVERDRAFT : 0);
  const hardware::running_sum tails = hardware::add_up(lanes, tail_words);
  const gl_u32 fixed = header + columns * hardware::count(lanes);
  share mine{lanes, fixed + tails.total, fixed + tails.before, true, false, 0};
  if (__builtin_expect(mine.words > GL_MAX_PACKET / 16 || mine.words * 8 > room, 0)) {
    mine.lanes = hardware::lanes_below() + 1;
    mine.tail = header + columns;
    mine.words = mine.tail + tail_words;
    const gl_u32 size = gl_packet_size(mine.words);
    mine.fits = size <= GL_MAX_PACKET && size <= most;
    const gl_u32 total = hardware::sum(lanes, mine.fits ? size : 0);
    if (may_ask && ring.flags & GL_WAIT) {
      mine.asked = mine.fits = mine.fits && total <= most;
      mine.ticket = ask_together(lanes, size, total <= most ? total : 0, room, most);
      return mine;
    }
  }
  mine.asked = may_ask && mine.fits && !(mine.lanes & hardware::lanes_below());
  mine.ticket = ask<GL_MAIN_TRACK>(mine.asked, gl_packet_size(mine.words));
  return mine;
}

// `Spare` is the site's reserved track, or the main one if it has none. An error goes there when
// the main track refuses it, and first of all with GL_OVERWRITE. An assert goes nowhere else.
template <gl_u32 Spare> GPULOG_DEVICE outcome choose_track(bool leads, share mine, gl_u32 cell) {
  const gl_u32 size = gl_packet_size(mine.words);
  bool in_main = false;
  if constexpr (Spare != GL_ASSERT_TRACK)
    in_main = admit<GL_MAIN_TRACK>(mine.asked, mine.ticket, size, cell) && mine.fits;
  // Only the first ticket of an empty main track has rung the bell.
  if (leads && (!mine.fits || (Spare != GL_MAIN_TRACK && !(in_main && mine.asked)))) {
    hardware::store(&hardware::binding().mailbox->bell, 1);
    if constexpr (Spare != GL_MAIN_TRACK)
      if (size <= GL_MAX_PACKET && admit<Spare>(true, ask<Spare>(true, size), size, cell))
        return outcome::in_spare;
  }
  return in_main ? outcome::in_main : outcome::lost;
}

// Warps may race here. Any one's site will do, and the GPU stores an aligned word whole.
GPULOG_DEVICE void note_missed(site_facts site) {
  GPULOG_PTX(R"(
    .reg .b64 noted;
    .reg .pred p;
    ld.u64 noted, [%0]; setp.eq.u64 p, noted, 0; @p st.u64 [%0], %1;)",
             (),
             (GPULOG_IN64(&hardware::missed().site[site.level]), GPULOG_IN64(site.description)));
}

// Fields that are only known at run time overload this. Their `columns` is an upper bound.
template <class Fields> GPULOG_DEVICE constexpr gl_u32 columns_of(const Fields &) {
  return Fields::columns;
}

// False if the record was lost. A `time` of 0 stands for now.
//
// Each of the two atomic adds takes hundreds of cycles, and other work stands between it and the
// use of its result.
template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool write_packet(Site site, gl_u32 lanes, const Fields &fields, gl_u64 time) {
  constexpr bool is_long = Spare != GL_MAIN_TRACK;
  constexpr gl_u32 header = is_long ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
  constexpr bool is_small = !Fields::has_tail && Fields::columns * 32 * 4 <= GL_MIN_CAPACITY / 2;
  // A tail is summed as it is stored, since its source may change between two readings. An error's
  // late sum keeps the other lanes from their next records until its `after` has been read. A sum
  // of many steps would need too many registers beside the position.
  constexpr bool sums_late = !is_small || is_long || !hardware::has_redux;
  const gl_binding &ring = hardware::binding();
  const bool may_ask =
      Spare != GL_ASSERT_TRACK && (ring.flags & (GL_BOUND | GL_OVERWRITE)) == GL_BOUND;
  const gl_u32 below = hardware::lanes_below();

  share mine{lanes, hardware::as_own(header) + columns_of(fields) * hardware::count(lanes),
             0,     true,
             false, 0};
  if constexpr (is_small) {
    mine.asked = may_ask && !(lanes & below);
    mine.ticket = ask<GL_MAIN_TRACK>(mine.asked, gl_packet_size(mine.words));
  } else {
    mine = share_out(lanes, header, columns_of(fields), fields.tail_words(), may_ask);
  }
  if (!(ring.flags & GL_BOUND)) {
    note_missed(site);
    return false;
  }
  const bool leads = !(mine.lanes & below);
  const auto [cell, first_use] = find_cell(site);
  const outcome fate = choose_track<Spare>(leads, mine, cell);

  const gl_u32 track = is_long && fate == outcome::in_spare ? Spare : gl_u32(GL_MAIN_TRACK);
  const gl_u64 position =
      hardware::fetch_add_if(leads && fate != outcome::lost,
                             &ring.control->totals.head[track].value, gl_packet_size(mine.words));
  [[maybe_unused]] gl_u32 checksum = 0; // CUDA 12.0 overlooks its use
  if constexpr (!sums_late) {
    packet_packer<true, false> adder{0, header + hardware::count(lanes & below),
                                     hardware::count(lanes), 0, 0};
    fields.put(adder);
    checksum = hardware::sum(lanes, adder.checksum);
  }
  const placement made =
      place<Spare>(leads, fate, position, {cell, mine.lanes, mine.words, checksum, time});

  const gl_u32 unit = hardware::from_first(lanes, mine.lanes, made.unit);
  // Counted afresh, since the counts would otherwise take registers from the first atomic to here.
  const gl_u32 partners = hardware::as_own(mine.lanes);
  packet_packer<sums_late, true> packer{
      gl_u64(ring.store) + gl_u64(unit) * GL_UNIT,
      header + hardware::count(partners & hardware::lanes_below()), hardware::count(partners),
      mine.tail, leads ? made.checksum : 0};
  if (unit) {
    if (is_long && leads) {
      const gl_u64 after = hardware::load(&ring.control->totals.head[GL_MAIN_TRACK].value);
      packer.put(GL_AFTER_LOW, gl_u32(after));
      packer.put(GL_AFTER_HIGH, gl_u32(after >> 32));
    }
    fields.put(packer);
  }
  if constexpr (sums_late) {
    const gl_u32 total = hardware::sum(lanes, packer.checksum);
    if (unit && leads)
      packet_packer<false, true>{packer.packet, 0, 0, 0, 0}.put(
          GL_CHECKSUM, mine.lanes == lanes ? total : packer.checksum);
  }
  // A trap often comes next, and stops every warp at once. A site's first use takes some warps
  // microseconds longer than others, so each gives the rest time to finish.
  if (first_use)
    hardware::pause(20000);
  return unit;
}

} // namespace gpulog_detail

#endif
