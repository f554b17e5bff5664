// Finds the user's gpulog_value for a type, and tells it from one for a type that this converts to.
#ifndef GPULOG_DETAIL_OVERLOADS_CUH
#define GPULOG_DETAIL_OVERLOADS_CUH

#include <gpulog/detail/layout.h>

namespace gpulog_detail {

// <type_traits> is slow to include, and run-time compilation lacks it.
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;
template <class T> GPULOG_SHARED T &some();
template <class T> GPULOG_SHARED T plain(T value) {
  return value;
}
template <class...> using if_valid = void;
template <bool> struct only_if {};
template <> struct only_if<true> { using type = int; };

template <bool, class A, class> struct either { using type = A; };
template <class A, class B> struct either<false, A, B> { using type = B; };

// Puts off the use of `Second` until `First` is known.
template <class First, class Second> struct second { using type = Second; };

#define GPULOG_DETECT(name, ...)                                                                   \
  template <class T, class = void> constexpr bool name = false;                                    \
  template <class T> constexpr bool name<T, if_valid<decltype(__VA_ARGS__)>> = true;

} // namespace gpulog_detail

// These let argument-dependent lookup find a global overload for a type in someone else's
// namespace. The first converts to that type or its bases, and the second, for an enum, to nothing
// but itself.
template <class T, bool = __is_class(T) || __is_union(T)> struct gpulog_stand_in {
  const T &value;

  GPULOG_SHARED operator const T &() const {
    return value;
  }
};

template <class T> struct gpulog_stand_in<T, false> {
  const T &value;

  template <class To,
            typename gpulog_detail::only_if<gpulog_detail::same<const To, const T>>::type = 0>
  GPULOG_SHARED operator To() const {
    return value;
  }
};

// From this one a template's parameters can be deduced.
template <class T> struct gpulog_derived : T {};

namespace gpulog_detail {

GPULOG_DETECT(has_converting_value, gpulog_value(some<const T>()))

// Each of these has a rival overload. It beats, or ties with, one that needs a conversion.
namespace any_conversion {
struct rival {};
template <class... T> GPULOG_SHARED rival gpulog_value(T &&...);
GPULOG_DETECT(loses, some<rival>() = gpulog_value(some<const T>()))
} // namespace any_conversion

namespace class_conversion {
struct anything {
  template <class T> GPULOG_SHARED anything(const T &);
};
GPULOG_SHARED void gpulog_value(anything);
GPULOG_DETECT(wins, plain(gpulog_value(some<const T>())))
} // namespace class_conversion

template <class T>
constexpr bool has_own_value = has_converting_value<T> && !any_conversion::loses<T>;

template <class T> constexpr bool has_global_value = has_converting_value<gpulog_stand_in<T>>;

template <class T, bool = __is_class(T) && !__is_final(T) && __is_trivially_copyable(T)>
constexpr bool has_global_template = false;
template <class T>
constexpr bool has_global_template<T, true> = class_conversion::wins<gpulog_derived<T>>;

// What the overload for T gives, or else the value. It may point into the value.
template <class T> GPULOG_SHARED decltype(auto) overloaded(const T &value) {
  if constexpr (!__is_class(T) && !__is_union(T))
    return value; // NOLINT(bugprone-branch-clone): numbers are spared the tests below.
  else if constexpr (has_own_value<T>)
    return gpulog_value(value);
  else if constexpr (has_global_value<T>)
    return gpulog_value(gpulog_stand_in<T>{value});
  else
    return value;
}

} // namespace gpulog_detail

#endif
