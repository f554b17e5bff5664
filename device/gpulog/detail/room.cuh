// How a packet gets its position in the ring, and room there. docs/ring.md has the protocol.
#ifndef GPULOG_DETAIL_ROOM_CUH
#define GPULOG_DETAIL_ROOM_CUH

#include <gpulog/detail/cells.cuh>
#include <gpulog/detail/lanes.cuh>

namespace gpulog_detail {

struct packet {
  gl_u32 lanes;    // that have a record in it
  gl_u32 cell;     // perhaps with first_use
  gl_u32 words;    // in all, with the header
  gl_u64 position; // in its track
  gl_u32 unit;     // where it starts there
};

// ---- Positions to addresses. A track is an array of units, and a packet wraps round its end. ----

GPULOG_DEVICE gl_u32 units_in(gl_u32 track) {
  return track == GL_MAIN_TRACK ? hardware::binding().units : gl_u32(GL_SIDE_CAPACITY / GL_UNIT);
}

// For a unit that may be up to a lap past the end.
GPULOG_DEVICE gl_u32 wrapped(gl_u32 track, gl_u32 unit) {
  const gl_u32 past = unit - units_in(track);
  return past < unit ? past : unit;
}

// The position modulo the track's size. The count of laps may be one short.
GPULOG_STEP gl_u32 unit_at(gl_u32 track, gl_u64 position) {
  const auto unit = gl_u32(position / GL_UNIT);
  if (track != GL_MAIN_TRACK)
    return unit % units_in(track);
  const auto laps = gl_u32(hardware::high_product(position, hardware::binding().reciprocal));
  return wrapped(track, unit - laps * units_in(track));
}

GPULOG_STEP gl_unit *address_of(gl_u32 track, gl_u32 unit) {
  // Both are computed, since a branch here costs each inlined site code and registers.
  gl_u64 start = gl_u64(hardware::binding().store) + gl_track_offset(track % GL_EARLY_TRACK);
  start = track == GL_EARLY_TRACK ? gl_u64(hardware::early()) : start;
  return reinterpret_cast<gl_unit *>(start) + wrapped(track, unit);
}

// ---- Taking a position ----

GPULOG_DEVICE void ring_bell() {
  hardware::store(&mailbox()->bell, 1);
}

// A position cannot be given back, since others build on it at once. So where a packet may be
// refused, it first asks on a second counter.
GPULOG_DEVICE bool ask(gl_u32 track, gl_u32 size) {
  const gl_u64 end = hardware::fetch_add(&control()->asked[track].value, size) + size;
  if (end <= hardware::load_fresh(&control()->tail[track]) + gl_u64(units_in(track)) * GL_UNIT)
    return true;
  hardware::add(&control()->asked[track].value, 0 - gl_u64(size));
  return false;
}

// The packet's track, or GL_REFUSED. `Spare` is the site's reserved track, or the main one if it
// has none. An error goes there when the main track refuses it, and first of all with GL_OVERWRITE.
// An assert goes nowhere else.
template <gl_u32 Spare> GPULOG_DEVICE gl_u32 choose_track(gl_u32 size, bool fits) {
  const gl_u32 flags = hardware::binding().flags;
  const bool may_enter =
      Spare != GL_ASSERT_TRACK && fits && size / GL_UNIT <= units_in(GL_MAIN_TRACK);
  const bool in_main = may_enter && (!(flags & GL_DROP) || ask(GL_MAIN_TRACK, size));
  const bool in_spare =
      Spare != GL_MAIN_TRACK && (!in_main || flags & GL_OVERWRITE) && ask(Spare, size);
  // Otherwise the first packet of the main track has rung it, or will.
  if (!may_enter || in_spare)
    ring_bell();
  return in_spare ? Spare : in_main ? gl_u32(GL_MAIN_TRACK) : gl_u32(GL_REFUSED);
}

// With GL_OVERWRITE every record is counted as lost, but only once it has its position: each that
// the reader finds counted then lies below the head that it reads next.
GPULOG_STEP void count_if_lost(gl_u32 lanes, gl_u32 cell, gl_u32 track, gl_u64 position) {
  const gl_u32 flags = hardware::binding().flags;
  const gl_u64 zero_once_known = position % GL_UNIT;
  if (track == GL_REFUSED || flags & GL_OVERWRITE)
    hardware::add(&control()->tallies.lost[cell & ~first_use],
                  hardware::count(lanes) + zero_once_known);
  if (track == GL_MAIN_TRACK && flags & GL_OVERWRITE && flags & GL_HOST_STORE)
    hardware::store(&mailbox()->lap, position);
}

// For the leader. A writer that waits is never refused, so it takes one atomic.
template <gl_u32 Spare>
GPULOG_DEVICE gl_u64 take_position(gl_u32 lanes, gl_u32 cell, gl_u32 size, bool fits,
                                   gl_u32 &track) {
  const bool may_be_lost =
      Spare == GL_ASSERT_TRACK || !fits || hardware::binding().flags & (GL_DROP | GL_OVERWRITE);
  gl_u64 position;
  hardware::without_yield([&]() GPULOG_INLINED {
    if (may_be_lost)
      track = choose_track<Spare>(size, fits);
    position = hardware::fetch_add(&control()->totals.head[track].value, size);
  });
  if (may_be_lost)
    count_if_lost(lanes, cell, track, position);
  return position;
}

// The same in the early buffer, where nothing waits. The levels' shares add up to its size, so a
// packet that is within its share has room. The unit before it gets its description's address.
GPULOG_DEVICE gl_u64 take_early_position(gl_u32 lanes, const gl_u32 *description, gl_u32 size,
                                         gl_u32 &track) {
  const gl_u32 level = gl_u8(hardware::load(description + GL_LEVEL_AT / 4) >> GL_LEVEL_AT % 4 * 8);
  const gl_u32 share = level == GPULOG_LEVEL_INFO ? GL_EARLY_INFO_BYTES : GL_EARLY_OTHER_BYTES;
  size += GL_UNIT;
  gl_u32 unit = 0;
  hardware::without_yield([&]() GPULOG_INLINED {
    const bool fits = hardware::fetch_add(&hardware::early()->asked[level], size) + size <= share;
    track = fits ? gl_u32(GL_EARLY_TRACK) : gl_u32(GL_REFUSED);
    gl_early_counts &counts = hardware::early()->counts;
    unit = gl_u32(hardware::fetch_add(fits ? &counts.units : &counts.lost[level],
                                      fits ? size / GL_UNIT : hardware::count(lanes)));
  });
  if (track == GL_EARLY_TRACK)
    hardware::store(reinterpret_cast<gl_u64 *>(address_of(GL_EARLY_TRACK, unit)),
                    gl_u64(description));
  return (unit + 1) * GL_UNIT;
}

GPULOG_DEVICE gl_u64 main_head() {
  hardware::fence();
  return hardware::load(&control()->totals.head[GL_MAIN_TRACK].value);
}

// ---- Making room ----

// The writer's registers come on top of the kernel's, and these steps need the most.
struct parked_packet {
  hardware::stacked<gl_u32> lanes, cell, words;
  hardware::stacked<gl_u64> position;
  hardware::stacked<gl_u32> unit;
};

// The lanes copy `bytes` of the main track to the mirror, from so many units `behind` their packet.
GPULOG_DEVICE void send(const parked_packet &mine, gl_u32 behind, gl_u32 bytes) {
  const gl_u32 from = mine.unit - behind + (mine.unit < behind ? units_in(GL_MAIN_TRACK) : 0);
  const gl_u32 to = gl_u32(mine.position) - behind * GL_UNIT;
  GPULOG_LOOP
  for (gl_u32 at = rank_among(mine.lanes) * 8; at < bytes; at += hardware::count(mine.lanes) * 8) {
    hardware::rarely();
    const auto *unit = reinterpret_cast<gl_u64 *>(address_of(GL_MAIN_TRACK, from + at / GL_UNIT));
    const gl_u64 piece = hardware::load(unit + at / 8 % 2);
    hardware::store(reinterpret_cast<gl_u64 *>(mailbox() + 1) + (to + at) % GL_MIRROR_SIZE / 8,
                    piece);
  }
}

// For a packet in the main track that ends `used` bytes beyond the tail, which is more than the
// lag. It waits until the host has freed the packet's space. Then it sends as many bytes as it will
// write, from a lag behind it, so that the host can free those next.
//
// Some may be sent before they are written, which their checksum shows. So while it waits, the one
// packet that has room for its start, but not for its end, sends again what the host asks for.
GPULOG_STEP void make_room(const parked_packet &mine, gl_u64 used) {
  bool fits = used <= hardware::load(&control()->room);
  GPULOG_LOOP
  do {
    hardware::rarely();
    gl_u32 behind = 0;
    gl_u32 bytes = 0;
    if (!fits) {
      hardware::fence();
      const gl_u64 tail = hardware::load(&mailbox()->grant.tail);
      hardware::raise_to(&control()->tail[GL_MAIN_TRACK], tail);
      const gl_u64 ahead = mine.position - tail;
      const auto left = static_cast<long long>(hardware::load(&mailbox()->grant.room) - ahead);
      fits = left >= gl_packet_size(mine.words);
      behind = gl_u32(ahead / GL_UNIT);
      bytes = left >= 0 ? hardware::load(&mailbox()->grant.resend) : 0;
    }
    if (fits) {
      behind = gl_u32(hardware::load(&control()->lag) / GL_UNIT);
      bytes = gl_packet_size(mine.words);
    }
    if (!(hardware::binding().flags & GL_HOST_STORE))
      send(mine, behind, bytes);
    if (!fits) {
      hardware::store(&mailbox()->waiting, mine.position + 1);
      hardware::pause(250000); // thousands of warps may be polling
    }
  } while (!fits);
}

// Returns once the packet may be written. The first in an empty ring rings the bell.
GPULOG_DEVICE void enter_main_track(packet &mine) {
  const gl_u64 tail = hardware::load(&control()->tail[GL_MAIN_TRACK]);
  const gl_u64 lag = hardware::load(&control()->lag);
  const gl_u64 used = mine.position - tail + gl_packet_size(mine.words);
  if (mine.position != tail && used <= lag)
    return;
  hardware::rarely();
  if (mine.position == tail)
    ring_bell();
  if (used > lag) {
    const parked_packet parked{mine.lanes, mine.cell, mine.words, mine.position, mine.unit};
    make_room(parked, used);
    mine = {parked.lanes, parked.cell, parked.words, parked.position, parked.unit};
  }
}

} // namespace gpulog_detail

#endif
