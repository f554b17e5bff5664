// Reduces whatever the user passes to a number, a pointer, a string, a vector or an array.
#ifndef GPULOG_DETAIL_TYPES_CUH
#define GPULOG_DETAIL_TYPES_CUH

#include <gpulog/detail/layout.h>

// Named here, defined only if the user includes their headers.
struct __half;
struct __nv_bfloat16;

// Lets argument-dependent lookup find a global gpulog_value for a type in someone else's namespace.
template <class T> struct gpulog_global_lookup {
  const T &value;
  GPULOG_SHARED operator const T &() const {
    return value;
  }
};

namespace gpulog_detail {

// <type_traits> is slow to include, and run-time compilation lacks it.
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;
template <class T> GPULOG_SHARED T &some();
template <class T> GPULOG_SHARED T plain(T);
template <class...> using if_valid = void;

#define GPULOG_DETECT(name, ...)                                                                   \
  template <class T, class = void> constexpr bool name = false;                                    \
  template <class T> constexpr bool name<T, if_valid<decltype(__VA_ARGS__)>> = true;

GPULOG_SHARED int promote(int);
GPULOG_SHARED unsigned promote(unsigned);
GPULOG_SHARED long long promote(long);
GPULOG_SHARED long long promote(long long);
GPULOG_SHARED gl_u64 promote(unsigned long);
GPULOG_SHARED gl_u64 promote(unsigned long long);
GPULOG_SHARED float promote(float);
GPULOG_SHARED double promote(double);
GPULOG_SHARED double promote(long double);

GPULOG_DETECT(has_own_value, gpulog_value(some<const T>()))
GPULOG_DETECT(has_global_value, gpulog_value(some<gpulog_global_lookup<T>>()))
GPULOG_DETECT(promotes, promote(some<T>()))
GPULOG_DETECT(casts_to_float, static_cast<float>(some<T>()))
GPULOG_DETECT(casts_to_double, static_cast<double>(some<T>()))
GPULOG_DETECT(casts_to_int, static_cast<int>(some<T>()))
GPULOG_DETECT(has_x, +sizeof(some<T>().x))
GPULOG_DETECT(has_y, +sizeof(some<T>().y))
GPULOG_DETECT(has_z, +sizeof(some<T>().z))
GPULOG_DETECT(has_w, +sizeof(some<T>().w))
#undef GPULOG_DETECT

// A pointer to characters is a string unless its conversion is %p.
struct characters {
  const char *start;
};

struct address {
  gl_u64 bits;
};

template <class T, int Width> struct vector { T items[Width]; };

template <class Source> struct array {
  const Source &source;
  long long length;
};

template <class T> constexpr bool is_array = false;
template <class Source> constexpr bool is_array<array<Source>> = true;

template <class T> GPULOG_SHARED auto reduce(T value);

template <class T> GPULOG_SHARED auto reduce_pointer(T *pointer) {
  if constexpr (same<const T, const char> || same<const T, const signed char> ||
                same<const T, const unsigned char>)
    return characters{reinterpret_cast<const char *>(pointer)};
  else
    return address{reinterpret_cast<gl_u64>(pointer)};
}

template <class T> GPULOG_SHARED auto reduce_vector(const T &value) {
  using item = decltype(reduce(value.x));
  constexpr int width = 1 + has_y<T> + has_z<T> + has_w<T>;
  static_assert(
      sizeof(T) == width * sizeof(value.x),
      "gpulog: this type is more than its x, y, z and w; give it a gpulog_value overload");
  // Braces refuse a member of another kind, rather than rounding it.
  if constexpr (width == 4)
    return vector<item, 4>{{reduce(value.x), reduce(value.y), reduce(value.z), reduce(value.w)}};
  else if constexpr (width == 3)
    return vector<item, 3>{{reduce(value.x), reduce(value.y), reduce(value.z)}};
  else if constexpr (width == 2)
    return vector<item, 2>{{reduce(value.x), reduce(value.y)}};
  else
    return vector<item, 1>{{reduce(value.x)}};
}

template <class T> GPULOG_SHARED auto reduce(T value) {
  if constexpr (is_array<T>)
    return value;
  else if constexpr (is_pointer<T>)
    return reduce_pointer(value);
  else if constexpr (same<T, decltype(nullptr)>)
    return characters{nullptr};
  else if constexpr (!__is_class(T) && !__is_union(T) && !__is_enum(T) && promotes<T>)
    return static_cast<decltype(promote(value))>(value);
  // By name, since a build may have switched their conversion operators off.
  else if constexpr (same<T, __half>)
    return __half2float(value);
  else if constexpr (same<T, __nv_bfloat16>)
    return __bfloat162float(value);
  else if constexpr (has_own_value<T>)
    return reduce(gpulog_value(value));
  else if constexpr (has_global_value<T>)
    return reduce(gpulog_value(gpulog_global_lookup<T>{value}));
  else if constexpr (__is_enum(T))
    return reduce(static_cast<__underlying_type(T)>(value));
  else if constexpr (promotes<T>)
    return decltype(promote(value))(value);
  else if constexpr (casts_to_float<T> && (__is_class(T) || __is_union(T)))
    return static_cast<float>(value);
  else if constexpr (casts_to_double<T> && (__is_class(T) || __is_union(T)))
    return static_cast<double>(value);
  else if constexpr (casts_to_int<T> && (__is_class(T) || __is_union(T)))
    return static_cast<int>(value);
  else if constexpr (has_x<T>)
    return reduce_vector(value);
  else {
    static_assert(!sizeof(T), "gpulog: cannot log this type; give it a gpulog_value overload");
    return 0;
  }
}

} // namespace gpulog_detail

// An argument whose conversion applies to each of the first `length` elements of `source`.
template <class Source, class Length>
GPULOG_SHARED gpulog_detail::array<Source> gpulog_array(const Source &source, Length length) {
  return {source, static_cast<long long>(length)};
}

#endif
