// What a logging call does in a kernel.
#ifndef GPULOG_DETAIL_DEVICE_CUH
#define GPULOG_DETAIL_DEVICE_CUH

#include <gpulog/detail/rules.cuh>
#include <gpulog/detail/site.cuh>
#include <gpulog/detail/writer.cuh>

#ifdef GPULOG_PRINTS_IF_UNSEEN
#include <gpulog/detail/unseen.cuh>
#endif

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
  // The site makes it for a writer that is called, which a linker may share among kernels.
  gl_u32 kernel = hardware::calls_writer ? hardware::kernel_word() : 0;

  // It never changes, and to read it again costs no register.
  GPULOG_DEVICE gl_u32 named() const {
    return hardware::binding().flags / GL_NAMED % 2;
  }

  GPULOG_DEVICE gl_u64 time() const {
    return hardware::nanoseconds();
  }

  GPULOG_DEVICE gl_u64 key() const {
    return hardware::load(reinterpret_cast<const gl_u64 *>(words + GL_KEY_AT / 4));
  }

  GPULOG_DEVICE gl_u32 size() const {
    return hardware::load(words + GL_SIZE_AT / 4);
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

// A span has read the clock already.
struct described_span : described {
  gl_u64 end;

  GPULOG_DEVICE gl_u64 time() const {
    return end;
  }
};

// Fields that are all numbers, as words. So all such sites share a writer.
struct numbers {
  static constexpr bool has_tail = false;
  const gl_u32 *words;
  gl_u32 count;

  GPULOG_DEVICE gl_u32 column_count() const {
    return count;
  }

  GPULOG_DEVICE void put(packet_packer &packer) const {
    const gl_u32 *word = words;
    GPULOG_LOOP
    for (gl_u32 left = count; left; left--) {
      packer.column(*word++);
      packer.next_column = hardware::hidden(packer.next_column);
    }
  }
};

// Only a site with no cell needs its description again, and others should keep no registers for it.
template <class Site> struct parked_site : Site {
  hardware::stacked<const gl_u32 *> description;
  hardware::stacked<gl_u32> word;

  GPULOG_DEVICE gl_u32 kernel_word() const {
    return hardware::calls_writer ? gl_u32(word) : hardware::kernel_word();
  }

  template <class Take> GPULOG_DEVICE void each_word(Take take) const {
    described{description, 0}.each_word(take);
  }
};

template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool write_to(bool is_early, Site site, gl_u32 lanes, const Fields &fields) {
  parked_site<Site> parked{site, {}, site.kernel};
  found_cell cell = is_early ? found_cell{0, 0, true} : find_cell(site);
  cell.description = site.words;
  if (cell.carried)
    parked.description = site.words;
  return write_packet<Spare>(lanes, cell, parked, fields);
}

// An assert's trap would take the early buffer with it. A writer that sites share has a copy for
// each case, so that neither slows the other; the zero keeps ptxas from computing what they have in
// common ahead of both, in more registers. One that is inlined into each site serves both.
// There the zero keeps the packet's position out of uniform registers. ptxas 13.0 would take it to
// be the same in the whole warp, which it is not once a YIELD has parted the lanes.
template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool write_anywhere(Site site, gl_u32 lanes, const Fields &fields) {
  if constexpr (Spare == GL_ASSERT_TRACK)
    return bound() && write_to<Spare>(false, site, lanes, fields);
  else if constexpr (hardware::calls_writer)
    return bound() ? write_to<Spare>(false, site, lanes, fields)
                   : write_to<GL_MAIN_TRACK>(true, site, lanes + hardware::unseen_zero(), fields);
  else
    return write_to<Spare>(!bound(), site, lanes + hardware::unseen_zero(), fields);
}

// The two writers that sites call. Their arguments come in registers, and wait in the writer's own
// stack. A site must put nothing in the kernel's: nvcc 13.0 can give that the place of a live
// variable.
template <gl_u32 Most> struct words { gl_u32 at[Most]; };

template <gl_u32 Spare, class Site, gl_u32 Most>
GPULOG_DEVICE bool write_numbers(Site site, gl_u32 lanes, words<Most> given, gl_u32 count) {
  alignas(16) gl_u32 kept[Most];
  for (gl_u32 i = 0; i < Most; i += 4)
    if (i < count)
      GPULOG_COPY(kept + i, given.at + i, 16);
  return write_anywhere<Spare>(site, lanes, numbers{hardware::in_stack(kept), count});
}

template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool write_fields(Site site, gl_u32 lanes, Fields fields) {
  return write_anywhere<Spare>(site, lanes, *hardware::in_stack(&fields));
}

// Whether this thread's record is among the site's first `wanted`. If not, it is counted.
GPULOG_DEVICE bool among_first(const gl_u32 *description, gl_u64 wanted) {
  const described site{description, 0};
  const gl_u32 cell = find_cell(site).number & ~first_use;
  gl_u64 *seen = &control()->seen[gl_seen_index(cell, site.key())];
  bool is_kept = false;
  hardware::without_yield([&]() GPULOG_INLINED {
    is_kept = hardware::load_fresh(seen) < wanted && hardware::fetch_add(seen, 1) < wanted;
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

// The same while the file is not bound. With no cell to count in, the site has its own counter.
template <class Site> GPULOG_DEVICE bool among_first_early(gl_u64 wanted) {
  static gl_u64 seen;
  bool is_kept = false;
  hardware::without_yield([&]() GPULOG_INLINED {
    is_kept = hardware::fetch_add(&seen, 1) < wanted;
    if (!is_kept)
      hardware::add(&hardware::early()->counts.skipped, 1);
  });
  return is_kept;
}

// All that a site has of its own: it packs its words and makes one call.
template <gl_u32 Spare, class Site, class Fields>
GPULOG_DEVICE bool pack(Site site, gl_u32 lanes, Fields fields) {
  if constexpr (!hardware::calls_writer) {
    return write_anywhere<Spare>(site, lanes, fields);
  } else if constexpr (Fields::has_tail) {
    return hardware::call<write_fields<Spare, Site, Fields>>(site, lanes, fields);
  } else {
    // Sites with up to 16 words share a writer.
    constexpr gl_u32 most = Fields::columns <= 16 ? 16 : (Fields::columns + 15) / 16 * 16;
    words<most> given;
    record_packer packer{given.at, nullptr};
    fields.put(packer);
    return hardware::call<write_numbers<Spare, Site, most>>(site, lanes, given, Fields::columns);
  }
}

template <class Site, bool Limited, class Fields>
GPULOG_DEVICE bool write(const Fields &fields, gl_u64 first, [[maybe_unused]] gl_u64 time) {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 spare = style_of<Site> == GL_STYLE_ASSERT ? GL_ASSERT_TRACK
                           : level == GPULOG_LEVEL_ERROR     ? GL_ERROR_TRACK
                                                             : GL_MAIN_TRACK;
  const site_facts site = facts_of<Site>(fields);
  const auto *description = static_cast<const gl_u32 *>(site.description);
  if constexpr (Limited)
    if (bound() && !hardware::call<among_first>(description, first))
      return false;
  if constexpr (Limited && spare != GL_ASSERT_TRACK)
    if (!bound() && !hardware::call<among_first_early<Site>>(first))
      return false;
#ifdef GPULOG_PRINTS_IF_UNSEEN
  if (unseen::prints<Site>(fields))
    return true;
#endif
  if constexpr (style_of<Site> == GL_STYLE_SPAN)
    return pack<spare>(described_span{{description}, time}, hardware::lanes_at(site.key), fields);
  else
    return pack<spare>(described{description}, hardware::lanes_at(site.key), fields);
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
