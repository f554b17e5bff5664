// Reduces whatever the user passes to a number, a pointer, a string, a vector or an array.
#ifndef GPULOG_DETAIL_TYPES_CUH
#define GPULOG_DETAIL_TYPES_CUH

#include <gpulog/detail/overloads.cuh>

// Named here, defined only if the user includes their headers.
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

#ifdef __CUDACC__
struct float2;
struct float4;
#endif

namespace gpulog_detail {

GPULOG_SHARED int promote(int);
GPULOG_SHARED unsigned promote(unsigned);
GPULOG_SHARED long long promote(long);
GPULOG_SHARED long long promote(long long);
GPULOG_SHARED gl_u64 promote(unsigned long);
GPULOG_SHARED gl_u64 promote(unsigned long long);
GPULOG_SHARED float promote(float);
GPULOG_SHARED double promote(double);
GPULOG_SHARED double promote(long double);

GPULOG_DETECT(promotes, promote(some<T>()))
GPULOG_DETECT(casts_to_float, static_cast<float>(some<T>()))
GPULOG_DETECT(casts_to_double, static_cast<double>(some<T>()))
GPULOG_DETECT(casts_to_int, static_cast<int>(some<T>()))
GPULOG_DETECT(has_x, +sizeof(some<T>().x))
GPULOG_DETECT(has_y, +sizeof(some<T>().y))
GPULOG_DETECT(has_z, +sizeof(some<T>().z))
GPULOG_DETECT(has_w, +sizeof(some<T>().w))
GPULOG_DETECT(has_parts, some<const T>().real(), some<const T>().imag())
GPULOG_DETECT(has_value_type, some<typename T::value_type>())
GPULOG_DETECT(has_items, some<T>().items[0])
GPULOG_DETECT(has_get, static_cast<double>(plain(some<const T>().get())))
#undef GPULOG_DETECT

// Whether `From` has an operator for exactly `To`.
template <class From, class To, class = void> constexpr bool yields = false;
template <class From, class To>
constexpr bool yields<From, To, if_valid<decltype(some<const From>().operator To())>> = true;

// A pointer to characters is a string unless its conversion is %p.
struct characters {
  const char *start;
};

struct address {
  gl_u64 bits;
};

template <class T, int Width> struct vector { T items[Width]; };

// A 128-bit integer: a vector of its low and high halves, which a flag in its extent joins.
template <class T> struct wide { T items[2]; };

template <class Source> struct array {
  typename either<is_pointer<Source>, Source, const Source &>::type source;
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

template <class T> GPULOG_SHARED constexpr bool fills_vector() {
  if constexpr (has_x<T>)
    return sizeof(T) == (1 + has_y<T> + has_z<T> + has_w<T>)*sizeof(some<T>().x);
  else
    return false;
}

template <class T> GPULOG_SHARED auto reduce_vector(const T &value) {
  using item = decltype(reduce(value.x));
  constexpr int width = 1 + has_y<T> + has_z<T> + has_w<T>;
  static_assert(sizeof(item) <= 8 && !has_items<item> && !same<item, characters>,
                "gpulog: a vector must hold numbers");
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

// A complex number of a library's is laid out as an array, and its methods may be the host's alone.
template <class T> GPULOG_SHARED auto reduce_complex(const T &value) {
  if constexpr (has_value_type<T>) {
    typename T::value_type parts[2];
    static_assert(sizeof parts == sizeof value, "gpulog: give this type a gpulog_value overload");
    GPULOG_COPY(static_cast<void *>(parts), &value, sizeof parts);
    return vector<decltype(reduce(parts[0])), 2>{{reduce(parts[0]), reduce(parts[1])}};
  } else {
    return vector<decltype(reduce(value.real())), 2>{{reduce(value.real()), reduce(value.imag())}};
  }
}

// A type that is not a number, and does not convert to one.
template <class T> GPULOG_SHARED auto reduce_compound(const T &value) {
  // The raw forms of the 16-bit floats have no names that could be declared ahead.
  if constexpr (has_x<T> && yields<__half, T>)
    return reduce(typename second<T, __half>::type(value));
  else if constexpr (has_x<T> && yields<__nv_bfloat16, T>)
    return reduce(typename second<T, __nv_bfloat16>::type(value));
  else if constexpr (has_x<T> && yields<__half2, T>)
    return reduce(typename second<T, __half2>::type(value));
  else if constexpr (has_x<T> && yields<__nv_bfloat162, T>)
    return reduce(typename second<T, __nv_bfloat162>::type(value));
  else if constexpr (fills_vector<T>())
    return reduce_vector(value);
  else if constexpr (has_converting_value<T>)
    return reduce(gpulog_value(value));
#ifdef __CUDACC__
  else if constexpr (yields<T, float4>)
    return reduce(static_cast<typename second<T, float4>::type>(value));
  else if constexpr (yields<T, float2>)
    return reduce(static_cast<typename second<T, float2>::type>(value));
#endif
  else if constexpr (has_parts<T>)
    return reduce_complex(value);
  else if constexpr (has_get<T>)
    return reduce(value.get());
  else {
    static_assert(
        !has_x<T>,
        "gpulog: this type is more than its x, y, z and w; give it a gpulog_value overload");
    static_assert(has_x<T>, "gpulog: cannot log this type; give it a gpulog_value overload");
    return 0;
  }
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
    return reduce(gpulog_value(gpulog_stand_in<T>{value}));
  else if constexpr (has_global_template<T>)
    return reduce(gpulog_value(gpulog_derived<T>{value}));
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
  else if constexpr (same<T, __int128_t>)
    return wide<long long>{{static_cast<long long>(value), static_cast<long long>(value >> 64)}};
  else if constexpr (same<T, __uint128_t>)
    return wide<gl_u64>{{gl_u64(value), gl_u64(value >> 64)}};
#endif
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
  else
    return reduce_compound(value);
}

} // namespace gpulog_detail

// An argument whose conversion applies to each of the first `length` elements of `source`.
template <class Source, class Length>
GPULOG_SHARED gpulog_detail::array<Source> gpulog_array(const Source &source, Length length) {
  return {source, static_cast<long long>(length)};
}

#endif
