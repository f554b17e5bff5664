// What a logging call does in a module that the library has not seen being loaded. Nothing may ever
// read its early buffer, so it prints as under GPULOG_USE_PRINTF.
#ifndef GPULOG_DETAIL_UNSEEN_CUH
#define GPULOG_DETAIL_UNSEEN_CUH

#include <gpulog/detail/portable.cuh>

namespace gpulog_detail::unseen {

GPULOG_DEVICE bool has_star_precision(const char *format) {
  GPULOG_LOOP
  while (*format && !(format[0] == '.' && format[1] == '*'))
    format++;
  return *format;
}

// False if CUDA's printf would get it wrong. To plan a long text could pass the compiler's limits.
template <class Site, class... Fields>
GPULOG_DEVICE bool try_printf(const field_list<Fields...> &fields) {
  if constexpr (style_of<Site> == GL_STYLE_MESSAGE || style_of<Site> == GL_STYLE_VARS) {
    constexpr gl_u32 size = description_size(Site::get(), 0);
    if constexpr (size <= 4096)
      if constexpr (!portable::planner<Site, Fields...>::get().has_star_precision)
        return portable::write<Site, false>(fields, 0, 0);
  } else if constexpr (((Fields::code < width_unit) && ...) &&
                       sizeof...(Fields) <= portable::most_printf_arguments) {
    if constexpr (style_of<Site> == GL_STYLE_PRINTF_LITERAL) {
      static constexpr auto format = Site::format;
      if (!has_star_precision(format.text))
        return portable::print_unchecked(fields, format.text), true;
    } else if (fields.first.start && !has_star_precision(fields.first.start)) {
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
    if (!hardware::binding().is_seen) {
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
