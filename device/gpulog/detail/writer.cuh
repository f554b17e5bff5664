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

struct packet_packer {
  gl_u32 *packet;
  gl_u32 next_column;
  gl_u32 stride;
  gl_u32 next_tail;
  gl_u32 checksum;

  GPULOG_DEVICE void put(gl_u32 index, gl_u32 word) {
    hardware::fill(packet + index, word);
    checksum += gl_mix(index, word);
  }

  GPULOG_DEVICE void put(gl_u32 index, gl_u32 a, gl_u32 b, gl_u32 c, gl_u32 d) {
    hardware::fill(packet + index, a, b, c, d);
    checksum +=
        gl_mix(index, a) + gl_mix(index + 1, b) + gl_mix(index + 2, c) + gl_mix(index + 3, d);
  }

  GPULOG_DEVICE void column(gl_u32 word) {
    put(next_column, word);
    next_column += stride;
  }

  GPULOG_DEVICE void tail(gl_u32 word) {
    put(next_tail++, word);
  }
};

struct location {
  gl_u32 unit; // from the start of the store; 0 if the packet was refused
  gl_u32 cell_and_lap;
  gl_u32 checksum;
};

GPULOG_DEVICE location locate(reservation reserved, gl_u32 size) {
  const gl_binding &ring = hardware::binding();
  gl_u64 lap = reserved.position / GL_SIDE_CAPACITY;
  gl_u64 offset = reserved.position % GL_SIDE_CAPACITY;
  if (reserved.track == GL_MAIN_TRACK) {
    lap = hardware::multiply_high(reserved.position, ring.reciprocal);
    offset = reserved.position - lap * ring.capacity;
    if (offset >= ring.capacity) {
      lap++;
      offset -= ring.capacity;
    }
    if ((ring.flags & GL_OVERWRITE) && offset + size >= ring.capacity)
      hardware::store(&ring.mailbox->lap, lap + 1);
  }
  return {gl_u32((gl_track_offset(reserved.track) + offset) / GL_UNIT),
          reserved.cell | gl_u32(lap) << GL_LAP_SHIFT, gl_mix_position(reserved.position)};
}

// The unit with the checksum goes last, after every lane has issued its stores.
GPULOG_DEVICE void commit(packet_packer &packer, share mine, gl_u32 cell_and_lap, bool is_long,
                          gl_u64 time) {
  auto block = hardware::block();
  auto grid = hardware::grid_size();
  auto size = hardware::block_size();
  packer.put(GL_BLOCK_X, block.x, block.y | block.z << 16, grid.x, grid.y | grid.z << 16);
  gl_u32 shape = (size.x - 1) | (size.y - 1) << 10 | (size.z - 1) << 20 |
                 gl_u32(is_long ? GL_MARK_LONG : GL_MARK) << GL_MARK_SHIFT;
  packer.put(GL_SHAPE, shape, gl_u32(hardware::grid_id()), gl_u32(time), gl_u32(time >> 32));
  if (is_long) {
    gl_u64 after = hardware::load(&hardware::binding().control->totals.head[GL_MAIN_TRACK].value);
    packer.put(GL_AFTER_LOW, gl_u32(after));
    packer.put(GL_AFTER_HIGH, gl_u32(after >> 32));
  }
  gl_u32 words_and_sm = mine.words | hardware::sm() << GL_SM_SHIFT;
  gl_u32 cell_warp_lap = cell_and_lap | linear_thread() / 32 << GL_WARP_SHIFT;
  gl_u32 checksum = packer.checksum + gl_mix(GL_WORDS_AND_SM, words_and_sm) +
                    gl_mix(GL_CELL_WARP_LAP, cell_warp_lap) + gl_mix(GL_LANES, mine.lanes);
  hardware::fill(packer.packet, checksum, words_and_sm, cell_warp_lap, mine.lanes);
}

// False if the record was lost.
template <gl_u32 Spare, class Fields>
GPULOG_DEVICE bool write_packet(site_facts site, Fields fields, gl_u64 time) {
  constexpr bool is_long = Spare != GL_MAIN_TRACK;
  constexpr gl_u32 header = is_long ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
  const share mine = share_out(site.key, header, fields);
  const gl_u32 row = hardware::count(mine.lanes & hardware::lanes_below());
  const gl_u32 records = hardware::count(mine.lanes);

  location where{};
  if (row == 0) {
    gl_u32 size = gl_packet_size(mine.words);
    reservation reserved = reserve<Spare>(site, size, records);
    if (reserved.track != no_track)
      where = locate(reserved, size);
  }
  gl_u32 unit = hardware::from_lane(mine.lanes, where.unit, hardware::lowest(mine.lanes));
  if (!unit)
    return false;

  auto *packet = reinterpret_cast<gl_u32 *>(hardware::binding().store + gl_u64(unit) * GL_UNIT);
  packet_packer packer{packet, header + row, records, mine.tail, where.checksum};
  fields.put(packer);
  packer.checksum = hardware::sum(mine.lanes, packer.checksum);
  if (row == 0)
    commit(packer, mine, where.cell_and_lap, is_long, time);
  return true;
}

} // namespace gpulog_detail

#endif
