// What one lane does for its warp before a packet is written: find the site's cell, and reserve
// space or count the loss. docs/ring.md gives the reasons.
#ifndef GPULOG_DETAIL_RESERVE_CUH
#define GPULOG_DETAIL_RESERVE_CUH

#include <gpulog/detail/site.cuh>

namespace gpulog_detail {

GPULOG_DEVICE gl_u32 announce(site_facts site) {
  gl_u64 *cells = hardware::binding().control->cells;
  const gl_u32 needed = (site.size + GL_CELL_BYTES - 1) / GL_CELL_BYTES;
  gl_u32 first = site.home;
  GPULOG_LOOP
  for (gl_u32 cell = first; cell < first + needed; cell++) {
    if (cell == site.home + GL_MAX_PROBES)
      return GL_NO_CELL;
    gl_u64 owner = hardware::claim(&cells[cell], site.key);
    if (owner && (owner & ~1ULL) != site.key)
      first = cell + 1;
  }
  char *copy = hardware::binding().store + first * GL_CELL_BYTES;
  GPULOG_LOOP
  for (gl_u32 at = 0; at < site.size; at += GL_UNIT) {
    gl_u32 unit[4];
    GPULOG_COPY(unit, static_cast<const description<GL_UNIT> *>(site.description) + at / GL_UNIT,
                sizeof unit);
    hardware::fill(reinterpret_cast<gl_u32 *>(copy + at), unit[0], unit[1], unit[2], unit[3]);
  }
  // The host reads a description once it has seen a packet or a count for its cell.
  hardware::fence();
  hardware::store(&cells[first], site.key + 1);
  return first;
}

GPULOG_DEVICE gl_u32 find_cell(site_facts site) {
  const gl_u64 *cells = hardware::binding().control->cells;
  GPULOG_LOOP
  for (gl_u32 cell = site.home; cell < site.home + GL_MAX_PROBES; cell++) {
    gl_u64 owner = hardware::load_cached(&cells[cell]);
    if (owner == site.key + 1)
      return cell;
    if (!owner)
      break;
  }
  return announce(site);
}

// Whether the limit, read afresh, covers `end`. With GL_WAIT, waits for as long as it keeps moving.
GPULOG_DEVICE bool await_room(gl_u32 track, gl_u64 end) {
  const gl_binding &ring = hardware::binding();
  gl_u64 limit = hardware::load(&ring.control->limit[track]);
  if (end <= limit || !(ring.flags & GL_HOST_STORE))
    return end <= limit;
  // In units of 1,024 ns, so that it takes one register.
  const gl_u32 patience = GL_STALL_SECONDS * 976563;
  gl_u32 since = gl_u32(hardware::nanoseconds() >> 10);
  GPULOG_LOOP
  for (;;) {
    gl_u64 posted = hardware::load(&ring.mailbox->limit[track]);
    if (posted > limit) {
      limit = posted;
      hardware::raise(&ring.control->limit[track], limit);
      since = gl_u32(hardware::nanoseconds() >> 10);
    }
    if (end <= limit)
      return true;
    if (track != GL_MAIN_TRACK || !(ring.flags & GL_WAIT) ||
        hardware::load(&ring.control->stalled_at) == limit)
      return false;
    if (gl_u32(hardware::nanoseconds() >> 10) - since > patience)
      hardware::store(&ring.control->stalled_at, limit);
    hardware::nap();
  }
}

GPULOG_DEVICE void take_back(gl_u32 track, gl_u32 size) {
  hardware::add(&hardware::binding().control->asked[track].value, 0 - gl_u64(size));
}

GPULOG_DEVICE bool admit(gl_u32 track, gl_u64 ticket, gl_u32 size) {
  const gl_binding &ring = hardware::binding();
  gl_u64 limit = hardware::load_cached(&ring.control->limit[track]);
  if (track != GL_MAIN_TRACK || ticket + ring.capacity == limit)
    hardware::store(&ring.mailbox->bell, 1);
  if (ticket + size <= limit || await_room(track, ticket + size))
    return true;
  take_back(track, size);
  return false;
}

constexpr gl_u32 no_track = GL_TRACKS;

GPULOG_DEVICE bool fits_main_track(gl_u32 size) {
  return size <= GL_MIN_CAPACITY || (size <= GL_MAX_PACKET && size <= hardware::binding().capacity);
}

// `Spare` is the site's reserved track, or the main one if it has none.
template <gl_u32 Spare> GPULOG_DEVICE bool asks_main_track(gl_u32 size) {
  return Spare != GL_ASSERT_TRACK && !(hardware::binding().flags & GL_OVERWRITE) &&
         fits_main_track(size);
}

template <gl_u32 Spare> GPULOG_DEVICE gl_u32 choose_track(gl_u64 ticket, gl_u32 size) {
  const gl_binding &ring = hardware::binding();
  if (asks_main_track<Spare>(size) && admit(GL_MAIN_TRACK, ticket, size))
    return GL_MAIN_TRACK;
  if (Spare != GL_MAIN_TRACK && size <= GL_MAX_PACKET &&
      admit(Spare, hardware::fetch_add(&ring.control->asked[Spare].value, size), size))
    return Spare;
  const bool overwrites = Spare != GL_ASSERT_TRACK && ring.flags & GL_OVERWRITE;
  return overwrites && fits_main_track(size) ? gl_u32(GL_MAIN_TRACK) : no_track;
}

struct lap_and_offset {
  gl_u64 lap;
  gl_u32 offset; // in units, where twice the largest ring still has 32 bits
};

GPULOG_DEVICE lap_and_offset wrap(gl_u32 track, gl_u64 position) {
  if (track != GL_MAIN_TRACK)
    return {position / GL_SIDE_CAPACITY, gl_u32(position) % GL_SIDE_CAPACITY / GL_UNIT};
  const gl_binding &ring = hardware::binding();
  const auto units = gl_u32(ring.capacity / GL_UNIT);
  const gl_u64 lap = hardware::multiply_high(position, ring.reciprocal);
  const gl_u32 offset = gl_u32(position / GL_UNIT) - gl_u32(lap) * units;
  return offset < units ? lap_and_offset{lap, offset} : lap_and_offset{lap + 1, offset - units};
}

struct admission {
  gl_u32 track;
  gl_u32 cell;
};

template <gl_u32 Spare>
GPULOG_DEVICE admission admit_or_count(site_facts site, gl_u64 ticket, gl_u32 size,
                                       gl_u32 records) {
  const gl_binding &ring = hardware::binding();
  const admission made{choose_track<Spare>(ticket, size), find_cell(site)};
  if (made.track != no_track && made.cell != GL_NO_CELL)
    return made;
  if (made.track != no_track && (made.track != GL_MAIN_TRACK || asks_main_track<Spare>(size)))
    take_back(made.track, size);
  hardware::add(&ring.control->tallies.lost[made.cell], records);
  hardware::add(&ring.control->totals.lost_bytes.value, size);
  if (made.cell == GL_NO_CELL || !fits_main_track(size))
    hardware::store(&ring.mailbox->bell, 1);
  return {no_track, GL_NO_CELL};
}

// The first step. Its answer takes hundreds of cycles, which the caller fills with other work.
struct request {
  gl_u64 ticket;
  gl_u64 limit;
  bool usual; // the main track was asked, and the site is ready in its home cell
};

template <gl_u32 Spare> GPULOG_DEVICE request ask(site_facts site, bool leads, gl_u32 size) {
  gl_control *control = hardware::binding().control;
  const bool asks = asks_main_track<Spare>(size);
  gl_u64 ticket = 0;
  if (leads && asks)
    ticket = hardware::fetch_add(&control->asked[GL_MAIN_TRACK].value, size);
  const gl_u64 limit = hardware::load_cached(&control->limit[GL_MAIN_TRACK]);
  const bool ready = hardware::load_cached(&control->cells[site.home]) == site.key + 1;
  return {ticket, limit, asks && ready};
}

struct reservation : admission {
  gl_u64 position;
};

// The second step. All lanes call both, and the result is good for the one that leads.
template <gl_u32 Spare>
GPULOG_DEVICE reservation reserve(site_facts site, bool leads, request asked, gl_u32 size,
                                  gl_u32 records) {
  const gl_binding &ring = hardware::binding();
  // One comparison picks out both a ticket past the limit and the first of an empty ring.
  const gl_u64 usual_room = asked.usual ? ring.capacity - size : 0;
  admission made{GL_MAIN_TRACK, site.home};
  if (__builtin_expect(leads && asked.limit - size - asked.ticket >= usual_room, 0))
    made = admit_or_count<Spare>(site, asked.ticket, size, records);
  const gl_u32 track = Spare == GL_MAIN_TRACK ? Spare : made.track;
  gl_u64 position = 0;
  if (leads && made.track != no_track)
    position = hardware::fetch_add(&ring.control->totals.head[track].value, size);
  return {made, position};
}

// With GL_OVERWRITE every record is counted, but only once it has an offset (which is never all
// ones): each record that the reader finds counted then lies below the head that it reads next.
GPULOG_DEVICE void count_written(admission place, lap_and_offset start, gl_u32 size,
                                 gl_u32 records) {
  const gl_binding &ring = hardware::binding();
  if (place.track == no_track || start.offset == ~0U)
    return;
  hardware::add(&ring.control->tallies.lost[place.cell], records);
  if (place.track == GL_MAIN_TRACK && start.offset + size / GL_UNIT >= ring.capacity / GL_UNIT)
    hardware::store(&ring.mailbox->lap, start.lap + 1);
}

// Whether this thread's record is among the site's first `wanted`. If not, it is counted.
GPULOG_DEVICE bool among_first(site_facts site, gl_u64 wanted) {
  gl_control *control = hardware::binding().control;
  gl_u32 cell = find_cell(site);
  if (hardware::load(&control->seen[cell]) < wanted &&
      hardware::fetch_add(&control->seen[cell], 1) < wanted)
    return true;
  gl_u32 lanes = hardware::lanes_with(site.key);
  if (!(lanes & hardware::lanes_below())) {
    hardware::add(&control->tallies.skipped[cell], hardware::count(lanes));
    if (!hardware::fetch_add(&control->totals.skipped.value, hardware::count(lanes)))
      hardware::store(&hardware::binding().mailbox->bell, 1);
  }
  return false;
}

} // namespace gpulog_detail

#endif
