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
    if (__builtin_expect(owner == site.key + 1, 1))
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

GPULOG_DEVICE bool admit(gl_u32 track, gl_u32 size) {
  const gl_binding &ring = hardware::binding();
  gl_u64 limit = hardware::load_cached(&ring.control->limit[track]);
  gl_u64 ticket = hardware::fetch_add(&ring.control->asked[track].value, size);
  if (track != GL_MAIN_TRACK || ticket + ring.capacity == limit)
    hardware::store(&ring.mailbox->bell, 1);
  if (__builtin_expect(ticket + size <= limit, 1) || await_room(track, ticket + size))
    return true;
  hardware::add(&ring.control->asked[track].value, 0 - gl_u64(size));
  return false;
}

constexpr gl_u32 no_track = GL_TRACKS;

// `Spare` is the site's reserved track, or the main one if it has none.
template <gl_u32 Spare> GPULOG_DEVICE gl_u32 choose_track(gl_u32 size) {
  const gl_binding &ring = hardware::binding();
  const bool fits = size <= ring.capacity;
  const bool overwrite = ring.flags & GL_OVERWRITE;
  if (Spare == GL_ASSERT_TRACK)
    return admit(Spare, size) ? Spare : no_track;
  if (!overwrite && fits && admit(GL_MAIN_TRACK, size))
    return GL_MAIN_TRACK;
  if (Spare != GL_MAIN_TRACK && admit(Spare, size))
    return Spare;
  return overwrite && fits ? gl_u32(GL_MAIN_TRACK) : no_track;
}

struct reservation {
  gl_u64 position;
  gl_u32 track;
  gl_u32 cell;
};

template <gl_u32 Spare>
GPULOG_DEVICE reservation reserve(site_facts site, gl_u32 size, gl_u32 records) {
  const gl_binding &ring = hardware::binding();
  reservation made{0, no_track, find_cell(site)};
  if (made.cell != GL_NO_CELL && size <= GL_MAX_PACKET)
    made.track = choose_track<Spare>(size);
  if (__builtin_expect(made.track != no_track, 1)) {
    made.position = hardware::fetch_add(&ring.control->totals.head[made.track].value, size);
    // Counted only once it has a position (which is never all ones), so that every record that
    // the reader finds counted lies below the head that it reads next.
    if ((ring.flags & GL_OVERWRITE) && made.position != ~0ULL)
      hardware::add(&ring.control->tallies.lost[made.cell], records);
    return made;
  }
  hardware::add(&ring.control->tallies.lost[made.cell], records);
  hardware::add(&ring.control->totals.lost_bytes.value, size);
  if (made.cell == GL_NO_CELL || size > ring.capacity || size > GL_MAX_PACKET)
    hardware::store(&ring.mailbox->bell, 1);
  return made;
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
    hardware::add(&control->totals.skipped.value, hardware::count(lanes));
  }
  return false;
}

} // namespace gpulog_detail

#endif
