// From a logging macro to the side that runs it: the device or the host.
#ifndef GPULOG_DETAIL_CALL_CUH
#define GPULOG_DETAIL_CALL_CUH

#include <gpulog/detail/literal.cuh>
#include <gpulog/detail/uncopied.cuh>

#if defined(GPULOG_DISABLE)
#define GPULOG_ON_THIS_SIDE(...) inert::__VA_ARGS__
#elif defined(GPULOG_USE_PRINTF)
#include <gpulog/detail/portable.cuh>
#define GPULOG_ON_THIS_SIDE(...) portable::__VA_ARGS__
#elif defined(GPULOG_HARDWARE)
#include <gpulog/detail/host.cuh>
#include <gpulog/detail/spans.cuh>
#define GPULOG_COLLECTS
#define GPULOG_ON_THIS_SIDE(...) (hardware::present() ? device::__VA_ARGS__ : host::__VA_ARGS__)
#elif defined(__CUDA_ARCH__)
#include <gpulog/detail/spans.cuh>
#define GPULOG_COLLECTS
#define GPULOG_ON_THIS_SIDE(...) device::__VA_ARGS__
#else
#include <gpulog/detail/host.cuh>
#define GPULOG_ON_THIS_SIDE(...) host::__VA_ARGS__
#endif

namespace gpulog_detail {

// The side of a call that was removed at compile time.
namespace inert {

template <class Site> GPULOG_SHARED constexpr bool wanted() {
  return false;
}

template <class Site, bool Limited, class... Fields>
GPULOG_SHARED bool write(field_list<Fields...>, gl_u64, gl_u64) {
  static_assert(check_format<Site, Fields...>());
  return false;
}

GPULOG_SHARED gl_u64 now() {
  return 0;
}

template <class Site, class Fields> GPULOG_SHARED void fail(Fields fields) {
  write<Site, true>(fields, 0, 0);
}

} // namespace inert

// `Kept` is false below GPULOG_MIN_LEVEL. It is a parameter because files may differ in that.
template <class Site, bool Kept> GPULOG_SHARED bool wanted() {
  if constexpr (Kept)
    return GPULOG_ON_THIS_SIDE(wanted<Site>());
  else
    return false;
}

template <class Site, bool Kept, bool Limited, class Fields>
GPULOG_SHARED bool write(Fields fields, gl_u64 first) {
  if constexpr (Kept)
    return GPULOG_ON_THIS_SIDE(write<Site, Limited>(fields, first, 0));
  else
    return inert::write<Site, Limited>(fields, first, 0);
}

template <class Site, bool Kept, bool Limited = false, class... Arguments,
          if_uncopied<false, Arguments...> = 0>
GPULOG_SHARED bool log(long long first, const char *, Arguments... arguments) {
  return write<Site, Kept, Limited>(
      fields_of<site_if_needed<Site, Arguments...>>(nullptr, arguments...),
      first < 0 ? 0 : gl_u64(first));
}

// As CUDA's printf does, returns the number of arguments; -1 if the record was not kept.
template <class Site, bool Kept, class... Arguments, if_uncopied<false, Arguments...> = 0>
GPULOG_SHARED int print(const char *format, Arguments... arguments) {
#ifdef GPULOG_USE_PRINTF
  using site = Site;
#else
  using site = literal_site<Site>;
#endif
  const auto values = fields_of<site_if_needed<site, Arguments...>>(format, arguments...);
  bool kept = false;
  if constexpr (style_of<site> == GL_STYLE_PRINTF_LITERAL)
    kept = write<site, Kept, false>(values, 0);
  else
    kept = write<site, Kept, false>(
        prepend(field<characters>{format, measure(format, no_precision)}, values), 0);
  return kept ? int(sizeof...(Arguments)) : -1;
}

template <class Site, class... Arguments, if_uncopied<false, Arguments...> = 0>
GPULOG_SHARED void fail(const char *, Arguments... arguments) {
  GPULOG_ON_THIS_SIDE(
      fail<Site>(fields_of<site_if_needed<Site, Arguments...>>(nullptr, arguments...)));
}

// The same three, for a call with an argument that must not be copied.
template <class Site, bool Kept, bool Limited = false, class... Arguments,
          if_uncopied<true, Arguments...> = 0>
GPULOG_SHARED bool log(long long first, const char *format, const Arguments &...arguments) {
  return log<Site, Kept, Limited>(first, format, copyable(arguments)...);
}

template <class Site, bool Kept, class... Arguments, if_uncopied<true, Arguments...> = 0>
GPULOG_SHARED int print(const char *format, const Arguments &...arguments) {
  return print<Site, Kept>(format, copyable(arguments)...);
}

template <class Site, class... Arguments, if_uncopied<true, Arguments...> = 0>
GPULOG_SHARED void fail(const char *format, const Arguments &...arguments) {
  fail<Site>(format, copyable(arguments)...);
}

// `Collector` is the type that the name gpulog_collector has where the span stands.
template <class Site, bool Kept, class Collector> class span {
public:
  GPULOG_SHARED explicit span(const Collector &)
      : start(wanted<Site, Kept>() ? GPULOG_ON_THIS_SIDE(now()) : 0) {}
  span(const span &) = delete;

  // One reading of the clock gives both the end and the length, so nested spans stay nested.
  GPULOG_SHARED ~span() {
    if constexpr (Kept) {
      if (start) {
        gl_u64 end = GPULOG_ON_THIS_SIDE(now());
        auto fields = prepend(field<gl_u64>{end - start}, field_list<>{});
        GPULOG_ON_THIS_SIDE(write<Site, false>(fields, 0, end));
      }
    }
  }

private:
  gl_u64 start;
};

constexpr long long bytes_of_a_span = 24;

// Only kernels collect.
template <long long Most, bool Kept> struct span_scope {
  static_assert(Most >= 1 && Most <= 1024, "gpulog: gpulog_collect_spans takes 1 to 1,024");
  GPULOG_SHARED explicit span_scope(gl_u64) {}
  // A copy in a lambda could leave its thread, or the host: capture with [&].
  span_scope(const span_scope &) = delete;
};

#ifndef GPULOG_COLLECTS
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define GPULOG_LOCAL_MEMORY(name, bytes) constexpr unsigned long long name = 0
#else
static_assert(sizeof(device::kept_span) == bytes_of_a_span);

template <long long Most>
struct span_scope<Most, true> : span_scope<Most, false>, collector<gl_u32(Most)> {
  GPULOG_SHARED explicit span_scope(gl_u64 memory)
      : span_scope<Most, false>(memory), collector<gl_u32(Most)>(memory) {}
};

template <class Site, long long Most> class span<Site, true, span_scope<Most, true>> {
public:
  GPULOG_SHARED explicit span(span_scope<Most, true> &to) : scope(&to), start(device::now()) {}
  span(const span &) = delete;

  GPULOG_SHARED ~span() {
    scope->template add<Site>(start, device::now());
  }

private:
  span_scope<Most, true> *scope;
  gl_u64 start;
};
#endif

template <class T> constexpr bool is_literal = false;
template <gl_u64 Size> constexpr bool is_literal<const char (&)[Size]> = true;

} // namespace gpulog_detail

