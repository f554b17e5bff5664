// Sends printf in device code to gpulog, in headers that you do not own too:
//
//   nvcc -include gpulog/redirect_printf.cuh ...
//
// Host code keeps the real printf. docs/building.md says what a macro cannot do.
#ifndef GPULOG_REDIRECT_PRINTF_CUH
#define GPULOG_REDIRECT_PRINTF_CUH

#if defined(__CUDACC__) && !defined(GPULOG_DISABLE) && !defined(GPULOG_USE_PRINTF)

// Their declarations of printf have to come before the macro.
#ifndef __CUDACC_RTC__
#include <cstdio>
#include <stdio.h>
#endif

#include <gpulog/gpulog.cuh>

// Only the pass that generates device code sees the macro.
#ifdef __CUDA_ARCH__

namespace gpulog_detail {

// `printf(` may stand in a decltype, where no class can be declared. So the site is a template,
// whose arguments spell its texts eight bytes at a time. Longer texts are cut.
constexpr gl_u32 function_at = 0, file_at = 64, arguments_at = 256, spelt_size = 512;

GPULOG_SHARED constexpr gl_u64 spell(const char *text, gl_u32 length, gl_u32 room, gl_u32 at) {
  gl_u64 bytes = 0;
  for (gl_u32 i = at; i < at + 8 && i < length && i < room - 1; i++)
    bytes |= gl_u64(gl_u8(text[i])) << i % 8 * 8;
  return bytes;
}

template <gl_u64 File, gl_u64 Arguments>
GPULOG_SHARED constexpr gl_u64 spell(gl_u32 at, const char *function, const char (&file)[File],
                                     const char (&arguments)[Arguments]) {
  constexpr gl_u32 room = arguments_at - file_at;
  constexpr gl_u32 excess = File > room ? File - room : 0;
  return at < file_at        ? spell(function, length_of(function), file_at, at)
         : at < arguments_at ? spell(file + excess, File - excess, room, at - file_at)
         : Arguments <= spelt_size - arguments_at
             ? spell(arguments, Arguments, spelt_size - arguments_at, at - arguments_at)
             : 0;
}

template <gl_u64... Words> GPULOG_SHARED constexpr literal<spelt_size> unspell() {
  literal<spelt_size> made{};
  const gl_u64 words[] = {Words...};
  for (gl_u32 i = 0; i < sizeof...(Words); i++)
    if (words[i])
      put_number(made.text + 8 * i, words[i], 8);
  return made;
}

template <gl_u32 Line, gl_u64... Words> struct printf_site {
  static constexpr auto spelt = unspell<Words...>();

  static GPULOG_SHARED constexpr site_source get() {
    return {GL_STYLE_PRINTF,
            GPULOG_LEVEL_INFO,
            Line,
            spelt.text + file_at,
            spelt.text + function_at,
            spelt.text + arguments_at,
            spelt.text + arguments_at,
            ""};
  }

  // Where a header declares a printf of its own, the macro gives it a first parameter of such a
  // type. Its callers then pass their sites.
  template <class Other> using function = Other();
  template <class Other> GPULOG_SHARED constexpr operator function<Other> *() const {
    return nullptr;
  }
};

// Unlike gpulog_printf, this evaluates its arguments when the call is filtered out: the code was
// written for printf and may depend on their side effects. With no ring it is the built-in printf,
// whose spare argument keeps compilers from warning of a variable format with none.
template <gl_u32 Line, gl_u64... Words, class... Arguments>
GPULOG_SHARED int printf(printf_site<Line, Words...>, const char *format, Arguments... arguments) {
  using site = printf_site<Line, Words...>;
  constexpr bool kept = GPULOG_KEPT(GPULOG_LEVEL_INFO);
  if constexpr (kept && !(__is_class(Arguments) || ...))
    if (!device::bound())
      return ::printf(format, arguments..., 0);
  return wanted<site, kept>() ? print<site, kept>(format, arguments...) : 0;
}

} // namespace gpulog_detail

using gpulog_detail::printf;

namespace std {
using gpulog_detail::printf;
}

#define GPULOG_SPELL_1(at, text) ::gpulog_detail::spell(at, __builtin_FUNCTION(), __FILE__, text)
#define GPULOG_SPELL_4(at, text)                                                                   \
  GPULOG_SPELL_1(at, text), GPULOG_SPELL_1(at + 8, text), GPULOG_SPELL_1(at + 16, text),           \
      GPULOG_SPELL_1(at + 24, text)
#define GPULOG_SPELL_16(at, text)                                                                  \
  GPULOG_SPELL_4(at, text), GPULOG_SPELL_4(at + 32, text), GPULOG_SPELL_4(at + 64, text),          \
      GPULOG_SPELL_4(at + 96, text)

// The name stays first, so that whatever stands before it keeps its meaning.
#define printf(...)                                                                                \
  printf(::gpulog_detail::printf_site<__LINE__, GPULOG_SPELL_16(0, ""), GPULOG_SPELL_16(128, ""),  \
                                      GPULOG_SPELL_16(256, #__VA_ARGS__),                          \
                                      GPULOG_SPELL_16(384, #__VA_ARGS__)>(),                       \
         __VA_ARGS__)

#endif
#endif

#endif
