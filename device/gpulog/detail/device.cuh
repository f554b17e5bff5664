// What a logging call does in a kernel.
#ifndef GPULOG_DETAIL_DEVICE_CUH
#define GPULOG_DETAIL_DEVICE_CUH

#include <gpulog/detail/rules.cuh>
#include <gpulog/detail/site.cuh>
#include <gpulog/detail/writer.cuh>

namespace gpulog_detail::device {

GPULOG_DEVICE bool bound() {
  return hardware::binding().flags & GL_BOUND;
}

// A site that is switched off costs one test of constant memory.
GPULOG_DEVICE bool is_on(gpulog_level level, gl_u32 switches, gl_u64 file_hash, gl_u32 line) {
  return ~hardware::binding().off[level] & switches &&
         (!(hardware::binding().flags & GL_LISTS_MASK) ||
          hardware::call<passes_rules>(file_hash, line));
}

template <class Site> GPULOG_DEVICE bool wanted() {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 line = Site::get().line;
  constexpr gl_u64 file_hash = gl_file_hash(Site::get().file);
  constexpr gl_u32 switches = gl_switch(file_hash, 0) | gl_switch(file_hash, line);
  return is_on(level, switches, file_hash, line);
}

// A site whose description the compiler has made.
struct described {
  const gl_u32 *words;
  gl_u64 given_time; // 0 for now

  GPULOG_DEVICE gl_u64 time() const {
    const gl_u64 given = given_time;
    const gl_u64 now = hardware::nanoseconds();
    return given ? given : now;
  }

  GPULOG_DEVICE gl_u64 key() const {
    return hardware::load(reinterpret_cast<const gl_u64 *>(words + GL_KEY_AT / 4));
  }

  GPULOG_DEVICE gl_u32 size() const {
    return hardware::load(words + GL_SIZE_AT / 4);
  }

  GPULOG_DEVICE gl_u32 level() const {
    return gl_u8(hardware::load(words + GL_LEVEL_AT / 4) >> GL_LEVEL_AT % 4 * 8);
  }

  template <class Take> GPULOG_DEVICE void each_word(Take take) const {
    GPULOG_LOOP
    for (gl_u32 index = (size() + 3) / 4; index--;) {
      hardware::rarely();
      index = hardware::hidden(index);
      take(index, hardware::load(words + index));
    }
  }
};

// Fields that are all numbers. Their words follow this in memory, so all such sites share a writer.
struct alignas(8) numbers {
  static constexpr bool has_tail = false;
  gl_u32 count;

  GPULOG_DEVICE gl_u32 column_count() const {
    return count;
  }

  GPULOG_DEVICE void put(packet_packer &packer) const {
    const auto *word = reinterpret_cast<const gl_u32 *>(this + 1);
    GPULOG_LOOP
    for (gl_u32 left = count; left; left--) {
      packer.column(*word++);
      packer.next_column = hardware::hidden(packer.next_column);
    }
  }
};

// What a site puts on its stack for the writer.
template <class Fields> struct call {
  described site;
  Fields fields;
};

template <gl_u32 Count> struct call_with_words {
  call<numbers> own;
  gl_u32 words[Count];
};

template <gl_u32 Spare, class Fields>
GPULOG_DEVICE bool write_records(const call<Fields> *own, gl_u32 lanes) {
  hardware::assume_on_stack(own);
  if (bound())
    return write_packet<Spare>(lanes, find_cell(own->site), own->site, own->fields);
  // Warps may race here. Any one's site will do, and the GPU stores an aligned word whole.
  hardware::store(&hardware::missed().site[own->site.level()], gl_u64(own->site.words));
  return false;
}

// Whether this thread's record is among the site's first `wanted`. If not, it is counted.
GPULOG_DEVICE bool among_first(const gl_u32 *description, gl_u64 wanted) {
  const described site{description, 0};
  const gl_u32 cell = find_cell(site).number & ~first_use;
  bool is_kept = false;
  hardware::without_yield([&]() GPULOG_INLINED {
    is_kept = hardware::load_fresh(&control()->seen[cell]) < wanted &&
              hardware::fetch_add(&control()->seen[cell], 1) < wanted;
    if (is_kept)
      return;
    const gl_u32 lanes = hardware::lanes_at(~site.key());
    if (!rank_among(lanes)) {
      hardware::add(&control()->tallies.skipped[cell], hardware::count(lanes));
      if (!hardware::fetch_add(&control()->totals.skipped.value, hardware::count(lanes)))
        ring_bell();
    }
  });
  return is_kept;
}

template <gl_u32 Spare, class Fields>
GPULOG_DEVICE bool hand_over(call<Fields> &own, const gl_u32 *description, gl_u32 lanes,
                             gl_u64 time) {
  own.site.given_time = time;
  own.site.words = description;
  return hardware::call<write_records<Spare, Fields>>(&own, lanes);
}

// All that a site has of its own: it packs its words and makes one call.
template <gl_u32 Spare, class Fields>
GPULOG_DEVICE bool pack(const gl_u32 *description, gl_u32 lanes, const Fields &fields,
                        gl_u64 time) {
  if constexpr (Fields::has_tail) {
    call<Fields> own{{}, fields};
    return hand_over<Spare>(own, description, lanes, time);
  } else {
    call_with_words<Fields::columns + !Fields::columns> all;
    all.own.fields.count = Fields::columns;
    record_packer packer{all.words, nullptr};
    fields.put(packer);
    return hand_over<Spare>(all.own, description, lanes, time);
  }
}

template <class Site, bool Limited, class Fields>
GPULOG_DEVICE bool write(const Fields &fields, gl_u64 first, gl_u64 time) {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 spare = style_of<Site> == GL_STYLE_ASSERT ? GL_ASSERT_TRACK
                           : level == GPULOG_LEVEL_ERROR     ? GL_ERROR_TRACK
                                                             : GL_MAIN_TRACK;
  const site_facts site = facts_of<Site>(fields);
  const auto *description = static_cast<const gl_u32 *>(site.description);
  if constexpr (Limited)
    if (bound() && !hardware::call<among_first>(description, first))
      return false;
  return pack<spare>(description, hardware::lanes_at(site.key), fields, time);
}

GPULOG_DEVICE gl_u64 now() {
  return hardware::nanoseconds();
}

// A trap stops every warp at once. Lanes that wrote a record give the others a moment to finish
// theirs; those that did not leave the trap to those that are still writing.
template <class Site, class Fields> GPULOG_STOPPING void fail(Fields fields) {
  const gl_u32 lanes = hardware::lanes_at(1);
  const bool wrote = sum_over(lanes, write<Site, true>(fields, asserts_shown, 0));
  if (!bound()) {
    constexpr site_source source = Site::get();
    hardware::assert_as_built_in(source.condition, source.file, source.line, source.function);
  }
  hardware::fence();
  hardware::pause(wrote ? 2000000 : 200000000);
  hardware::stop_kernel();
}

} // namespace gpulog_detail::device

#endif
