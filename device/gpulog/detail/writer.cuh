// Writes one packet for the lanes that reach a call together. docs/ring.md has the protocol.
#ifndef GPULOG_DETAIL_WRITER_CUH
#define GPULOG_DETAIL_WRITER_CUH

#include <gpulog/detail/cells.cuh>
#include <gpulog/detail/room.cuh>

namespace gpulog_detail {

// Stores one lane's words, and adds up their part of the checksum.
struct packet_packer {
  gl_u32 track, unit; // where the packet starts
  gl_u32 next_column, stride, next_tail;
  gl_u32 checksum;

  GPULOG_DEVICE gl_u32 *word_at(gl_u32 index) const {
    return &address_of(track, unit + index / 4)->a + index % 4;
  }

  GPULOG_DEVICE void put(gl_u32 index, gl_u32 word) {
    hardware::store(word_at(index), word);
    checksum += gl_mix_word(index, word);
  }

  GPULOG_DEVICE void column(gl_u32 word) {
    put(next_column, word);
    next_column += stride;
  }

  GPULOG_DEVICE void tail(gl_u32 word) {
    put(next_tail++, word);
  }
};

// The base of fields that are all tail, and with which each lane writes a whole packet on behalf of
// some `lanes` of its warp.
struct for_others {
  gl_u32 lanes;
};

template <class Fields> constexpr bool is_for_others = __is_base_of(for_others, Fields);

// This lane's part of what a call writes.
struct share {
  gl_u32 tail;   // where its strings and arrays start in its packet
  gl_u32 offset; // of that packet, in bytes from the call's position
  gl_u32 size;   // of all the call's packets
  bool fits;     // in a ring that is empty
};

// Sets the packet's words. Lanes whose packet would be very large write one each. Those lie in a
// row, since their lanes wait for room together.
template <class Fields>
GPULOG_STEP share share_out(packet &mine, gl_u32 header, gl_u32 carried, const Fields &fields) {
  const gl_u32 lanes = mine.lanes;
  const gl_u32 fixed = header + fields.column_count() * hardware::count(lanes);
  if constexpr (Fields::has_tail) {
    const gl_u32 own = fields.tail_words();
    const running_sum tails = add_up(lanes, own);
    mine.words = fixed + tails.total + carried;
    if (!is_for_others<Fields> && mine.words <= GL_MAX_PACKET / 16)
      return {fixed + tails.below, 0, gl_packet_size(mine.words), true};
    constexpr gl_u32 too_large = 64 * GL_MAX_PACKET;
    const gl_u32 alone = header + fields.column_count();
    mine.lanes = hardware::lanes_below() + 1;
    mine.words = alone + own + carried;
    const gl_u32 size = gl_packet_size(mine.words);
    const running_sum sizes = add_up(lanes, size <= GL_MAX_PACKET ? size : too_large);
    return {alone, sizes.below, sizes.total,
            sizes.total < too_large && sizes.total / GL_UNIT <= units_in(GL_MAIN_TRACK)};
  } else {
    mine.words = fixed + carried;
    return {0, 0, gl_packet_size(mine.words), true};
  }
}

// The leader stores all of the header but the checksum. Returns its part of that.
template <class Site>
GPULOG_STEP gl_u32 write_header(const packet &mine, gl_u32 track, gl_u32 mark, const Site &site,
                                bool is_leader) {
  gl_u32 sum = gl_u32(mine.position) * GL_MIX + gl_u32(mine.position >> 32);
  auto put = [&](gl_u32 index, gl_unit words) {
    gl_unit *address = address_of(track, mine.unit + index);
    if (is_leader)
      hardware::store(address, words);
    sum = (((sum * GL_MIX + words.a) * GL_MIX + words.b) * GL_MIX + words.c) * GL_MIX + words.d;
  };
  const gl_triple shape = hardware::block_size();
  const gl_u32 warp = warp_in_block();
  put(0, {0, mine.words | hardware::sm() << GL_SM_SHIFT,
          (mine.cell & ~first_use) | warp << GL_WARP_SHIFT |
              gl_packet_tag(mine.position) << GL_TAG_SHIFT,
          mine.lanes});
  const gl_u64 time = site.time();
  const gl_triple block = hardware::block();
  put(1, {gl_u32(time), gl_u32(time >> 32), block.x, block.y | block.z << 16});
  const gl_triple grid = hardware::grid_size();
  put(2, {grid.x, grid.y | grid.z << 16,
          (shape.x - 1) + ((shape.y - 1) << 10) + ((shape.z - 1) << 20) + (mark << GL_MARK_SHIFT),
          hardware::grid_id()});
  return is_leader ? sum : 0;
}

// `Spare` is the site's reserved track, or the main one if it has none. `site` is as for find_cell,
// and has the records' time(), and a kernel_word() if named() is 1. False if they were lost.
template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool write_packet(gl_u32 lanes, found_cell cell, const Site &site,
                                const Fields &fields) {
  constexpr bool is_long = Spare != GL_MAIN_TRACK;
  constexpr gl_u32 header = is_long ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
  packet mine{lanes, cell.number, 0, 0, 0};
  const share own = share_out(mine, header + site.named(), cell.carried, fields);
  gl_u32 rank = rank_among(lanes);
  gl_u32 track = GL_MAIN_TRACK;
  gl_u32 records = lanes;
  if constexpr (is_for_others<Fields>)
    records = cell.is_early ? fields.lanes : 0; // in a row, each lane counts its own losses
  const gl_u64 position = rank ? 0
                          : cell.is_early
                              ? take_early_position(records, cell.description, own.size, track)
                              : take_position<Spare>(records, mine.cell, own.size, own.fits, track);
  // A position is a multiple of GL_UNIT, so the track fits in its lowest bits.
  const gl_u64 place = hardware::shuffle(lanes, position + track, hardware::lowest(lanes));
  if constexpr (is_for_others<Fields>)
    if (!cell.is_early)
      count_if_lost(fields.lanes, mine.cell, place % GL_UNIT, place / GL_UNIT * GL_UNIT);
  if (place % GL_UNIT == GL_REFUSED)
    return false;
  track = cell.is_early ? gl_u32(GL_EARLY_TRACK) : gl_u32(place) & Spare;
  mine.position = place - track + own.offset;
  mine.unit = unit_at(track, mine.position);
  if (track == GL_MAIN_TRACK)
    enter_main_track(mine);

  const bool is_alone = Fields::has_tail && mine.lanes != lanes;
  rank = is_alone ? 0 : rank;
  if constexpr (is_for_others<Fields>)
    mine.lanes = fields.lanes;
  const gl_u32 mark = (is_long ? GL_MARK_LONG : GL_MARK) + site.named() * GL_MARK_NAMED;
  packet_packer packer{track, mine.unit, header + site.named() + rank,
                       0,     own.tail,  write_header(mine, track, mark, site, !rank)};
  if (!rank && site.named())
    packer.put(header, site.kernel_word());
  if (is_long && !rank) {
    const gl_u64 after = track & Spare ? main_head() : 0;
    packer.put(GL_AFTER_LOW, gl_u32(after));
    packer.put(GL_AFTER_HIGH, gl_u32(after >> 32));
  }
  if (!rank && mine.cell == GL_NO_CELL)
    site.each_word([&](gl_u32 index, gl_u32 word) { packer.put(mine.words - 1 - index, word); });
  packer.stride = hardware::count(mine.lanes);
  fields.put(packer);
  const gl_u32 total = sum_over(Fields::has_tail ? lanes : mine.lanes, packer.checksum);
  if (!rank)
    hardware::store(packer.word_at(GL_CHECKSUM), is_alone ? packer.checksum : total);
  // A trap often comes next, and stops every warp at once. A site's first use takes some warps
  // microseconds longer than others, so each gives the rest time to finish.
  if (mine.cell & first_use)
    hardware::pause(20000);
  return true;
}

} // namespace gpulog_detail

#endif
