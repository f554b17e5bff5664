// What a logging call does in a module that the library has not seen being loaded. Nothing may ever
// read its early buffer, so it prints as under GPULOG_USE_PRINTF.
#ifndef GPULOG_DETAIL_UNSEEN_CUH
#define GPULOG_DETAIL_UNSEEN_CUH

#include <gpulog/detail/portable.cuh>

namespace gpulog_detail::unseen {

// A 128-bit integer would print as two halves.
template <class Field> constexpr bool is_wide = false;
template <class T> constexpr bool is_wide<field<T>> = flags_of<T>;
template <class T>
constexpr bool is_wide<field<array<T>>> = flags_of<typename field<array<T>>::item>;

// False if CUDA's printf might get it wrong, as with a format that has not been checked. To plan a
// long text could pass the compiler's limits.
template <class Site, class... Fields>
GPULOG_DEVICE bool try_printf(const field_list<Fields...> &fields) {
  constexpr gl_u32 size = description_size(Site::get(), 0);
  if constexpr (!gl_style_carries_format(style_of<Site>) && size <= 4096 &&
                !(is_wide<Fields> || ...)) {
    constexpr verdict found = judge_format<Fields::code...>(Site::get().format);
    if constexpr (style_of<Site> == GL_STYLE_VARS || found.what == mistake::none) {
      constexpr auto made = portable::planner<Site, Fields...>::get();
      if constexpr (!made.has_star_precision && !made.cuts_string)
        return portable::write<Site, false>(fields, 0, 0);
    }
  }
  return false;
}

// If not, the record goes to the early buffer. This is inlined, since printf in a function of its
// own would bring the writer a YIELD.
template <class Site, class Fields> GPULOG_DEVICE bool prints(const Fields &fields) {
  constexpr gpulog_level level = Site::get().level;
  constexpr const char *file = Site::get().file;
  constexpr gl_u32 line = Site::get().line;
  if constexpr (level >= GPULOG_LEVEL_INFO && style_of<Site> != GL_STYLE_SPAN &&
                style_of<Site> != GL_STYLE_ASSERT) {
    if (hardware::binding().is_seen != GL_SEEN) {
      if (try_printf<Site>(fields))
        return true;
      portable::call_printf("gpulog: %s:%u has logged, but its values need gpulog_attach_module\n",
                            file, line);
    }
  }
  return false;
}

} // namespace gpulog_detail::unseen

#endif
