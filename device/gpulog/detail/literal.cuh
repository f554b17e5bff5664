// Finds out at compile time whether a call of gpulog_printf has a literal format. Then the format
// goes into the site's description and not into each record.
//
// A macro cannot take the first of its arguments, which may have a comma between < and >. So the
// literal is read from their text. Any that is unusual is left to be copied at run time.
#ifndef GPULOG_DETAIL_LITERAL_CUH
#define GPULOG_DETAIL_LITERAL_CUH

#include <gpulog/detail/site.cuh>

namespace gpulog_detail {

// What a backslash and `letter` stand for, or 0 if that is unusual.
GPULOG_SHARED constexpr char escaped(char letter) {
  return letter == 'n'                                       ? '\n'
         : letter == 't'                                     ? '\t'
         : letter == 'r'                                     ? '\r'
         : letter == '\\' || letter == '"' || letter == '\'' ? letter
                                                             : '\0';
}

template <gl_u32 Size> struct literal {
  char text[Size + 1];
  bool found;
};

template <gl_u32 Size> GPULOG_SHARED constexpr literal<Size> read_literal(const char *source) {
  literal<Size> made{};
  gl_u32 length = 0;
  while (*source == '"') {
    for (source++; *source != '"'; source++) {
      const char byte = *source == '\\' ? escaped(*++source) : *source;
      if (!byte || length == GPULOG_MAX_STRING)
        return made;
      made.text[length++] = byte;
    }
    source += source[1] == ' ' ? 2 : 1;
    made.found = *source == ',' || !*source;
  }
  return made;
}

// The `format` of a gpulog_printf's own site is the text of all its arguments.
template <class Site> struct literal_site {
  static constexpr auto format = read_literal<length_of(Site::get().format)>(Site::get().format);

  static GPULOG_SHARED constexpr site_source get() {
    site_source source = Site::get();
    source.style = format.found ? GL_STYLE_PRINTF_LITERAL : source.style;
    source.format = format.found ? format.text : "";
    return source;
  }
};

} // namespace gpulog_detail

#endif
