// Finds the cell that holds a site's description, and puts it there on the site's first use.
//
// A `Site` here has key(), size() and each_word(take), which hands over the description's words.
#ifndef GPULOG_DETAIL_CELLS_CUH
#define GPULOG_DETAIL_CELLS_CUH

#include <gpulog/detail/layout.h>

namespace gpulog_detail {

GPULOG_DEVICE gl_control *control() {
  return hardware::binding().control;
}

GPULOG_DEVICE gl_mailbox *mailbox() {
  return hardware::binding().mailbox;
}

GPULOG_DEVICE gl_u32 warp_in_block() {
  const gl_triple thread = hardware::thread();
  const gl_triple shape = hardware::block_size();
  return ((thread.z * shape.y + thread.y) * shape.x + thread.x) / 32;
}

// Beside a cell's number: this call has had to do the slow work of a first use.
constexpr gl_u32 first_use = 2 * GL_NO_CELL;

struct found_cell {
  gl_u32 number;
  gl_u32 carried; // with GL_NO_CELL, the words of the description, which each packet must then hold
  // Where the file is not bound there are no cells, and the packet goes to its early buffer.
  bool is_early = false;
  const gl_u32 *description = nullptr;
};

// A compare-and-swap would be a strong read in a loop. So a site claims a free cell by setting its
// `bits` there. They differ for each site and each of its cells, and are always 32 of the 64. So
// only the first to come can read its own back alone. Two that come at once may both fail, and then
// part by steps of their own.
//
// All writers of a site copy the same bytes. So none waits for another, and one that dies halfway
// leaves the work to the next. The reader checks a description against its key.
template <class Site> GPULOG_DEVICE found_cell claim_cell(const Site &site, gl_u64 key) {
  const gl_u32 needed = (site.size() + GL_CELL_BYTES - 1) / GL_CELL_BYTES;
  gl_u32 cell = gl_site_home(key);
  gl_u32 held = 0; // cells in a row, just before that one
  gl_u32 slow = 0;
  GPULOG_LOOP
  while (held < needed) {
    hardware::rarely();
    if (cell >= gl_site_home(key) + GL_MAX_PROBES)
      return {GL_NO_CELL, (site.size() + 3) / 4};
    gl_cell &here = control()->cells[cell];
    if (hardware::load(&here.key) == key)
      return {cell | slow, 0};
    const gl_u32 half = gl_u32(key) ^ held;
    const gl_u64 bits = gl_u64(~half) << 32 | half;
    const gl_u64 claims = hardware::load(&here.claims);
    if (!claims) {
      hardware::set_bits(&here.claims, bits);
      hardware::fence();
      slow = first_use;
    } else {
      held = claims == bits ? held + 1 : 0;
      cell += claims == bits ? 1 : 1 + gl_u32(key) / (1U << 29);
    }
  }
  cell -= needed;
  auto *words = reinterpret_cast<gl_u32 *>(mailbox()->descriptions + cell * GL_CELL_BYTES);
  site.each_word([&](gl_u32 index, gl_u32 word) { hardware::store(words + index, word); });
  hardware::fence();
  hardware::store(&control()->cells[cell].key, key);
  return {cell | first_use, 0};
}

template <class Site> GPULOG_STEP found_cell find_cell(const Site &site) {
  const gl_u64 key = site.key();
  const gl_u32 home = gl_site_home(key);
  return hardware::load(&control()->cells[home].key) == key ? found_cell{home, 0}
                                                            : claim_cell(site, key);
}

} // namespace gpulog_detail

#endif