// gpulog_collect_spans hides this name. Compilers do not warn of that, as they would for a
// variable.
enum gpulog_no_collector { gpulog_collector };

#define GPULOG_FIRST(first, ...) first
#define GPULOG_JOIN(a, b) GPULOG_JOIN_EXPANDED(a, b)
#define GPULOG_JOIN_EXPANDED(a, b) a##b

#ifdef GPULOG_DISABLE
#define GPULOG_KEPT(level) false
#else
#define GPULOG_KEPT(level) (int(level) >= int(GPULOG_MIN_LEVEL))
#endif

// These make a statement of what is between them. Under -G, do and while would stay a loop, and so
// get a YIELD.
#if defined(__CUDA_ARCH__) && defined(__CUDACC_DEBUG__)
#define GPULOG_DO if (true)
#define GPULOG_DONE else static_cast<void>(0)
#else
#define GPULOG_DO do
#define GPULOG_DONE while (0)
#endif

// Declares the class `name`, which carries the call's constants into the templates.
#define GPULOG_SITE(name, style, level, format, arguments, condition)                              \
  /* NOLINTNEXTLINE(bugprone-lambda-function-name): a lambda may log too. */                       \
  constexpr const char *GPULOG_JOIN(name, _function) = __func__;                                   \
  constexpr const char *GPULOG_JOIN(name, _signature) = __PRETTY_FUNCTION__;                       \
  struct name {                                                                                    \
    static GPULOG_SHARED constexpr ::gpulog_detail::site_source get() {                            \
      return {::gpulog_detail::style,       level,  __LINE__,  __FILE__,                           \
              GPULOG_JOIN(name, _function), format, arguments, condition,                          \
              GPULOG_JOIN(name, _signature)};                                                      \
    }                                                                                              \
  }

// `text` is the arguments' source, taken by the outermost macro before anything in it expands.
#define GPULOG_CALL(style, level, limited, first, text, ...)                                       \
  GPULOG_DO {                                                                                      \
    static_assert(::gpulog_detail::is_literal<decltype((GPULOG_FIRST(__VA_ARGS__, 0)))>,           \
                  "gpulog: the format must be a string literal; gpulog_printf takes any other");   \
    GPULOG_SITE(gpulog_site, style, level, GPULOG_FIRST(__VA_ARGS__, 0), text, "");                \
    if (::gpulog_detail::wanted<gpulog_site, GPULOG_KEPT(level)>())                                \
      ::gpulog_detail::log<gpulog_site, GPULOG_KEPT(level), limited>(first, __VA_ARGS__);          \
  }                                                                                                \
  GPULOG_DONE

#define GPULOG_MESSAGE(level, text, ...)                                                           \
  GPULOG_CALL(GL_STYLE_MESSAGE, level, false, 0, text, __VA_ARGS__)

// NVRTC has no statement expressions. Elsewhere they are better: a lambda hides its caller's name.
#ifdef __CUDACC_RTC__
#define GPULOG_YIELD(declaration, ...)                                                             \
  ([&]() -> int {                                                                                  \
    declaration;                                                                                   \
    return __VA_ARGS__;                                                                            \
  }())
#else
#define GPULOG_YIELD(declaration, ...)                                                             \
  (__extension__({                                                                                 \
    declaration;                                                                                   \
    __VA_ARGS__;                                                                                   \
  }))
#endif

#define GPULOG_PRINT(text, ...)                                                                    \
  GPULOG_YIELD(                                                                                    \
      GPULOG_SITE(gpulog_site, GL_STYLE_PRINTF, GPULOG_LEVEL_INFO, #__VA_ARGS__, text, ""),        \
      ::gpulog_detail::wanted<gpulog_site, GPULOG_KEPT(GPULOG_LEVEL_INFO)>()                       \
          ? ::gpulog_detail::print<gpulog_site, GPULOG_KEPT(GPULOG_LEVEL_INFO)>(__VA_ARGS__)       \
          : 0)

#endif
