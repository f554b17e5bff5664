// Writes one packet for the lanes that reach a call together. docs/ring.md has the protocol.
#ifndef GPULOG_DETAIL_WRITER_CUH
#define GPULOG_DETAIL_WRITER_CUH

#include <gpulog/detail/reserve.cuh>

namespace gpulog_detail {

GPULOG_DEVICE gl_u32 linear_thread() {
  auto thread = hardware::thread();
  auto size = hardware::block_size();
  return (thread.z * size.y + thread.y) * size.x + thread.x;
}

GPULOG_DEVICE gl_u64 linear_block() {
  auto block = hardware::block();
  auto size = hardware::grid_size();
  return gl_u64(block.z * size.y + block.y) * size.x + block.x;
}

// Which words of the packet are this lane's.
struct share {
  gl_u32 lanes;
  gl_u32 words; // in the whole packet
  gl_u32 tail;  // where this lane's starts
};

template <class Fields> GPULOG_DEVICE share share_out(gl_u64 key, gl_u32 header, Fields fields) {
  gl_u32 lanes = hardware::lanes_with(key);
  gl_u32 words = header + Fields::columns * hardware::count(lanes);
  gl_u32 tail = words;
  if constexpr (Fields::has_tail) {
    GPULOG_LOOP
    for (gl_u32 rest = lanes; rest; rest &= rest - 1) {
      gl_u32 theirs = hardware::from_lane(lanes, fields.tail_words(), hardware::lowest(rest));
      words += theirs;
      tail += rest & (0 - rest) & hardware::lanes_below() ? theirs : 0;
    }
  }
  if constexpr (Fields::has_tail || Fields::columns * 32 * 4 > GL_MIN_CAPACITY / 2) {
    if (words * 4 > GL_MAX_PACKET / 4 || words * 8 > hardware::binding().capacity)
      return {hardware::lanes_below() + 1, header + Fields::columns + fields.tail_words(),
              header + Fields::columns};
  }
  return {lanes, words, tail};
}

// Adds up the checksum of the words that it is given, and with `Stores` also stores them.
template <bool Stores> struct packet_packer {
  gl_u32 *packet;
  gl_u32 next_column;
  gl_u32 stride;
  gl_u32 next_tail;
  gl_u32 checksum;

  GPULOG_DEVICE void put(gl_u32 index, gl_u32 word) {
    if constexpr (Stores)
      hardware::fill(packet + index, word);
    checksum += gl_mix(index, word);
  }

  GPULOG_DEVICE void column(gl_u32 word) {
    put(next_column, word);
    next_column += stride;
  }

  GPULOG_DEVICE void tail(gl_u32 word) {
    put(next_tail++, word);
  }
};

// Four words of a header.
struct header_unit {
  gl_u32 index, a, b, c, d;

  GPULOG_DEVICE gl_u32 checksum() const {
    return gl_mix(index, a) + gl_mix(index + 1, b) + gl_mix(index + 2, c) + gl_mix(index + 3, d);
  }

  GPULOG_DEVICE void store(gl_u32 *packet) const {
    hardware::fill(packet + index, a, b, c, d);
  }
};

GPULOG_DEVICE header_unit block_unit() {
  auto block = hardware::block();
  auto grid = hardware::grid_size();
  return {GL_BLOCK_X, block.x, block.y | block.z << 16, grid.x, grid.y | grid.z << 16};
}

GPULOG_DEVICE header_unit launch_unit(bool is_long, gl_u64 time) {
  auto size = hardware::block_size();
  gl_u32 shape = (size.x - 1) | (size.y - 1) << 10 | (size.z - 1) << 20 |
                 gl_u32(is_long ? GL_MARK_LONG : GL_MARK) << GL_MARK_SHIFT;
  return {GL_SHAPE, shape, gl_u32(hardware::grid_id()), gl_u32(time), gl_u32(time >> 32)};
}

// Says where an error belongs in the main track.
GPULOG_DEVICE void put_after(packet_packer<true> &packer) {
  gl_u64 after = hardware::load(&hardware::binding().control->totals.head[GL_MAIN_TRACK].value);
  packer.put(GL_AFTER_LOW, gl_u32(after));
  packer.put(GL_AFTER_HIGH, gl_u32(after >> 32));
}

// False if the record was lost. A `time` of 0 stands for now. All that needs no position is done
// while the ticket is on its way.
template <gl_u32 Spare, class Fields>
GPULOG_DEVICE bool write_packet(site_facts site, Fields fields, gl_u64 time) {
  constexpr bool is_long = Spare != GL_MAIN_TRACK;
  constexpr gl_u32 header = is_long ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
  // A tail is summed as it is stored, since its source may change between two readings. An error's
  // late sum keeps the other lanes from their next records until put_after is done. A sum that is
  // a loop would need too many registers beside the ticket.
  constexpr bool sums_late = Fields::has_tail || is_long || !hardware::sum_is_one_instruction;
  const share mine = share_out(site.key, header, fields);
  const bool leads = !(mine.lanes & hardware::lanes_below());
  const gl_u32 records = hardware::count(mine.lanes);
  const gl_u32 size = gl_packet_size(mine.words);
  const request asked = ask<Spare>(site, leads, size);

  const header_unit launch = launch_unit(is_long, time ? time : hardware::nanoseconds());
  const gl_u32 words_and_sm = mine.words | hardware::sm() << GL_SM_SHIFT;
  const gl_u32 column = header + hardware::count(mine.lanes & hardware::lanes_below());
  gl_u32 checksum = gl_mix(GL_WORDS_AND_SM, words_and_sm) + gl_mix(GL_LANES, mine.lanes) +
                    block_unit().checksum() + launch.checksum();
  if constexpr (!sums_late) {
    packet_packer<false> adder{nullptr, column, records, 0, leads ? checksum : 0};
    fields.put(adder);
    checksum = hardware::sum(mine.lanes, adder.checksum);
  }

  const reservation place = reserve<Spare>(site, leads, asked, size, records);
  const gl_u32 track = is_long ? place.track : Spare;
  const lap_and_offset wrapped = wrap(track, place.position);
  if (__builtin_expect(hardware::binding().flags & GL_OVERWRITE, 0) && leads)
    count_written(place, wrapped, size, records);
  gl_u32 unit = gl_u32(gl_track_offset(track) / GL_UNIT) + wrapped.offset;
  unit = hardware::from_lane(mine.lanes, place.track == no_track ? 0 : unit,
                             hardware::lowest(mine.lanes));
  const gl_u32 cell_warp_lap =
      place.cell | linear_thread() / 32 << GL_WARP_SHIFT | gl_u32(wrapped.lap) << GL_LAP_SHIFT;
  checksum += gl_mix_position(place.position) + gl_mix(GL_CELL_WARP_LAP, cell_warp_lap);
  if (__builtin_expect(!unit, 0))
    return false;

  auto *packet = reinterpret_cast<gl_u32 *>(hardware::binding().store + gl_u64(unit) * GL_UNIT);
  packet_packer<true> packer{packet, column, records, mine.tail, leads ? checksum : 0};
  if (is_long && leads)
    put_after(packer);
  fields.put(packer);
  if constexpr (sums_late)
    checksum = hardware::sum(mine.lanes, packer.checksum);
  if (leads) {
    block_unit().store(packet);
    launch.store(packet);
    header_unit{GL_CHECKSUM, checksum, words_and_sm, cell_warp_lap, mine.lanes}.store(packet);
  }
  return true;
}

} // namespace gpulog_detail

#endif
