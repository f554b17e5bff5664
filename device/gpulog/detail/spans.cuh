// gpulog_collect_spans: a thread keeps its spans in local memory, and its warp writes them later.
#ifndef GPULOG_DETAIL_SPANS_CUH
#define GPULOG_DETAIL_SPANS_CUH

#include <gpulog/detail/device.cuh>

namespace gpulog_detail {
namespace device {

struct kept_span {
  gl_u64 start, end;
  const gl_u32 *description; // the 8 bytes before it are its file's hash
};

template <class Site> GPULOG_DEVICE const gl_u32 *description_with_file_hash() {
  constexpr gl_u32 size = description_size(Site::get(), 1);
  static constexpr struct {
    gl_u64 padding, file_hash;
    description<size> text;
  } made{0, gl_file_hash(Site::get().file), describe<size, code_of<gl_u64>>(Site::get())};
  return reinterpret_cast<const gl_u32 *>(made.text.bytes);
}

constexpr gl_u32 site_list = 1 << (GL_LISTS_SHIFT + GL_SITE_LIST);

// The filters are tested only now, since that takes longer than to keep a span.
GPULOG_DEVICE bool is_wanted(const kept_span &span) {
  const gl_u64 file_hash = hardware::load(reinterpret_cast<const gl_u64 *>(span.description) - 1);
  const gl_u32 line = hardware::load(span.description + GL_LINE_AT / 4);
  return ~hardware::binding().off[GPULOG_LEVEL_INFO] &
             (gl_switch(file_hash, 0) | gl_switch(file_hash, line)) &&
         passes_lists(site_list, file_hash, line);
}

// Those of `lanes` for which it is true.
GPULOG_DEVICE gl_u32 vote(gl_u32 lanes, bool is_true) {
  return sum_over(lanes, is_true ? hardware::lanes_below() + 1 : 0);
}

// Lanes that ran together have kept the very same spans. Gives the first lane's twins if this is
// one of them, and otherwise this lane alone.
GPULOG_DEVICE gl_u32 twins_among(gl_u32 lanes, const kept_span *kept, gl_u32 count) {
  gl_u64 hash = count;
  GPULOG_LOOP
  for (gl_u32 i = 0; i < count; i++) {
    hardware::rarely();
    hash = gl_scramble((hash + gl_u64(kept[i].description)) * GL_MIX + kept[i].start) + kept[i].end;
  }
  const bool is_twin = hash == hardware::shuffle(lanes, hash, hardware::lowest(lanes));
  const gl_u32 twins = vote(lanes, is_twin);
  return is_twin ? twins : hardware::lanes_below() + 1;
}

// One span's length, as the columns of all the twins.
struct length_for_twins : for_others {
  static constexpr bool has_tail = true;
  gl_u64 nanoseconds;

  GPULOG_DEVICE gl_u32 column_count() const {
    return 0;
  }

  GPULOG_DEVICE gl_u32 tail_words() const {
    return 2 * hardware::count(lanes);
  }

  GPULOG_DEVICE void put(packet_packer &packer) const {
    GPULOG_LOOP
    for (gl_u32 i = 0; i < tail_words(); i++)
      packer.tail(gl_u32(i < hardware::count(lanes) ? nanoseconds : nanoseconds >> 32));
  }
};

} // namespace device

// The twins deal their spans out among them, so one call of the writer serves up to 32 of them.
// Their packets lie in a row, in the order of the lanes, which is that of the spans. A row must fit
// in the ring, and the early buffer takes one packet at a time.
// Its mangled name must sort before those of the functions that it calls: see hardware::call.
GPULOG_DEVICE bool write_spans(const device::kept_span *kept, gl_u32 count) {
  using namespace device;
  constexpr gl_u32 units_of_a_packet = 24; // at most
  // After a YIELD other lanes may join these, with a mask of their own. But for the zero, ptxas
  // would use one mask for all, and one result of each vote.
  const gl_u32 lanes = hardware::lanes_at(2) + hardware::unseen_zero();
  if (!passes_lists(GL_LISTS_MASK - site_list, 0, 0))
    count = 0;
  const gl_u32 twins = twins_among(lanes, kept, count);
  GPULOG_LOOP
  for (gl_u32 at = rank_among(twins); vote(lanes, at < count); at += hardware::count(twins)) {
    hardware::rarely();
    bool waits = at < count && is_wanted(kept[at]);
    GPULOG_LOOP
    while (const gl_u32 waiting = vote(lanes, waits)) {
      hardware::rarely();
      const gl_u32 more = bound() ? units_in(GL_MAIN_TRACK) / units_of_a_packet : 0;
      const bool is_in_row = waits && rank_among(waiting) <= more;
      const gl_u32 row = vote(lanes, is_in_row);
      if (is_in_row)
        pack<GL_MAIN_TRACK>(described_span{{kept[at].description}, kept[at].end}, row,
                            length_for_twins{{twins}, kept[at].end - kept[at].start});
      waits &= !is_in_row;
    }
  }
  return true;
}

template <gl_u32 Most> class collector {
public:
  GPULOG_DEVICE explicit collector(gl_u64 memory) : address(memory) {}
  collector(const collector &) = delete;

  GPULOG_DEVICE ~collector() {
    hardware::call<write_spans>(kept(), count);
  }

  template <class Site> GPULOG_DEVICE void add(gl_u64 start, gl_u64 end) {
    kept()[count++] = {start, end, device::description_with_file_hash<Site>()};
    if (__builtin_expect(count == Most, 0)) {
      hardware::call<write_spans>(kept(), Most);
      count = 0;
    }
  }

private:
  gl_u64 address;
  gl_u32 count = 0;

  GPULOG_DEVICE device::kept_span *kept() const {
    return static_cast<device::kept_span *>(hardware::local_pointer(address));
  }
};

} // namespace gpulog_detail

#endif
