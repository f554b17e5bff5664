// What a logging call does in a kernel.
#ifndef GPULOG_DETAIL_DEVICE_CUH
#define GPULOG_DETAIL_DEVICE_CUH

#include <gpulog/detail/rules.cuh>
#include <gpulog/detail/writer.cuh>

namespace gpulog_detail::device {

GPULOG_DEVICE bool bound() {
  return hardware::binding().flags & GL_BOUND;
}

// A site that is switched off costs one test of constant memory.
GPULOG_DEVICE bool is_on(gpulog_level level, gl_u32 switches, gl_u64 file_hash, gl_u32 line) {
  return ~hardware::binding().off[level] & switches && passes_rules(file_hash, line);
}

template <class Site> GPULOG_DEVICE bool wanted() {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 line = Site::get().line;
  constexpr gl_u64 file_hash = gl_file_hash(Site::get().file);
  constexpr gl_u32 switches = gl_switch(file_hash, 0) | gl_switch(file_hash, line);
  return is_on(level, switches, file_hash, line);
}

// Whether this thread's record is among the site's first `wanted`. If not, it is counted.
GPULOG_DEVICE bool among_first(site_facts site, gl_u64 wanted) {
  gl_control *control = hardware::binding().control;
  const gl_u32 cell = find_cell(site).cell;
  if (hardware::load(&control->seen[cell]) < wanted &&
      hardware::fetch_add(&control->seen[cell], 1) < wanted)
    return true;
  const gl_u32 lanes = hardware::lanes_at(~site.key);
  if (!(lanes & hardware::lanes_below())) {
    hardware::add(&control->tallies.skipped[cell], hardware::count(lanes));
    if (!hardware::fetch_add(&control->totals.skipped.value, hardware::count(lanes)))
      hardware::store(&hardware::binding().mailbox->bell, 1);
  }
  return false;
}

template <class Site, bool Limited, class Fields>
GPULOG_DEVICE bool write(const Fields &fields, gl_u64 first, gl_u64 time) {
  constexpr gpulog_level level = Site::get().level;
  constexpr gl_u32 spare = Site::get().style == GL_STYLE_ASSERT ? GL_ASSERT_TRACK
                           : level == GPULOG_LEVEL_ERROR        ? GL_ERROR_TRACK
                                                                : GL_MAIN_TRACK;
  const site_facts site = facts_of<Site>(fields);
  if constexpr (Limited)
    if (bound() && !among_first(site, first))
      return false;
  return write_packet<spare>(site, hardware::lanes_at(site.key), fields, time);
}

GPULOG_DEVICE gl_u64 now() {
  return hardware::nanoseconds();
}

// A trap stops every warp at once. Lanes that wrote a record give the others a moment to finish
// theirs; those that did not leave the trap to those that are still writing.
template <class Site, class Fields> GPULOG_STOPPING void fail(Fields fields) {
  const gl_u32 lanes = hardware::lanes_at(1);
  const bool wrote = hardware::sum(lanes, write<Site, true>(fields, asserts_shown, 0));
  if (!bound()) {
    constexpr site_source source = Site::get();
    hardware::assert_as_built_in(source.condition, source.file, source.line, source.function);
  }
  GPULOG_PTX("fence.acq_rel.sys;", (), ());
  hardware::pause(wrote ? 2000000 : 200000000);
  hardware::stop_kernel();
}

} // namespace gpulog_detail::device

#endif
