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

// Where this lane's strings and arrays start, and whether a ring that is empty has room.
struct share {
  gl_u32 tail;
  bool fits;
};

// Sets the packet's words. Lanes whose packet would be very large write one each. They wait for
// room together, and so the ring must then hold them all.
template <class Fields>
GPULOG_STEP share share_out(packet &mine, gl_u32 header, const Fields &fields) {
  const gl_u32 lanes = mine.lanes;
  const gl_u32 fixed = header + fields.column_count() * hardware::count(lanes);
  mine.words = fixed;
  if constexpr (Fields::has_tail) {
    const gl_binding &ring = hardware::binding();
    const gl_u32 own = fields.tail_words();
    const running_sum tails = add_up(lanes, own);
    const gl_u32 words = fixed + tails.total;
    mine.words = words;
    if (words <= GL_MAX_PACKET / 16 && words / 2 <= ring.units)
      return {fixed + tails.below, true};
    const gl_u32 alone = header + fields.column_count();
    mine.lanes = hardware::lanes_below() + 1;
    mine.words = alone + own;
    return {alone,
            ring.flags & (GL_DROP | GL_OVERWRITE) || (words + 32 * (header + 3)) / 4 <= ring.units};
  }
  return {0, true};
}

// Stores all of the header but the checksum, and returns its part of that.
GPULOG_STEP gl_u32 write_header(packet &mine, gl_u32 track, gl_u32 mark) {
  const gl_u64 position = mine.position;
  gl_u32 sum = gl_u32(position) * GL_MIX + gl_u32(position >> 32);
  auto put = [&](gl_u32 index, gl_unit words) {
    hardware::store(address_of(track, mine.unit + index), words);
    sum = (((sum * GL_MIX + words.a) * GL_MIX + words.b) * GL_MIX + words.c) * GL_MIX + words.d;
  };
  const gl_triple thread = hardware::thread();
  const gl_triple shape = hardware::block_size();
  const gl_u32 warp = ((thread.z * shape.y + thread.y) * shape.x + thread.x) / 32;
  put(0,
      {0, mine.words | hardware::sm() << GL_SM_SHIFT,
       (mine.cell & ~first_use) | warp << GL_WARP_SHIFT | gl_packet_tag(position) << GL_TAG_SHIFT,
       mine.lanes});
  const gl_u64 given = mine.time;
  const gl_u64 time = given ? given : hardware::nanoseconds();
  const gl_triple block = hardware::block();
  put(1, {gl_u32(time), gl_u32(time >> 32), block.x, block.y | block.z << 16});
  const gl_triple grid = hardware::grid_size();
  put(2, {grid.x, grid.y | grid.z << 16,
          (shape.x - 1) + ((shape.y - 1) << 10) + ((shape.z - 1) << 20) + (mark << GL_MARK_SHIFT),
          hardware::grid_id()});
  return sum;
}

// `mine` has its lanes, cell and time. `Spare` is the site's reserved track, or the main one if it
// has none. False if the records were lost.
template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool write_packet(packet &mine, const Site &site, const Fields &fields) {
  constexpr bool is_long = Spare != GL_MAIN_TRACK;
  constexpr gl_u32 header = is_long ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
  const gl_u32 all = Fields::has_tail ? mine.lanes : 0;
  auto everyone = [&] { return Fields::has_tail ? all : mine.lanes; };
  const share own = share_out(mine, header, fields);
  if (mine.cell == GL_NO_CELL)
    mine.words = mine.words + (site.size() + 3) / 4;

  const gl_u32 size = gl_packet_size(mine.words);
  gl_u64 place = 0;
  if (leads(mine.lanes)) {
    hardware::without_yield([&]() GPULOG_INLINED {
      place = take_position<Spare>(size, own.fits && size <= GL_MAX_PACKET &&
                                             size / GL_UNIT <= units_in(GL_MAIN_TRACK));
      if (place & Spare)
        mine.after = hardware::load_fresh(&control()->totals.head[GL_MAIN_TRACK].value);
    });
    count_if_lost(mine, place);
  }
  place = hardware::shuffle(everyone(), place, hardware::highest(mine.lanes));
  const bool kept = !(gl_u32(place) & refused);
  const gl_u32 track = gl_u32(place) & Spare;

  packet_packer packer{track, 0, 0, 0, own.tail, 0};
  if (kept) {
    mine.position = place - track;
    mine.unit = unit_at(track, place);
    if (track == GL_MAIN_TRACK) {
      const gl_u64 used = place - hardware::load(&control()->tail[GL_MAIN_TRACK]);
      if (!used)
        ring_bell();
      if (used + size > hardware::load(&control()->lag))
        make_room(mine, used + size);
    }
    packer.unit = mine.unit;
    if (leads(mine.lanes)) {
      packer.checksum = write_header(mine, track, is_long ? GL_MARK_LONG : GL_MARK);
      if (mine.cell == GL_NO_CELL)
        site.each_word(
            [&](gl_u32 index, gl_u32 word) { packer.put(mine.words - 1 - index, word); });
    }
    const gl_u32 lanes = mine.lanes;
    packer.next_column = header + rank_among(lanes);
    packer.stride = hardware::count(lanes);
    fields.put(packer);
  }
  const gl_u32 total = sum_over(everyone(), packer.checksum);
  if (kept && leads(mine.lanes)) {
    if (!Fields::has_tail || mine.lanes == all)
      packer.checksum = total;
    if constexpr (is_long) {
      const gl_u64 after = track ? mine.after : 0;
      packer.put(GL_AFTER_LOW, gl_u32(after));
      packer.put(GL_AFTER_HIGH, gl_u32(after >> 32));
    }
    hardware::store(packer.word_at(GL_CHECKSUM), packer.checksum);
  }
  // A trap often comes next, and stops every warp at once. A site's first use takes some warps
  // microseconds longer than others, so each gives the rest time to finish.
  if (mine.cell & first_use)
    hardware::pause(20000);
  return kept;
}

} // namespace gpulog_detail

#endif
